// Work spread over the cores. The calling thread is always one of the workers, so everything here
// also works, in order, where no thread can be started.
#pragma once

#include <stddef.h>

#include "base/error.h"

#define TKL_MAX_WORKERS 16

// From 1 to TKL_MAX_WORKERS.
unsigned tkl_worker_count(void);

// Calls `run` once for each index below `count`, and stops early at the first failure. `worker` is
// below tkl_worker_count() and is never shared by two calls at once, so it can index scratch space.
typedef bool tkl_parallel_fn(void *context, unsigned worker, size_t index, struct tkl_error *err);
bool tkl_parallel_for(size_t count, tkl_parallel_fn *run, void *context, struct tkl_error *err);

// A task is embedded in its owner's struct, which `run` may free.
struct tkl_task {
    void (*run)(struct tkl_task *task);
    struct tkl_task *next;
};

// Tasks of one strand run one at a time, in the order given. A zeroed strand is empty.
struct tkl_strand {
    struct tkl_task *first, *last;
    struct tkl_strand *next_ready;
    bool scheduled;
};

// A pool takes tasks from one producing thread. NULL when memory runs out.
struct tkl_pool *tkl_pool_create(void);
// Finishes the tasks first.
void tkl_pool_destroy(struct tkl_pool *pool);

// Once a few tasks per worker are waiting, the caller runs some itself, which bounds their memory.
void tkl_pool_submit(struct tkl_pool *pool, struct tkl_strand *strand, struct tkl_task *task);
// Runs tasks until this strand has none, or with NULL until the pool has none.
void tkl_pool_wait(struct tkl_pool *pool, const struct tkl_strand *strand);
