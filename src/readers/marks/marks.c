// Sends each mark where it belongs: at once, or when its turn in the order of time has come.
#include "base/radix.h"
#include "model/row_writer.h"
#include "readers/marks/process.h"

#define EVERY_FIBER 1 // as the `dur_ns` of a gap

struct tkl_marked_process *tkl_marked_process_create(struct tkl_builder *builder, int64_t upid,
                                                     uint32_t unit_ns)
{
    struct tkl_marked_process *process = calloc(1, sizeof *process);
    if (tkl_builder_allocated(builder, process) && process)
        *process = (struct tkl_marked_process){builder, upid, unit_ns};
    return process;
}

void tkl_marked_process_destroy(struct tkl_marked_process *process)
{
    if (!process)
        return;
    tkl_marked_process_settle(process, INT64_MAX);
    tkl_marked_frames_finish(process);
    tkl_marked_flows_finish(process);
    tkl_marked_waits_finish(process);
    tkl_marked_async_finish(process);
    tkl_marked_spans_finish(process);
    tkl_slots_deinit(&process->fibers);
    tkl_slots_deinit(&process->counters);
    tkl_buffer_deinit(&process->args);
    tkl_buffer_deinit(&process->held_texts);
    free(process->held.items);
    free(process);
}

bool tkl_marked_thread_init(struct tkl_marked_thread *thread, struct tkl_marked_process *process,
                            int64_t utid, int64_t track_id)
{
    *thread = (struct tkl_marked_thread){process, utid};
    return process && tkl_zone_stack_init(&thread->own, process, track_id);
}

static void hold(struct tkl_marked_process *process, struct tkl_held_mark held)
{
    held.text_at = process->held_texts.size;
    if (held.mark.text.size)
        tkl_buffer_put_str(&process->held_texts, held.mark.text);
    if (process->held_texts.failed || !tkl_array_push(&process->held, held))
        tkl_builder_allocated(process->builder, false);
}

struct counter {
    struct tkl_row_writer *rows;
    int64_t track_id;
};

void tkl_marked_process_count(struct tkl_marked_process *process, tkl_name_id name, int64_t time,
                              uint64_t value_bits)
{
    struct counter *counter = tkl_slots_find(&process->counters, name, 0);
    if (!counter &&
        (counter = tkl_marked_get(process, &process->counters, name, 0, sizeof *counter))) {
        counter->track_id = tkl_builder_counter_track(process->builder, process->upid, name);
        counter->rows = tkl_builder_rows(process->builder, TKL_KIND_COUNTER, counter->track_id);
    }
    if (!counter || !counter->rows)
        return;
    struct tkl_counter row = {tkl_marked_ts(process, time), counter->track_id, (int64_t)value_bits};
    tkl_rows_append(counter->rows, &row, TKL_STR(""));
}

static void add_log(const struct tkl_marked_thread *thread, const struct tkl_mark *mark)
{
    static const char *const levels[] = {"debug", "info", "warning", "error", "fatal"};
    struct tkl_builder *builder = thread->process->builder;
    struct tkl_log log = {tkl_marked_ts(thread->process, mark->time), thread->utid};
    log.level = mark->value < TKL_COUNT_OF(levels)
                    ? tkl_builder_intern_text(builder, levels[mark->value])
                    : tkl_builder_intern_printf(builder, "%d", (int)mark->value);
    tkl_builder_append(builder, TKL_KIND_LOG, 0, &log, mark->text);
}

static void add_to_stack(struct tkl_marked_thread *thread, const struct tkl_mark *mark,
                         bool joins_threads)
{
    struct tkl_zone_place zone = {0};
    if (!thread->in_fiber)
        zone = tkl_zone_stack_add(&thread->own, thread->process, mark);
    if (thread->in_fiber || joins_threads)
        hold(thread->process,
             (struct tkl_held_mark){*mark, 0, thread->utid, thread->in_fiber, thread->fiber, zone});
}

void tkl_marked_thread_add(struct tkl_marked_thread *thread, const struct tkl_mark *mark)
{
    struct tkl_marked_process *process = thread->process;
    struct tkl_builder *builder = process->builder;
    switch (mark->kind) {
    case TKL_WIRE_ZONE:
    case TKL_WIRE_INSTANT:
    case TKL_WIRE_ARG_INT:
    case TKL_WIRE_ARG_REAL:
    case TKL_WIRE_ARG_TEXT:
        add_to_stack(thread, mark, false);
        break;
    case TKL_WIRE_FLOW_OUT:
    case TKL_WIRE_FLOW_IN:
    case TKL_WIRE_WAIT_BEGIN:
    case TKL_WIRE_WAIT_END:
    case TKL_WIRE_SIGNAL:
        add_to_stack(thread, mark, true);
        break;
    case TKL_WIRE_FRAME:
    case TKL_WIRE_ASYNC_BEGIN:
    case TKL_WIRE_ASYNC_END:
        hold(process, (struct tkl_held_mark){*mark, .utid = thread->utid});
        break;
    case TKL_WIRE_COUNTER:
        tkl_marked_process_count(process, mark->name, mark->time, mark->value);
        break;
    case TKL_WIRE_SPAN:
        tkl_marked_spans_add(process, thread->utid, mark);
        break;
    case TKL_WIRE_LOG:
        add_log(thread, mark);
        break;
    case TKL_WIRE_THREAD_NAME: {
        tkl_name_id name = tkl_builder_intern(builder, mark->text);
        tkl_builder_thread(builder, thread->utid)->name = name;
        break;
    }
    case TKL_WIRE_FIBER_ENTER:
    case TKL_WIRE_FIBER_LEAVE:
        thread->in_fiber = mark->kind == TKL_WIRE_FIBER_ENTER;
        thread->fiber = mark->value;
        break;
    default:
        break;
    }
}

void tkl_marked_thread_lose(struct tkl_marked_thread *thread, int64_t time, uint64_t ended,
                            bool switches)
{
    // The thread may have run any fiber meanwhile, and ended any of its zones.
    thread->in_fiber &= !switches;
    struct tkl_mark gap = {TKL_WIRE_GAP, time, .value = switches ? UINT64_MAX : ended,
                           .dur_ns = switches ? EVERY_FIBER : 0};
    add_to_stack(thread, &gap, true);
}

struct fiber {
    struct tkl_zone_stack stack;
    int64_t time;
};

static bool add_to_fiber(struct tkl_marked_process *process, struct tkl_held_mark *held)
{
    struct fiber *fiber = tkl_marked_get(process, &process->fibers, held->fiber, 0, sizeof *fiber);
    if (fiber && !fiber->stack.zones) {
        unsigned long long id = held->fiber;
        tkl_name_id name = id >> 32 ? tkl_builder_intern_printf(process->builder, "fiber %#llx", id)
                                    : tkl_builder_intern_printf(process->builder, "fiber %llu", id);
        tkl_zone_stack_create(&fiber->stack, process, "fiber", name);
        fiber->time = held->mark.time;
    }
    if (!fiber || !fiber->stack.zones)
        return false;
    // The counters of two cores may differ a little.
    fiber->time = held->mark.time = TKL_MAX(fiber->time, held->mark.time);
    held->zone = tkl_zone_stack_add(&fiber->stack, process, &held->mark);
    return true;
}

static void abandon_fibers(struct tkl_marked_process *process, int64_t time)
{
    size_t at = 0;
    for (struct fiber *fiber; (fiber = tkl_slots_next(&process->fibers, &at));)
        if (fiber->stack.zones)
            tkl_zone_stack_abandon(&fiber->stack, UINT64_MAX, time);
}

// The one kind that stands for those which belong together.
static enum tkl_wire_kind topic_of(enum tkl_wire_kind kind)
{
    return kind == TKL_WIRE_ASYNC_END     ? TKL_WIRE_ASYNC_BEGIN
           : kind == TKL_WIRE_FLOW_IN     ? TKL_WIRE_FLOW_OUT
           : kind == TKL_WIRE_FIBER_LEAVE ? TKL_WIRE_FIBER_ENTER
                                          : kind;
}

void tkl_marked_process_miss(struct tkl_marked_process *process, enum tkl_wire_kind kind,
                             int64_t time)
{
    int64_t *horizon = &process->horizons[topic_of(kind)];
    *horizon = TKL_MAX(*horizon, time);
}

static bool is_before_horizon(const struct tkl_marked_process *process, enum tkl_wire_kind kind,
                              int64_t time)
{
    int64_t horizon = process->horizons[topic_of(kind)];
    return horizon && time < horizon;
}

static void take_turn(struct tkl_marked_process *process, struct tkl_held_mark *held)
{
    if (is_before_horizon(process, held->mark.kind, held->mark.time) ||
        (held->in_fiber && is_before_horizon(process, TKL_WIRE_FIBER_ENTER, held->mark.time)))
        return;
    if (held->in_fiber && !add_to_fiber(process, held))
        return;
    switch (held->mark.kind) {
    case TKL_WIRE_GAP:
    case TKL_WIRE_FRAME:
        if (held->mark.dur_ns == EVERY_FIBER)
            abandon_fibers(process, held->mark.time);
        tkl_marked_frames_add(process, held);
        break;
    case TKL_WIRE_FLOW_OUT:
    case TKL_WIRE_FLOW_IN:
        tkl_marked_flows_add(process, held);
        break;
    case TKL_WIRE_WAIT_BEGIN:
    case TKL_WIRE_WAIT_END:
    case TKL_WIRE_SIGNAL:
        tkl_marked_waits_add(process, held);
        break;
    case TKL_WIRE_ASYNC_BEGIN:
    case TKL_WIRE_ASYNC_END:
        tkl_marked_async_add(process, &held->mark);
        break;
    default:
        break;
    }
}

static void settle_held(struct tkl_marked_process *process, int64_t ts)
{
    size_t count = process->held.count;
    struct tkl_radix_item *ranks = malloc(2 * count * sizeof *ranks);
    if (!ranks) {
        tkl_builder_allocated(process->builder, false);
        return;
    }
    struct tkl_held_mark *held = process->held.items;
    struct tkl_buffer texts = process->held_texts;
    process->held_texts = (struct tkl_buffer){0};
    memset(&process->held, 0, sizeof process->held);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (struct tkl_radix_item){held[i].mark.time, i};
    const struct tkl_radix_item *order = tkl_radix_sort(ranks, ranks + count, count);
    for (size_t i = 0; i < count; i++) {
        struct tkl_held_mark *next = &held[order[i].index];
        next->mark.text.data = tkl_str_skip(tkl_buffer_str(&texts), next->text_at).data;
        if (ts == INT64_MAX || tkl_marked_ts(process, next->mark.time + 1) <= ts)
            take_turn(process, next);
        else
            hold(process, *next);
    }
    tkl_buffer_deinit(&texts);
    free(ranks);
    free(held);
}

void tkl_marked_process_settle(struct tkl_marked_process *process, int64_t ts)
{
    if (process->held.count)
        settle_held(process, ts);
    tkl_marked_spans_settle(process, ts);
}
