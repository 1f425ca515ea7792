// What the recorder asks of the operating system: the other end of probe/system.h.
#pragma once

#include "readers/ring/process_reader.h"

// Where probes bring their regions.
struct tkl_listener {
#ifdef _WIN32
    void *section, *bell;
    struct tkl_wire_mailbox *mailbox;
    uint64_t taken; // the copy to trust
#else
    int descriptor;
    TKL_ARRAY(int) connections; // accepted, in order, and yet to speak
    int64_t stranger;           // the process of another user's that called last
#endif
    char name[TKL_WIRE_RECORDER_BYTES]; // by which probes reach it
};

struct tkl_arrival {
    int64_t pid;
    enum tkl_wire_subject subject;
    struct tkl_region region; // the receiver's to unmap, unless the subject is a failure
    const char *failure;      // its cause
};

bool tkl_listener_open(struct tkl_listener *listener, struct tkl_error *err);
void tkl_listener_close(struct tkl_listener *listener);

// False when nothing more has arrived. A process arrives before its rings.
bool tkl_listener_next(struct tkl_listener *listener, struct tkl_arrival *arrival);
// Returns early if a probe calls or `other_descriptor` is readable.
void tkl_listener_wait(const struct tkl_listener *listener, int other_descriptor,
                       int64_t timeout_ns);

void tkl_region_unmap(struct tkl_region region);
// Frees what it can of a ring that its program still has mapped.
void tkl_ring_release(struct tkl_region region);
// Wakes the ring's thread if it is waiting for room.
void tkl_ring_wake(struct tkl_wire_ring *ring);

bool tkl_counter_is_invariant(void);

bool tkl_process_is_gone(int64_t pid);
// The system's name for a thread, kept in `name`; empty if there is no such thread.
struct tkl_str tkl_thread_system_name(int64_t pid, int64_t tid,
                                      char name[TKL_WIRE_THREAD_NAME_BYTES]);
