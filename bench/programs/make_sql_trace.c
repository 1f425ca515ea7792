// make_sql_trace OUTPUT SLICES writes nested_slices.h as a .tkl, with rows in the other tables for
// them to be joined to.
#include <stdlib.h>

#include "model/args.h"
#include "model/zones.h"
#include "nested_slices.h"

#define FRAME_NS 16000000
#define CPUS 4
#define COUNTERS 200
#define CALLSITES 50000

struct maker {
    struct tkl_builder *builder;
    uint64_t seed;
    tkl_name_id names[SLICE_NAMES];
    int64_t utids[SLICE_THREADS], tracks[SLICE_THREADS], counters[COUNTERS];
    struct tkl_flow flow; // its `in` end is the last slice that was linked
    struct tkl_buffer args;
};

static tkl_name_id intern(struct maker *maker, const char *text)
{
    return tkl_builder_intern_text(maker->builder, text);
}

static int64_t pick(struct maker *maker, int64_t limit)
{
    return (int64_t)tkl_random_below(&maker->seed, limit);
}

static void append(struct maker *maker, enum tkl_kind kind, int64_t owner, const void *row)
{
    tkl_builder_append(maker->builder, kind, owner, row, TKL_STR(""));
}

static void add_catalogs(struct maker *maker)
{
    struct tkl_builder *builder = maker->builder;
    char text[32];
    int64_t upid = tkl_builder_add_process(builder, SLICE_PID);
    tkl_builder_process(builder, upid)->name = intern(maker, "game");
    for (int i = 0; i < SLICE_THREADS; i++) {
        maker->utids[i] = tkl_builder_add_thread(builder, upid, SLICE_PID + i);
        tkl_builder_thread(builder, maker->utids[i])->name =
            intern(maker, slice_thread_name(i, text));
        maker->tracks[i] = tkl_builder_thread_track(builder, maker->utids[i]);
    }
    for (int i = 0; i < SLICE_NAMES; i++) {
        maker->names[i] = intern(maker, slice_name(i, text));
        int64_t id = tkl_builder_add(builder, TKL_KIND_STACK_FRAME);
        struct tkl_stack_frame *frame = tkl_builder_row(builder, TKL_KIND_STACK_FRAME, id);
        frame->name = maker->names[i];
    }
    for (int i = 0; i < COUNTERS; i++)
        maker->counters[i] =
            tkl_builder_counter_track(builder, upid, tkl_builder_intern_printf(builder, "c%d", i));
    for (int64_t i = 0; i < CALLSITES; i++) {
        struct tkl_callsite call = {0, i ? pick(maker, i) : TKL_NONE, pick(maker, SLICE_NAMES)};
        const struct tkl_callsite *caller =
            tkl_builder_row(builder, TKL_KIND_CALLSITE, call.parent_id);
        call.depth = i ? caller->depth + 1 : 0;
        int64_t id = tkl_builder_add(builder, TKL_KIND_CALLSITE);
        *(struct tkl_callsite *)tkl_builder_row(builder, TKL_KIND_CALLSITE, id) = call;
    }
}

// Gives the open slice arguments, and a flow from the last one to get them.
static void annotate(struct maker *maker, struct tkl_zone_writer *zones, struct slice_event event)
{
    maker->args.size = 0;
    tkl_args_put(&maker->args, (struct tkl_arg){intern(maker, "job"), TKL_ARG_TYPE_INT,
                                                .integer = maker->flow.trace_id / 2});
    tkl_args_put(&maker->args, (struct tkl_arg){intern(maker, "asset"), TKL_ARG_TYPE_NAME,
                                                .integer = maker->names[pick(maker, SLICE_NAMES)]});
    tkl_zones_add_args(zones, tkl_buffer_str(&maker->args));

    struct tkl_flow last = maker->flow;
    maker->flow = (struct tkl_flow){event.ts,
                                    last.in_track,
                                    last.in_ordinal,
                                    maker->tracks[event.thread],
                                    tkl_zones_ordinal(zones),
                                    last.trace_id + 1};
    if (last.trace_id > 0)
        append(maker, TKL_KIND_FLOW, 0, &maker->flow);
}

static int64_t add_slices(struct maker *maker, int64_t count)
{
    struct slice_source source = {.begins_left = count};
    for (struct slice_event event; next_slice_event(&source, &event);) {
        struct tkl_zone_writer *zones =
            tkl_builder_zones(maker->builder, maker->tracks[event.thread]);
        if (!zones)
            break;
        if (event.name == SLICE_END) {
            tkl_zones_end(zones, event.ts);
            continue;
        }
        tkl_zones_begin(zones, event.ts, maker->names[event.name]);
        if (pick(maker, 10) == 0)
            annotate(maker, zones, event);
    }
    return SLICE_START_NS + source.elapsed_ns;
}

// Each thread keeps to one CPU, which it shares by turns.
static void add_system_rows(struct maker *maker, int64_t cpu, int64_t end_ts)
{
    tkl_name_id running = intern(maker, "Running"), sleeping = intern(maker, "S");
    for (int64_t ts = SLICE_START_NS, turn = 0, dur; ts < end_ts; ts += dur, turn ^= 1) {
        int64_t utid = maker->utids[cpu + turn * CPUS], other = maker->utids[cpu + !turn * CPUS];
        dur = 1 + pick(maker, 400000);
        append(maker, TKL_KIND_SCHED, cpu, &(struct tkl_sched){ts, dur, cpu, utid, sleeping, 120});
        append(maker, TKL_KIND_THREAD_STATE, utid,
               &(struct tkl_thread_state){ts, dur, utid, running, cpu, other, TKL_NONE});
        append(maker, TKL_KIND_THREAD_STATE, other,
               &(struct tkl_thread_state){ts, dur, other, sleeping, TKL_NONE, TKL_NONE, TKL_NONE});
        append(maker, TKL_KIND_SAMPLE, 0,
               &(struct tkl_sample){ts, utid, cpu, .callsite_id = pick(maker, CALLSITES)});
        int64_t counter = maker->counters[cpu + CPUS * pick(maker, COUNTERS / CPUS)];
        tkl_builder_counter(maker->builder, counter, ts, (double)pick(maker, 1000000));
    }
}

static void add_rows(struct maker *maker, int64_t slice_count)
{
    add_catalogs(maker);
    int64_t end_ts = add_slices(maker, slice_count);
    for (int64_t cpu = 0; cpu < CPUS; cpu++)
        add_system_rows(maker, cpu, end_ts);
    struct tkl_frame frame = {SLICE_START_NS,  FRAME_NS, intern(maker, "game"), 0,
                              maker->utids[0], TKL_NONE};
    for (; frame.ts < end_ts; frame.ts += FRAME_NS, frame.number++)
        append(maker, TKL_KIND_FRAME, 0, &frame);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: make_sql_trace OUTPUT SLICES\n", stderr);
        return 2;
    }
    static struct maker maker;
    struct tkl_error err;
    struct tkl_file file = {0};
    bool ok =
        tkl_file_create(&file, argv[1], true, &err) &&
        (maker.builder = tkl_builder_create(&(struct tkl_builder_options){.output = &file}, &err));
    if (ok)
        add_rows(&maker, strtoll(argv[2], NULL, 10));
    ok = ok && tkl_builder_finish(maker.builder, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    tkl_builder_destroy(maker.builder);
    tkl_file_close(&file);
    return !ok;
}
