// Empties an instance's buffers into a builder, in order of time and without blocking. Each CPU
// has one page in memory.
#pragma once

#include "base/heap.h"
#include "readers/tracedat/file.h"
#include "record/linux/tracefs/instance.h"
#include "record/linux/tracefs/tasks.h"

// It points into itself, so it must not move. Choose what `tasks` follows.
struct tkl_drain {
    struct tkl_instance *instance;
    struct tkl_tracedat layout; // of pages and events; it has no file
    struct tkl_tracepoints points;
    struct tkl_tasks tasks;
    TKL_ARRAY(uint8_t) roles; // by the id of a format
    TKL_ARRAY(struct tkl_cpu_pipe) pipes;
    struct tkl_heap order;
    int64_t ts, lost;
};

// Finish it whatever this returns.
bool tkl_drain_init(struct tkl_drain *drain, struct tkl_instance *instance,
                    struct tkl_builder *builder, struct tkl_error *err);
void tkl_drain_until(struct tkl_drain *drain, int64_t ts);
// Stops the instance, and adds the rest.
void tkl_drain_finish(struct tkl_drain *drain);
