// A thread that empties the kernel's rings into one queue, in order of time. The rings are small,
// and cannot wait for the recorder's loop. Once the queue is full the kernel drops, and counts.
#pragma once

#include "base/buffer.h"
#include "base/heap.h"
#include "os/thread.h"
#include "record/linux/perf/events.h"

struct tkl_perf_drain {
    const struct tkl_perf_session *session;
    struct tkl_os_thread thread;
    bool is_running;
    int stop_descriptor;

    // The thread's own.
    struct pollfd *waits;
    struct tkl_perf_place *places; // by ring
    struct tkl_heap earliest;

    struct tkl_mutex mutex; // for these two
    struct tkl_buffer filling;
    int64_t filled_ts;

    // The reader's own.
    struct tkl_buffer taken;
    size_t used_bytes;
    int64_t taken_ts;
    int64_t settled_ts; // all records before this have been read
};

// Call tkl_perf_drain_deinit whatever this returns.
bool tkl_perf_drain_start(struct tkl_perf_drain *drain, const struct tkl_perf_session *session);
// Queues all that is left in the rings.
void tkl_perf_drain_stop(struct tkl_perf_drain *drain);
void tkl_perf_drain_deinit(struct tkl_perf_drain *drain);

// The first record of the queue, if there is one. It stays there until it is popped. A sample has
// only as much of its stack as the kernel could copy.
bool tkl_perf_drain_peek(struct tkl_perf_drain *drain, struct tkl_perf_record *record,
                         enum tkl_perf_ring_kind *kind);
void tkl_perf_drain_pop(struct tkl_perf_drain *drain, const struct tkl_perf_record *record);
