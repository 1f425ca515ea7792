// Turns context switches and wakings, in order of time, into `sched` and `thread_state`, for every
// system and format. Threads are utids (see identity.h).
//
// Rows that are open at the end have `dur` -1. Where events were lost no time is made up: a stay on
// a CPU whose end is unknown has `dur` -1 too, and the thread's state lasts 0.
#pragma once

#include "model/builder.h"

#define TKL_MAX_CPUS 8192 // events on a CPU past this are dropped, and counted in `stats`
// For a source that does not say where threads run. Its switches make `thread_state` but no
// `sched`.
#define TKL_SOME_CPU (UINT32_MAX - 1)

// One of a scheduler's states. The state 0 is not known, and reads as NULL.
typedef uint8_t tkl_state_id;

extern const struct tkl_stat tkl_stat_invalid_state;
extern const struct tkl_stat tkl_stat_invalid_cpu;

// `system` is "linux" or "windows", for `metadata`. NULL when memory runs out.
struct tkl_scheduler *tkl_scheduler_create(struct tkl_builder *builder, const char *system);
// Writes the last rows, and frees the scheduler. Call it before the builder finishes.
void tkl_scheduler_finish(struct tkl_scheduler *scheduler);
// Hands the builder all but the last two rows of each CPU and thread, for its next checkpoint.
void tkl_scheduler_flush(struct tkl_scheduler *scheduler);

// The state of this name, made on first use; 0 once there are 255. This is slow: keep the result.
// A waking changes nothing for a thread in a state that `is_awake`.
tkl_state_id tkl_scheduler_state(struct tkl_scheduler *scheduler, struct tkl_str name,
                                 bool is_awake);

struct tkl_switch {
    int64_t ts;
    uint32_t cpu;
    int64_t from_utid;  // TKL_NONE: whichever thread the CPU last switched to
    int64_t to_utid;    // TKL_NONE: not known, as when only some processes are recorded
    int32_t priority;   // of the incoming thread
    tkl_state_id state; // of the outgoing thread
};

void tkl_scheduler_switch(struct tkl_scheduler *scheduler, const struct tkl_switch *event);

// What a CPU was running when an event happened. An interrupt runs on top of whichever thread it
// finds there, which is then no cause of the event.
enum tkl_cpu_context {
    TKL_CONTEXT_UNKNOWN,
    TKL_CONTEXT_THREAD,
    TKL_CONTEXT_INTERRUPT,
};

// Makes a blocked thread runnable. The waker may be TKL_NONE.
void tkl_scheduler_wake(struct tkl_scheduler *scheduler, int64_t ts, int64_t utid,
                        int64_t waker_utid, enum tkl_cpu_context context);

// Says why a thread is blocked, or was until its latest waking. `function` may be 0.
void tkl_scheduler_explain(struct tkl_scheduler *scheduler, int64_t utid, bool io_wait,
                           tkl_name_id function);

// Events of this CPU were lost since its last one, so what it runs is no longer known.
void tkl_scheduler_lose(struct tkl_scheduler *scheduler, uint32_t cpu);

// The thread that is on this CPU now, or TKL_NONE if that is not known.
int64_t tkl_scheduler_running(const struct tkl_scheduler *scheduler, uint32_t cpu);
