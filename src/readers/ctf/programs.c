#include "readers/ctf/programs.h"

#include "base/random.h"
#include "model/address_space.h"
#include "model/args.h"
#include "model/async.h"
#include "model/zones.h"
#include "readers/ezengine.h"

// How many zones an end may skip to find its own, as after a `longjmp`.
#define DEEPEST_SEARCH 256

struct tkl_ctf_thread {
    struct tkl_zone_writer *zones;
    TKL_ARRAY(tkl_name_id) open;
    const struct tkl_ctf_session *session; // of its latest zone
    uint64_t gap_edges;                    // the session's then
};

struct tkl_ctf_process {
    struct tkl_address_space space;
    struct tkl_map function_at;
    struct tkl_mapping latest; // whose build id may follow
};

void tkl_ctf_programs_finish(struct tkl_ctf_programs *programs)
{
    if (programs->unmatched)
        tkl_builder_count(programs->builder, &tkl_stat_unmatched_ends, programs->unmatched);
    for (size_t i = 0; i < programs->threads.count; i++)
        free(programs->threads.items[i].open.items);
    for (size_t i = 0; i < programs->processes.count; i++) {
        tkl_address_space_deinit(&programs->processes.items[i].space);
        tkl_map_deinit(&programs->processes.items[i].function_at);
    }
    free(programs->threads.items);
    free(programs->processes.items);
}

// Zones.

static void abandon_zones(struct tkl_ctf_thread *thread, size_t depth)
{
    for (; thread->open.count > depth; thread->open.count--)
        tkl_zones_abandon(thread->zones, INT64_MIN);
}

// Any thread may have run on a CPU that lost events, so no zone lasts past the edge of a gap.
static struct tkl_ctf_thread *thread_of(struct tkl_ctf_programs *programs, int64_t utid,
                                        const struct tkl_ctf_session *session)
{
    struct tkl_builder *builder = programs->builder;
    if (utid == TKL_NONE)
        return NULL;
    if (!tkl_array_extend(&programs->threads, (size_t)utid + 1)) {
        tkl_builder_allocated(builder, false);
        return NULL;
    }
    struct tkl_ctf_thread *thread = &programs->threads.items[utid];
    if (TKL_UNLIKELY(!thread->zones))
        thread->zones = tkl_builder_zones(builder, tkl_builder_thread_track(builder, utid));
    else if (TKL_UNLIKELY(thread->session->gap_edges != thread->gap_edges))
        abandon_zones(thread, 0);
    thread->session = session;
    thread->gap_edges = session->gap_edges;
    return thread->zones ? thread : NULL;
}

// With no name, it ends the innermost zone. False if it ends none.
static bool end_zone(struct tkl_ctf_thread *thread, int64_t ts, tkl_name_id name)
{
    size_t depth = thread->open.count, floor = depth - TKL_MIN(depth, DEEPEST_SEARCH);
    while (depth > floor && name && thread->open.items[depth - 1] != name)
        depth--;
    if (depth == floor)
        return false;
    abandon_zones(thread, depth);
    thread->open.count--;
    if (thread->session->open_gaps)
        tkl_zones_abandon(thread->zones, ts);
    else
        tkl_zones_end(thread->zones, ts);
    return true;
}

static struct tkl_str zone_args(const struct tkl_ctf_batch *batch,
                                const struct tkl_ctf_event *event)
{
    return event->class->sense->is_event ? TKL_STR("") : tkl_ctf_args(batch, event);
}

static void add_zone(struct tkl_ctf_programs *programs, const struct tkl_ctf_batch *batch,
                     const struct tkl_ctf_event *event, int64_t utid, tkl_name_id name)
{
    enum tkl_ctf_meaning meaning = event->class->sense->meaning;
    struct tkl_ctf_thread *thread = thread_of(programs, utid, batch->trace->session);
    if (!thread)
        return;
    if (meaning == TKL_CTF_END || meaning == TKL_CTF_RETURN) {
        programs->unmatched += !end_zone(thread, event->ts, name);
        return;
    }
    struct tkl_str args = zone_args(batch, event);
    if (meaning == TKL_CTF_INSTANT || meaning == TKL_CTF_LOG) {
        tkl_zones_instant(thread->zones, event->ts, name, args);
        return;
    }
    tkl_zones_begin(thread->zones, event->ts, name);
    if (args.size)
        tkl_zones_add_args(thread->zones, args);
    if (meaning == TKL_CTF_LONE)
        tkl_zones_abandon(thread->zones, event->ts);
    else if (!tkl_array_push(&thread->open, name))
        tkl_builder_allocated(programs->builder, false);
}

// A begin and an end match only if no gap touches the time between them.
static void add_async(struct tkl_ctf_programs *programs, const struct tkl_ctf_batch *batch,
                      const struct tkl_ctf_event *event, int64_t upid, tkl_name_id name)
{
    const struct tkl_ctf_session *session = batch->trace->session;
    bool begins = event->class->sense->meaning == TKL_CTF_ASYNC_BEGIN;
    if (!begins && session->open_gaps) {
        programs->unmatched++;
        return;
    }
    uint64_t scope = tkl_random(&(uint64_t){session->gap_edges}) ^ ((uint64_t)upid << 32 | name);
    struct tkl_async_key key = {(uint64_t)tkl_ctf_operand(batch, event, 1), scope, upid};
    struct tkl_span span = {begins ? TKL_SPAN_BEGIN : TKL_SPAN_END, event->ts, 0, name,
                            zone_args(batch, event)};
    tkl_builder_async(programs->builder, &key, &span);
}

static void add_log(struct tkl_builder *builder, const struct tkl_ctf_batch *batch,
                    const struct tkl_ctf_event *event, int64_t utid)
{
    const char *level = tkl_ez_log_level((int64_t)tkl_ctf_operand(batch, event, 1));
    tkl_name_id text_key = tkl_builder_intern_text(builder, "Text");
    struct tkl_log row = {event->ts, utid};
    row.level = level ? tkl_builder_intern_text(builder, level) : 0;
    row.category = tkl_builder_intern(builder, tkl_str_until(event->class->name, ':'));
    struct tkl_cursor args = tkl_cursor_of(tkl_ctf_args(batch, event));
    for (struct tkl_arg arg; tkl_args_next(&args, &arg);) {
        if (arg.key == text_key && arg.type == TKL_ARG_TYPE_TEXT)
            tkl_builder_append(builder, TKL_KIND_LOG, 0, &row, arg.text);
    }
}

// Functions.

static struct tkl_ctf_process *process_of(struct tkl_ctf_programs *programs, int64_t upid)
{
    if (!tkl_array_extend(&programs->processes, (size_t)(upid + 2))) {
        tkl_builder_allocated(programs->builder, false);
        return NULL;
    }
    struct tkl_ctf_process *process = &programs->processes.items[upid + 1];
    process->space.builder = programs->builder;
    return process;
}

// A zone has the name of a stack frame, which is its address until symbols are found.
static tkl_name_id function_name(struct tkl_ctf_programs *programs, int64_t upid, int64_t address)
{
    struct tkl_builder *builder = programs->builder;
    struct tkl_ctf_process *process = address == TKL_NONE ? NULL : process_of(programs, upid);
    uint64_t name = process ? tkl_map_get(&process->function_at, (uint64_t)address, 0) : 0;
    if (TKL_LIKELY(name || !process))
        return (tkl_name_id)name;
    int64_t id = tkl_address_space_callsite(
        &process->space, (struct tkl_str){(const char *)&address, sizeof address}, sizeof address);
    const struct tkl_callsite *callsite = tkl_builder_row(builder, TKL_KIND_CALLSITE, id);
    const struct tkl_stack_frame *frame =
        tkl_builder_row(builder, TKL_KIND_STACK_FRAME, callsite->frame_id);
    name = (uint64_t)frame->name;
    tkl_builder_allocated(builder, tkl_map_set(&process->function_at, (uint64_t)address, 0, name));
    return (tkl_name_id)name;
}

static void change_modules(struct tkl_ctf_programs *programs, const struct tkl_ctf_batch *batch,
                           const struct tkl_ctf_event *event, int64_t upid)
{
    struct tkl_ctf_process *process = process_of(programs, upid);
    if (!process)
        return;
    enum tkl_ctf_meaning meaning = event->class->sense->meaning;
    int64_t start = tkl_ctf_operand(batch, event, 0);
    tkl_map_deinit(&process->function_at);
    if (meaning == TKL_CTF_UNLOAD) {
        tkl_address_space_unload(&process->space, (uint64_t)start);
    } else if (meaning == TKL_CTF_LOAD) {
        process->latest = (struct tkl_mapping){tkl_ctf_name(batch, event, 2), 0, start,
                                               start + tkl_ctf_operand(batch, event, 1)};
        tkl_address_space_load(&process->space, &process->latest);
    } else if (process->latest.name && process->latest.start == start) {
        struct tkl_mapping *row =
            tkl_builder_row(programs->builder, TKL_KIND_MAPPING,
                            tkl_builder_mapping(programs->builder, &process->latest));
        row->build_id = tkl_ctf_name(batch, event, 1);
    }
}

void tkl_ctf_program_event(struct tkl_ctf_programs *programs, const struct tkl_ctf_batch *batch,
                           const struct tkl_ctf_event *event, int64_t utid, int64_t upid)
{
    struct tkl_builder *builder = programs->builder;
    const struct tkl_ctf_sense *sense = event->class->sense;
    tkl_name_id name = sense->zone ? sense->zone : tkl_ctf_name(batch, event, 0);
    if (sense->meaning <= TKL_CTF_RETURN)
        name = function_name(programs, upid, tkl_ctf_operand(batch, event, 0));
    if (sense->meaning <= TKL_CTF_LOG)
        add_zone(programs, batch, event, utid, name);
    else if (sense->meaning <= TKL_CTF_ASYNC_END)
        add_async(programs, batch, event, upid, name);
    else if (sense->meaning == TKL_CTF_COUNTER)
        tkl_builder_counter(builder, tkl_builder_counter_track(builder, upid, name), event->ts,
                            tkl_real_from_bits((uint64_t)tkl_ctf_operand(batch, event, 1)));
    else
        change_modules(programs, batch, event, upid);
    if (sense->meaning == TKL_CTF_LOG)
        add_log(builder, batch, event, utid);
}
