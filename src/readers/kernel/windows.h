// What the Windows kernel's events mean, whatever their encoding. Pass them in order of time. Every
// id is the system's own; threads are those of model/identity.h, and thread 0 is idle.
#pragma once

#include "model/scheduler.h"

// Stands for every id that was erased for privacy: one anonymous thread, on any number of CPUs.
#define TKL_ERASED_TID INT64_C(0xffffffff)

// NULL when memory runs out.
struct tkl_windows *tkl_windows_create(struct tkl_builder *builder);
// Writes the last rows, and frees `kernel`.
void tkl_windows_finish(struct tkl_windows *kernel);

// The utid of a tid.
int64_t tkl_windows_thread(struct tkl_windows *kernel, int64_t tid);

// CSwitch.
struct tkl_windows_switch {
    int64_t ts;
    uint32_t cpu;
    int64_t old_tid, new_tid; // TKL_NONE: whichever the CPU last switched to; not known
    int32_t new_priority;
    uint64_t old_state, wait_reason;
};

void tkl_windows_switch(struct tkl_windows *kernel, const struct tkl_windows_switch *event);

// From ReadyThread's flags, the first of which tells of a DPC.
static inline enum tkl_cpu_context tkl_windows_context(uint64_t flags)
{
    return flags & 1 ? TKL_CONTEXT_INTERRUPT : TKL_CONTEXT_THREAD;
}

// ReadyThread. A waker of TKL_NONE is the thread on that CPU.
void tkl_windows_ready(struct tkl_windows *kernel, int64_t ts, uint32_t cpu, int64_t tid,
                       int64_t waker_tid, enum tkl_cpu_context context);

// Events of this CPU were lost since its last one.
void tkl_windows_lost(struct tkl_windows *kernel, uint32_t cpu);

// MemInfo's counters, in the kernel's order. The two lists have a counter for each priority.
enum tkl_page_list {
    TKL_PAGES_ZERO,
    TKL_PAGES_FREE,
    TKL_PAGES_MODIFIED,
    TKL_PAGES_MODIFIED_NO_WRITE,
    TKL_PAGES_BAD,
    TKL_PAGES_STANDBY,
    TKL_PAGES_REPURPOSED,
    TKL_PAGES_MODIFIED_PAGE_FILE,
    TKL_PAGES_PAGED_POOL,
    TKL_PAGES_NON_PAGED_POOL,
    TKL_PAGES_MDL,
    TKL_PAGES_COMMIT,
    TKL_PAGE_LIST_COUNT
};

// `priority` is 0 but for those two.
void tkl_windows_pages(struct tkl_windows *kernel, int64_t ts, enum tkl_page_list list,
                       uint8_t priority, uint64_t count);

#define TKL_FILE_CREATE 64 // an opcode

// A file or disk operation, which becomes a slice of its thread.
struct tkl_windows_io {
    int64_t ts, tid;
    uint64_t opcode;
    uint64_t request;    // the IRP's address, which pairs a file operation with its end
    struct tkl_str args; // see args.h
};

void tkl_windows_file_begin(struct tkl_windows *kernel, const struct tkl_windows_io *io);
void tkl_windows_file_end(struct tkl_windows *kernel, const struct tkl_windows_io *io);
// `ts` is when it began.
void tkl_windows_disk(struct tkl_windows *kernel, const struct tkl_windows_io *io, int64_t dur);
