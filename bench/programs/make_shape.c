// make_shape tkl|ftrace|utrace SHAPE EVENTS FILE writes one of shapes.h. Only a .tkl takes
// arguments and flows, and ftrace takes no samples.
#include <inttypes.h>
#include <stdlib.h>

#include "../../tests/programs/save_trace.h"
#include "../../tests/readers/support/utrace_writer.h"
#include "model/args.h"
#include "model/flows.h"
#include "model/scheduler.h"
#include "model/stacks.h"
#include "model/zones.h"
#include "platform_events.h"
#include "shapes.h"

enum {
    MODULE_BASE = 0x400000,
    CARRIER = 2, // the Unreal thread of the first of ours
    BATCH_BYTES = 240,
    PACKET_BYTES = 3800,
};

static struct shape_source source;

static void add_arguments(struct tkl_builder *builder, struct tkl_zone_writer *zones,
                          unsigned value)
{
    static struct tkl_buffer set;
    char text[48];
    set.size = 0;
    tkl_args_put(&set, (struct tkl_arg){tkl_builder_intern_text(builder, "entity"),
                                        TKL_ARG_TYPE_INT, .integer = value});
    tkl_args_put(&set, (struct tkl_arg){tkl_builder_intern_text(builder, "weight"),
                                        TKL_ARG_TYPE_REAL, .real = value / 8.0});
    tkl_args_put(&set,
                 (struct tkl_arg){tkl_builder_intern_text(builder, "asset"), TKL_ARG_TYPE_TEXT,
                                  .text = tkl_str_of(shape_zone_name(400 + value, text))});
    tkl_zones_add_args(zones, tkl_buffer_str(&set));
}

static void add_sample(struct tkl_builder *builder, const struct shape_event *event)
{
    static int64_t frames[SHAPE_FUNCTIONS]; // ids, plus one
    struct tkl_sample sample = {event->ts, 1 + event->thread, TKL_NONE, .callsite_id = TKL_NONE};
    for (const unsigned *at = event->stack; at < event->stack + event->stack_depth; at++) {
        if (!frames[*at])
            frames[*at] = 1 + tkl_builder_stack_frame(
                                  builder, TKL_NONE, MODULE_BASE + 64 * *at,
                                  tkl_builder_intern_printf(builder, "Class%u::method", *at));
        sample.callsite_id = tkl_builder_callsite(builder, sample.callsite_id, frames[*at] - 1);
    }
    tkl_builder_sample(builder, &sample);
}

static void add_flow_mark(struct tkl_builder *builder, const struct shape_event *event,
                          int64_t ordinal)
{
    static uint64_t started, ended;
    struct tkl_flow_mark mark = {0};
    if (event->value % 4 == 0)
        mark = (struct tkl_flow_mark){++started, TKL_FLOW_LEAVES};
    else if (event->value % 4 == 1 && ended < started)
        mark = (struct tkl_flow_mark){++ended, TKL_FLOW_ARRIVES | TKL_FLOW_ENDS};
    if (mark.id)
        tkl_builder_mark_flow(builder, event->ts, mark,
                              tkl_builder_thread_track(builder, 1 + event->thread), ordinal);
}

static void add_zone_edge(struct tkl_builder *builder, const struct shape_event *event)
{
    static struct tkl_frame frame = {.utid = 1, .upid = 1};
    struct tkl_zone_writer *zones =
        tkl_builder_zones(builder, tkl_builder_thread_track(builder, 1 + event->thread));
    char text[48];
    if (!zones)
        return;
    if (event->kind == SHAPE_BEGIN) {
        tkl_zones_begin(zones, event->ts,
                        tkl_builder_intern_text(builder, shape_zone_name(event->name, text)));
        if (source.shape->arguments)
            add_arguments(builder, zones, event->value);
        if (source.shape->flows)
            add_flow_mark(builder, event, tkl_zones_ordinal(zones));
        frame.ts = event->name == SHAPE_FRAME ? event->ts : frame.ts;
        return;
    }
    tkl_zones_end(zones, event->ts);
    if (event->thread || tkl_zones_depth(zones))
        return;
    frame.series = tkl_builder_intern_text(builder, "game");
    frame.dur = event->ts - frame.ts;
    tkl_builder_append(builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
    frame.number++;
}

static int write_tkl(const char *path)
{
    struct tkl_error err;
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, &err);
    struct tkl_scheduler *scheduler = builder ? tkl_scheduler_create(builder, "linux") : NULL;
    if (!scheduler)
        return 1;
    tkl_state_id asleep = tkl_scheduler_state(scheduler, TKL_STR("S"), false);
    int64_t upid = tkl_builder_add_process(builder, SHAPE_PID);
    for (unsigned i = 0; i < source.shape->threads; i++)
        tkl_builder_thread(builder, tkl_builder_add_thread(builder, upid, SHAPE_PID + i))->name =
            tkl_builder_intern_printf(builder, "Worker %u", i);
    for (struct shape_event event; shape_next(&source, &event);) {
        if (event.kind == SHAPE_COUNTER) {
            tkl_name_id name = tkl_builder_intern_printf(builder, "queue%u", event.name);
            tkl_builder_counter(builder, tkl_builder_counter_track(builder, upid, name), event.ts,
                                event.value);
        } else if (event.kind == SHAPE_SAMPLE) {
            add_sample(builder, &event);
        } else if (event.kind == SHAPE_SWITCH) {
            tkl_scheduler_wake(scheduler, event.ts - 500, 1 + event.thread, 1 + event.name,
                               TKL_CONTEXT_THREAD);
            tkl_scheduler_switch(
                scheduler, &(struct tkl_switch){event.ts, event.thread % SHAPE_CPUS, 1 + event.name,
                                                1 + event.thread, 120, asleep});
        } else {
            add_zone_edge(builder, &event);
        }
    }
    tkl_scheduler_finish(scheduler);
    return save_trace(builder, path);
}

static void write_ftrace(FILE *file)
{
    char text[48];
    fputs("# tracer: nop\n#\n", file);
    for (struct shape_event event; shape_next(&source, &event);) {
        unsigned thread = event.kind == SHAPE_SWITCH ? event.name : event.thread;
        fprintf(file, "  Worker %u-%u (%d) [%03u] d..2. %" PRId64 ".%06" PRId64 ": ", thread,
                SHAPE_PID + thread, SHAPE_PID, thread % SHAPE_CPUS, event.ts / 1000000000,
                event.ts / 1000 % 1000000);
        if (event.kind == SHAPE_SWITCH)
            fprintf(file,
                    "sched_switch: prev_comm=Worker %u prev_pid=%u prev_prio=120 prev_state=S ==> "
                    "next_comm=Worker %u next_pid=%u next_prio=120\n",
                    thread, SHAPE_PID + thread, event.thread, SHAPE_PID + event.thread);
        else if (event.kind == SHAPE_COUNTER)
            fprintf(file, "tracing_mark_write: C|%d|queue%u|%u\n", SHAPE_PID, event.name,
                    event.value);
        else if (event.kind == SHAPE_BEGIN)
            fprintf(file, "tracing_mark_write: B|%d|%s\n", SHAPE_PID,
                    shape_zone_name(event.name, text));
        else
            fprintf(file, "tracing_mark_write: E|%d\n", SHAPE_PID);
    }
}

// clang-format off
static const struct utrace_type
    counter_spec = {33, "Counters", "Spec", UTRACE_IMPORTANT, {{"Id", U16}, {"Name", ANSI}}},
    counter_value = {34, "Counters", "SetValueInt", 0,
                     {{"Cycle", U64}, {"Value", U64}, {"CounterId", U16}}};
// clang-format on

// The writer has room for few threads, so each of ours is lent its place in turn.
struct unreal {
    struct utrace_writer writer;
    struct tkl_buffer events[SHAPE_MAX_THREADS];
    struct utrace_records scopes[SHAPE_MAX_THREADS];
    int64_t switched_ts[SHAPE_CPUS];
};

static void declare_unreal(struct utrace_writer *w)
{
    char text[48];
    utrace_start(w, 7, 1000000000);
    const struct utrace_type *types[] = {&module_load, &context_switch, &stack_sample,
                                         &counter_spec, &counter_value};
    for (size_t i = 0; i < TKL_COUNT_OF(types); i++)
        utrace_declare(w, types[i]);
    UTRACE_EVENT(w, 1, &module_load, {MODULE_BASE}, {64 * SHAPE_FUNCTIONS},
                 {.bytes = TKL_STR("Game")});
    unsigned names = shape_name_count(source.shape, source.left);
    for (unsigned i = 0; i < TKL_MAX(names, SHAPE_MAX_THREADS); i++) {
        if (i < names)
            UTRACE_EVENT(w, 1, &utrace_spec, {1 + i},
                         {.bytes = tkl_str_of(shape_zone_name(i, text))});
        snprintf(text, sizeof text, "Worker %u", i);
        if (i < source.shape->threads)
            UTRACE_EVENT(w, 1, &utrace_thread_info, {CARRIER + i}, {SHAPE_PID + i}, {i},
                         {.bytes = tkl_str_of(text)});
        snprintf(text, sizeof text, "queue%u", i);
        if (i < SHAPE_COUNTERS && source.shape->mostly == SHAPE_COUNTER)
            UTRACE_EVENT(w, 1, &counter_spec, {1 + i}, {.bytes = tkl_str_of(text)});
        if (w->threads[1].size >= PACKET_BYTES)
            utrace_flush(w, 1);
    }
    utrace_flush(w, 1);
}

static void add_unreal_event(struct unreal *unreal, const struct shape_event *event)
{
    struct utrace_writer *w = &unreal->writer;
    struct utrace_records *scopes = &unreal->scopes[event->thread];
    uint64_t cycle = UTRACE_START_CYCLE + (uint64_t)event->ts, stack[SHAPE_MAX_STACK];
    unsigned depth = source.threads[event->thread].depth, cpu = event->thread % SHAPE_CPUS;
    if (event->kind == SHAPE_COUNTER) {
        UTRACE_EVENT(w, CARRIER, &counter_value, {cycle}, {event->value}, {1 + event->name});
    } else if (event->kind == SHAPE_SAMPLE) {
        for (unsigned i = 0; i < event->stack_depth; i++)
            stack[event->stack_depth - 1 - i] = MODULE_BASE + 64 * event->stack[i];
        UTRACE_EVENT(w, CARRIER, &stack_sample, {cycle}, {SHAPE_PID + event->thread},
                     {.bytes = {(const char *)stack, event->stack_depth * sizeof *stack}});
    } else if (event->kind == SHAPE_SWITCH) {
        UTRACE_EVENT(w, CARRIER, &context_switch,
                     {UTRACE_START_CYCLE + (uint64_t)unreal->switched_ts[cpu]}, {cycle},
                     {SHAPE_PID + event->name}, {cpu});
        unreal->switched_ts[cpu] = event->ts;
    } else if (event->kind == SHAPE_BEGIN) {
        if (event->name == SHAPE_FRAME)
            UTRACE_EVENT(w, CARRIER, &utrace_begin_frame, {cycle});
        utrace_begin(scopes, (uint64_t)event->ts, 1 + event->name);
    } else {
        utrace_end(scopes, (uint64_t)event->ts);
        if (!event->thread && !depth)
            UTRACE_EVENT(w, CARRIER, &utrace_end_frame, {cycle});
    }
    if (event->kind <= SHAPE_END && (!depth || scopes->bytes.size >= BATCH_BYTES))
        utrace_send(w, CARRIER, scopes);
}

static void send_thread(struct unreal *unreal, unsigned thread, FILE *file)
{
    struct utrace_writer *w = &unreal->writer;
    if (unreal->events[thread].size)
        utrace_packet(w, CARRIER + thread, tkl_buffer_str(&unreal->events[thread]));
    fwrite(w->file.data, 1, w->file.size, file);
    w->file.size = unreal->events[thread].size = 0;
}

static void write_utrace(FILE *file)
{
    static struct unreal unreal;
    declare_unreal(&unreal.writer);
    for (struct shape_event event; shape_next(&source, &event);) {
        // The engine reports samples and switches from one thread.
        unsigned thread = event.kind >= SHAPE_SAMPLE ? 0 : event.thread;
        unreal.writer.threads[CARRIER] = unreal.events[thread];
        add_unreal_event(&unreal, &event);
        unreal.events[thread] = unreal.writer.threads[CARRIER];
        if (unreal.events[thread].size >= PACKET_BYTES)
            send_thread(&unreal, thread, file);
    }
    for (unsigned thread = 0; thread < source.shape->threads; thread++)
        send_thread(&unreal, thread, file);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 5 && i < TKL_COUNT_OF(shapes); i++)
        source.shape = strcmp(argv[2], shapes[i].name) == 0 ? &shapes[i] : source.shape;
    if (!source.shape) {
        fputs("usage: make_shape tkl|ftrace|utrace SHAPE EVENTS FILE\n", stderr);
        return 2;
    }
    source.left = strtoull(argv[3], NULL, 10);
    if (strcmp(argv[1], "tkl") == 0)
        return write_tkl(argv[4]);
    FILE *file = fopen(argv[4], "wb");
    if (!file) {
        perror(argv[4]);
        return 1;
    }
    (strcmp(argv[1], "ftrace") == 0 ? write_ftrace : write_utrace)(file);
    return ferror(file) || fclose(file);
}
