// Context switches, which a recording may have as records of their own, as the tracepoint
// sched_switch, or as both. Each must reach the scheduler once. Pass them in order of time.
#pragma once

#include "readers/kernel/event_format.h"
#include "readers/perf/tasks.h"

// Set the first three, and leave the rest zero.
struct tkl_perf_switches {
    struct tkl_perf_tasks *tasks;
    bool has_task_records; // SWITCH, for recordings of chosen tasks
    bool has_cpu_records;  // SWITCH_CPU_WIDE
    // By tid, from sched_switch: the state in which it is about to leave, and the next's priority.
    struct tkl_map coming;
};

void tkl_perf_switches_deinit(struct tkl_perf_switches *switches);

// Takes either kind of switch record, and exits. False for a malformed record.
bool tkl_perf_switch(struct tkl_perf_switches *switches, const struct tkl_perf_record *record);

// True if this is a sched_switch that switch records stand in for.
bool tkl_perf_absorb_switch(struct tkl_perf_switches *switches,
                            const struct tkl_event_formats *formats,
                            const struct tkl_event_format *format,
                            const struct tkl_perf_record *sample);

// Of a record that tells of a loss, which comes as soon as there is room again, or as a pause
// starts.
static inline struct tkl_gap tkl_perf_gap(const struct tkl_perf_record *record)
{
    return record->ts ? tkl_gap_of_cpu(record->cpu, record->ts, record->ts) : TKL_UNTIMED_GAP;
}

static inline struct tkl_linux_origin tkl_perf_origin(const struct tkl_perf_record *record)
{
    uint32_t cpu = record->cpu == TKL_NONE ? TKL_SOME_CPU : (uint32_t)record->cpu;
    return (struct tkl_linux_origin){record->ts, cpu, record->tid};
}
