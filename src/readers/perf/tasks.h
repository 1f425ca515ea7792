// A recording's processes and threads, with what each had mapped when. Pass records in order of
// time. Those that return a bool are false for a malformed record.
#pragma once

#include "model/address_space.h"
#include "readers/kernel/linux.h"
#include "readers/perf/header.h"
#include "readers/perf/modules.h"

struct tkl_perf_tasks {
    struct tkl_builder *builder;
    const struct tkl_perf_header *header;
    struct tkl_linux *kernel;
    struct tkl_perf_modules modules;
    struct tkl_address_space kernel_space, unknown_space;
    TKL_ARRAY(struct tkl_perf_process) processes; // by upid
    TKL_ARRAY(uint8_t) lives;                     // by utid
    size_t may_inherit;                           // mappings, in all
    // In a recording of our own a probe may give a task new rows at any moment (see identity.h), so
    // those two go by the first rows that had its ids.
    bool is_live;
    struct tkl_map first_rows;
};

// `record_count` is that of the whole recording.
void tkl_perf_tasks_init(struct tkl_perf_tasks *tasks, const struct tkl_perf_header *header,
                         struct tkl_linux *kernel, size_t record_count);
void tkl_perf_tasks_deinit(struct tkl_perf_tasks *tasks);

// The utid, or TKL_NONE.
int64_t tkl_perf_thread(struct tkl_perf_tasks *tasks, int64_t pid, int64_t tid);

bool tkl_perf_comm(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record);
bool tkl_perf_fork(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record);
bool tkl_perf_exit(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record);
bool tkl_perf_mmap(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record);

// Maps a program's code, and returns the space that has it, or NULL. Either of these results is
// valid until another process is met.
const struct tkl_address_space *tkl_perf_map_code(struct tkl_perf_tasks *tasks,
                                                  const struct tkl_perf_mmap *mmap);
const struct tkl_address_space *tkl_perf_space(struct tkl_perf_tasks *tasks, int64_t utid);

// The stack of a sample of this thread, or TKL_NONE if it has not even an address.
int64_t tkl_perf_callsite(struct tkl_perf_tasks *tasks, int64_t utid,
                          const struct tkl_perf_record *sample);
