// What /proc says of tasks that began before their records did.
#pragma once

#include "base/array.h"
#include "readers/perf/record.h"

struct tkl_proc_ids {
    TKL_ARRAY(int64_t) list;
};

// The first line of a file under /proc, without its end.
TKL_PRINTF(3, 4) bool tkl_proc_line(char *line, size_t size, const char *format, ...);

// Each adds those that there are now. False when memory runs out.
bool tkl_proc_list_processes(struct tkl_proc_ids *pids);
bool tkl_proc_list_threads(int64_t pid, struct tkl_proc_ids *tids);

struct tkl_perf_mmap;
// Visits the mappings that hold code.
void tkl_proc_walk_code(int64_t pid, void (*visit)(void *context, const struct tkl_perf_mmap *mmap),
                        void *context);
