// The history of one CPU or one thread, as the scheduler notes it: a step for each change, a
// quarter the size of the row that it will be. Another core turns full logs into blocks.
#pragma once

#include "model/scheduler.h"
#include "os/pool.h"

enum tkl_step_kind {
    TKL_STEP_STAY,    // of a CPU: `other` is the utid, `value` its priority, `state` how it left
    TKL_STEP_UNKNOWN, // of a CPU: makes no row
    TKL_STEP_RUNNING, // `value` is the CPU
    TKL_STEP_AWAKE,   // `other` is the waker's utid and `value` irq_context, or -1
    TKL_STEP_BLOCKED, // `other` is the function, `value` io_wait or -1
    TKL_STEP_CUT = 8, // added to a kind: the step's end was lost
};

struct tkl_step {
    int64_t ts;
    int32_t other;
    int16_t value;
    tkl_state_id state;
    uint8_t kind;
};

_Static_assert(sizeof(struct tkl_step) == 16, "four steps fill a cache line");

// A zeroed one is empty. Its last two steps can always be changed.
struct tkl_step_log {
    struct tkl_step *steps;
    uint32_t count, capacity;
};

// Set `builder` and `pool` (NULL does all on the caller's thread), and leave the rest zero.
struct tkl_step_store {
    struct tkl_builder *builder;
    struct tkl_pool *pool;
    tkl_name_id state_names[UINT8_MAX + 1];
    struct tkl_strand strand;
    struct tkl_step_batch *batch; // not yet handed over
};

// Grows a full log, or stores most of it. False when memory runs out.
bool tkl_step_log_make_room(struct tkl_step_log *log, struct tkl_step_store *store,
                            enum tkl_kind kind, int64_t owner);
// Stores all but the steps that may yet change.
void tkl_step_log_store(struct tkl_step_log *log, struct tkl_step_store *store, enum tkl_kind kind,
                        int64_t owner);
// Stores all of the log, and empties it.
void tkl_step_log_close(struct tkl_step_log *log, struct tkl_step_store *store, enum tkl_kind kind,
                        int64_t owner);
// Returns once everything stored is in blocks.
void tkl_step_store_flush(struct tkl_step_store *store);
