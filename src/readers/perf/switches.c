#include "readers/perf/switches.h"

enum {
    PREV_STATE = 1, // among sched_switch's `point_fields`
};

void tkl_perf_switches_deinit(struct tkl_perf_switches *switches)
{
    tkl_map_deinit(&switches->coming_states);
}

static void note_state(struct tkl_perf_switches *switches, int64_t tid, tkl_state_id state)
{
    tkl_builder_allocated(switches->tasks->builder,
                          tkl_map_set(&switches->coming_states, (uint64_t)tid, 0, state));
}

// sched_switch fires in the thread that leaves, so when only some tasks are recorded it misses most
// of their arrivals. Then it only lends its state to the record that follows it.
bool tkl_perf_absorb_switch(struct tkl_perf_switches *switches,
                            const struct tkl_event_formats *formats,
                            const struct tkl_event_format *format,
                            const struct tkl_perf_record *sample)
{
    if (!tkl_str_is(format->name, "sched_switch"))
        return false;
    switches->has_tracepoints = true;
    if (!switches->has_task_records)
        return false;
    const struct tkl_event_field *field = format->point_fields[PREV_STATE];
    if (field && (uint64_t)field->offset + field->item_bytes <= sample->raw.size) {
        uint64_t bits =
            tkl_event_load(formats, sample->raw.data + field->offset, field->item_bytes);
        note_state(switches, sample->tid, tkl_linux_state(switches->tasks->kernel, bits));
    }
    return true;
}

static tkl_state_id state_after(struct tkl_perf_switches *switches,
                                const struct tkl_perf_record *record)
{
    uint64_t told = tkl_map_get(&switches->coming_states, (uint64_t)record->tid, 0);
    if (told) {
        note_state(switches, record->tid, 0);
        return (tkl_state_id)told;
    }
    const char *letter = record->type == TKL_PERF_EXIT                  ? "X"
                         : record->misc & TKL_PERF_SWITCH_IS_PREEMPTION ? "R"
                                                                        : "S";
    return tkl_linux_state_named(switches->tasks->kernel, tkl_str_of(letter));
}

static void leave(struct tkl_perf_switches *switches, const struct tkl_perf_record *record,
                  int64_t next_tid)
{
    struct tkl_linux_origin origin = tkl_perf_origin(record);
    struct tkl_linux_switch change = {state_after(switches, record), next_tid};
    tkl_linux_switch(switches->tasks->kernel, &origin, &change);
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
    if (!switches->has_tracepoints && !switches->has_task_records)
        leave(switches, record, next_tid);
    return true;
}

bool tkl_perf_switch(struct tkl_perf_switches *switches, const struct tkl_perf_record *record)
{
    tkl_perf_thread(switches->tasks, record->pid, record->tid);
    if (record->type == TKL_PERF_SWITCH_CPU_WIDE)
        return switch_cpu(switches, record);
    // A task's recording ends with its exit, so that is its last switch.
    if (record->type == TKL_PERF_SWITCH && !(record->misc & TKL_PERF_SWITCH_IS_OUT))
        arrive(switches, record);
    else if (switches->has_task_records)
        leave(switches, record, TKL_NONE);
    return true;
}
