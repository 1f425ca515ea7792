// The kernel's side of a recording: events on threads, which write into two rings for each CPU.
// Samples are large and have rings of their own, so that they never crowd out the rest.
#pragma once

#include <linux/perf_event.h>

#include "readers/perf/record.h"

#define TKL_PERF_EVERY_THREAD (-1)
#define TKL_PERF_NEXT_PROGRAM 0 // that this thread starts, from its exec on

enum tkl_perf_ring_kind {
    TKL_PERF_TASK_RING, // switches, lives, names and mappings
    TKL_PERF_SAMPLE_RING,
    TKL_PERF_RING_KINDS,
};

struct tkl_perf_ring {
    enum tkl_perf_ring_kind kind;
    int cpu, descriptor;
    struct perf_event_mmap_page *page;
    size_t mapped_bytes;
};

// Set the first three, and leave the rest zero.
struct tkl_perf_session {
    int64_t rate_hz;
    bool wants_switches, wants_stacks;

    bool samples_kernel, counts_losses; // as far as this kernel allows
    struct tkl_perf_events layout;      // to decode the records with
    TKL_ARRAY(struct tkl_perf_ring) rings;
    TKL_ARRAY(struct tkl_perf_watcher) watchers;
    int64_t lost[TKL_PERF_RING_KINDS]; // by the events that have been closed
};

// These two return 0 or an errno. Close the session either way.
int tkl_perf_session_open(struct tkl_perf_session *session);
// Records a thread, and all that it starts from now on.
int tkl_perf_session_watch(struct tkl_perf_session *session, int64_t tid);

// Closes the events that have no thread left.
void tkl_perf_session_sweep(struct tkl_perf_session *session);
// Closes all events. What they wrote stays in the rings.
void tkl_perf_session_stop(struct tkl_perf_session *session);
void tkl_perf_session_close(struct tkl_perf_session *session);

// What the user can do about such an errno.
const char *tkl_perf_remedy(int error);

// What follows the common fields of a sample: false if it has no registers of a 64-bit program.
// `frame` has its PC even so, or 0.
struct tkl_unwind_frame;
bool tkl_perf_read_frame(const struct tkl_perf_record *sample, struct tkl_unwind_frame *frame);
