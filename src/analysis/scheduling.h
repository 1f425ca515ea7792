// How the threads and CPUs spent their time. Rows that never ended are not measured.
#pragma once

#include "base/array.h"
#include "model/filter.h"

enum tkl_activity {
    TKL_RUNNING,
    TKL_RUNNABLE, // wants a CPU
    TKL_BLOCKED,
    TKL_ACTIVITIES,
};

bool tkl_scheduler_is_windows(struct tkl_trace *trace);
// Of a `thread_state`. TKL_ACTIVITIES for one that is not known, or a thread that has ended.
unsigned tkl_activity_of(struct tkl_str state, bool is_windows);

struct tkl_activity_times {
    int64_t ns[TKL_ACTIVITIES];
};

struct tkl_cpu_load {
    int64_t cpu;
    int64_t busy_ns; // with the selected threads
};

// Both arrays are empty if the trace has no scheduling.
struct tkl_scheduling {
    TKL_ARRAY(struct tkl_activity_times) threads; // by utid
    TKL_ARRAY(struct tkl_cpu_load) cpus;
};

// Call tkl_scheduling_deinit whatever this returns. `cpus` says whether to fill those in.
bool tkl_scheduling_init(struct tkl_scheduling *scheduling, struct tkl_trace *trace,
                         const struct tkl_filter *filter, bool cpus, struct tkl_error *err);
void tkl_scheduling_deinit(struct tkl_scheduling *scheduling);

static inline struct tkl_activity_times tkl_scheduling_of(const struct tkl_scheduling *scheduling,
                                                          int64_t utid)
{
    return (uint64_t)utid < scheduling->threads.count ? scheduling->threads.items[utid]
                                                      : (struct tkl_activity_times){{0}};
}
