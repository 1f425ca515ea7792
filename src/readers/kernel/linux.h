// What the Linux kernel's events mean, whatever their encoding. Pass them in order of time. Every
// id is the system's own, and what the kernel calls a pid is a tid here. A name may be 0.
#pragma once

#include "model/losses.h"
#include "model/scheduler.h"
#include "readers/kernel/markers.h"

// When and where an event happened.
struct tkl_linux_origin {
    int64_t ts;
    uint32_t cpu;
    int64_t tid; // of the running thread; TKL_NONE: whichever the CPU last switched to
    enum tkl_cpu_context context;
};

// From an event's common_flags: TRACE_FLAG_HARDIRQ, _SOFTIRQ or _NMI. Only wakings need this, and
// they are written with interrupts off, which is a flag too: none at all is a converter's default.
static inline enum tkl_cpu_context tkl_linux_context(uint64_t flags)
{
    if (!flags)
        return TKL_CONTEXT_UNKNOWN;
    return flags & (0x08 | 0x10 | 0x40) ? TKL_CONTEXT_INTERRUPT : TKL_CONTEXT_THREAD;
}

// Threads and processes that the builder has already are the ones that events will speak of.
// `release` is the kernel's, as in "5.10.43-android12", or empty. NULL when memory runs out.
struct tkl_linux *tkl_linux_create(struct tkl_builder *builder, struct tkl_str release);
// From now on a marker that is neither atrace's nor has a gpuvis token stays a row of `event`.
void tkl_linux_leave_plain_markers(struct tkl_linux *kernel);
// Writes the last rows, and frees `kernel`.
void tkl_linux_finish(struct tkl_linux *kernel);

struct tkl_scheduler *tkl_linux_scheduler(struct tkl_linux *kernel);

// The utid of a tid, which takes the name `comm` unless it has a better one from elsewhere.
int64_t tkl_linux_thread(struct tkl_linux *kernel, int64_t tid, tkl_name_id comm);

// sched_switch's prev_state, as the number or as text ("S", "D|K"). An invalid one is counted.
tkl_state_id tkl_linux_state(struct tkl_linux *kernel, uint64_t prev_state);
tkl_state_id tkl_linux_state_named(struct tkl_linux *kernel, struct tkl_str letters);

struct tkl_linux_switch {
    tkl_state_id prev_state;
    int64_t next_tid; // TKL_NONE if not known
    int32_t next_priority;
    tkl_name_id prev_comm, next_comm;
};

// The origin's thread is the one that leaves.
void tkl_linux_switch(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                      const struct tkl_linux_switch *event);

// The origin's thread wakes this one.
void tkl_linux_waking(struct tkl_linux *kernel, const struct tkl_linux_origin *origin, int64_t tid,
                      tkl_name_id comm);
void tkl_linux_wakeup_new(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                          int64_t tid, tkl_name_id comm);
// sched_wakeup, which may be written on the woken thread's CPU and so tells of no waker. It is used
// only in traces that have no sched_waking.
void tkl_linux_wakeup(struct tkl_linux *kernel, int64_t ts, int64_t tid, tkl_name_id comm);
void tkl_linux_blocked_reason(struct tkl_linux *kernel, int64_t tid, bool io_wait,
                              tkl_name_id function);

#define TKL_CLONE_THREAD 0x10000

void tkl_linux_task_new(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                        int64_t tid, tkl_name_id comm, uint64_t clone_flags);
// sched_process_free, after which the tid may be used again.
void tkl_linux_task_free(struct tkl_linux *kernel, int64_t ts, int64_t tid);

// A gap in a CPU's events begins or ends at the origin, so nothing is paired across it.
void tkl_linux_lost(struct tkl_linux *kernel, const struct tkl_linux_origin *origin);

// These two are as in model/losses.h, for ftrace's events. `count` is TKL_NONE if not known.
void tkl_linux_count_loss(struct tkl_builder *builder, int64_t count, struct tkl_gap gap);
void tkl_linux_mark_loss(struct tkl_builder *builder, int64_t count, struct tkl_gap gap);

// A write to trace_marker. What is neither atrace's nor gpuvis's becomes the event `print`.
void tkl_linux_print(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                     struct tkl_str text);
// The same from a driver's own event, which has it in fields.
void tkl_linux_marker(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                      const struct tkl_marker *marker);

// An event with no richer meaning. `args` are a set: see args.h.
void tkl_linux_event(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                     tkl_name_id name, struct tkl_str args);

// Devices.

void tkl_linux_cpu_frequency(struct tkl_linux *kernel, int64_t ts, uint32_t cpu, uint64_t khz);
// `level` is 4294967295 on leaving idle.
void tkl_linux_cpu_idle(struct tkl_linux *kernel, int64_t ts, uint32_t cpu, uint32_t level);
void tkl_linux_gpu_frequency(struct tkl_linux *kernel, int64_t ts, uint32_t gpu, uint64_t khz);
void tkl_linux_clock_rate(struct tkl_linux *kernel, int64_t ts, struct tkl_str clock,
                          uint64_t rate);

struct tkl_linux_fence {
    struct tkl_str timeline;
    uint32_t context, seqno;
};

// A timeline is busy with its oldest fence that has not been signalled.
void tkl_linux_fence_init(struct tkl_linux *kernel, int64_t ts,
                          const struct tkl_linux_fence *fence);
void tkl_linux_fence_signaled(struct tkl_linux *kernel, int64_t ts,
                              const struct tkl_linux_fence *fence);
