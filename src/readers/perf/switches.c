#include "readers/perf/switches.h"

enum { // among sched_switch's `point_fields`
    PREV_STATE = 1,
    NEXT_PRIORITY = 3,
};

void tkl_perf_switches_deinit(struct tkl_perf_switches *switches)
{
    tkl_map_deinit(&switches->coming);
}

static void note_coming(struct tkl_perf_switches *switches, int64_t tid, uint64_t details)
{
    tkl_builder_allocated(switches->tasks->builder,
                          tkl_map_set(&switches->coming, (uint64_t)tid, 0, details));
}

static bool read_field(const struct tkl_event_formats *formats, const struct tkl_event_field *field,
                       struct tkl_str payload, uint64_t *value)
{
    if (!field || (uint64_t)field->offset + field->item_bytes > payload.size)
        return false;
    *value = tkl_event_load(formats, payload.data + field->offset, field->item_bytes);
    return true;
}

// The records tell of every switch. The tracepoint may be filtered or sampled, and of chosen tasks
// it misses the arrivals, so it only lends its details to the record that follows it.
bool tkl_perf_absorb_switch(struct tkl_perf_switches *switches,
                            const struct tkl_event_formats *formats,
                            const struct tkl_event_format *format,
                            const struct tkl_perf_record *sample)
{
    if (!(switches->has_task_records || switches->has_cpu_records) ||
        !tkl_str_is(format->name, "sched_switch"))
        return false;
    uint64_t state, priority;
    if (read_field(formats, format->point_fields[PREV_STATE], sample->raw, &state) &&
        read_field(formats, format->point_fields[NEXT_PRIORITY], sample->raw, &priority))
        note_coming(switches, sample->tid,
                    priority << 32 | tkl_linux_state(switches->tasks->kernel, state));
    return true;
}

static void leave(struct tkl_perf_switches *switches, const struct tkl_perf_record *record,
                  int64_t next_tid)
{
    struct tkl_linux *kernel = switches->tasks->kernel;
    uint64_t details = tkl_map_get(&switches->coming, (uint64_t)record->tid, 0);
    struct tkl_linux_switch change = {(tkl_state_id)details, next_tid, (int32_t)(details >> 32)};
    const char *letter = record->type == TKL_PERF_EXIT                  ? "X"
                         : record->misc & TKL_PERF_SWITCH_IS_PREEMPTION ? "R"
                                                                        : "S";
    if (details)
        note_coming(switches, record->tid, 0);
    else
        change.prev_state = tkl_linux_state_named(kernel, tkl_str_of(letter));
    struct tkl_linux_origin origin = tkl_perf_origin(record);
    tkl_linux_switch(kernel, &origin, &change);
}

static void arrive(struct tkl_perf_switches *switches, const struct tkl_perf_record *record)
{
    struct tkl_linux_origin origin = tkl_perf_origin(record);
    origin.tid = TKL_NONE;
    if (record->cpu != TKL_NONE) // a thread that is still there left unseen, at some time before
        tkl_scheduler_lose(tkl_linux_scheduler(switches->tasks->kernel), origin.cpu);
    tkl_linux_switch(switches->tasks->kernel, &origin,
                     &(struct tkl_linux_switch){.next_tid = record->tid});
}

// The record of the thread that leaves names the next, so that of the arrival adds nothing.
static bool switch_cpu(struct tkl_perf_switches *switches, const struct tkl_perf_record *record)
{
    struct tkl_cursor in = record->body;
    int64_t next_pid = tkl_perf_read_id(&in);
    int64_t next_tid = tkl_perf_read_id(&in);
    if (in.failed || !(record->misc & TKL_PERF_SWITCH_IS_OUT))
        return !in.failed;
    tkl_perf_thread(switches->tasks, next_pid, next_tid);
    leave(switches, record, next_tid);
    return true;
}

bool tkl_perf_switch(struct tkl_perf_switches *switches, const struct tkl_perf_record *record)
{
    tkl_perf_thread(switches->tasks, record->pid, record->tid);
    if (record->type == TKL_PERF_SWITCH_CPU_WIDE)
        return switch_cpu(switches, record);
    if (switches->has_cpu_records)
        return true;
    // A task's recording ends with its exit, so that is its last switch.
    if (record->type == TKL_PERF_SWITCH && !(record->misc & TKL_PERF_SWITCH_IS_OUT))
        arrive(switches, record);
    else if (switches->has_task_records)
        leave(switches, record, TKL_NONE);
    return true;
}
