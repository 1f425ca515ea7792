// What /proc says that no event does, as of tasks that began before the recording.
#pragma once

#include "base/array.h"
#include "readers/perf/record.h"

struct tkl_proc_ids {
    TKL_ARRAY(int64_t) list;
};

// kernel.perf_event_paranoid, or 0 if there is none.
long tkl_proc_perf_paranoia(void);

// Each adds those that there are now. False when memory runs out.
bool tkl_proc_list_processes(struct tkl_proc_ids *pids);
bool tkl_proc_list_threads(int64_t pid, struct tkl_proc_ids *tids);

struct tkl_perf_mmap;
// Visits the mappings that hold code.
void tkl_proc_walk_code(int64_t pid, void (*visit)(void *context, const struct tkl_perf_mmap *mmap),
                        void *context);
