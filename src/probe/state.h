// What lies behind process.h. Every copy of the probe in a process has the same, so a change here
// or in a writer needs a new TKL_PROBE_MEETING_PLACE.
#pragma once

#include "probe/choice.h"
#include "probe/file.h"

// Zeroed by a fork: the child has none of these threads, and joins the recording anew.
struct tkl_process_threads {
    struct tkl_system_lock lock;
    _Atomic int32_t pid; // 0 until the process has joined
    _Atomic(struct tkl_writer *) writers;
    _Atomic unsigned visitors; // threads that are looking at the rings of others
    unsigned ring_count;
    uint32_t id_key;
    _Atomic uint64_t given_up_at; // a session and its heartbeat
    struct tkl_ring_file *file;
};

struct tkl_probe_mapping {
    _Atomic(void *) memory;
    size_t size_bytes;
};

// Kept by a fork, because the ids in the program's sites are. What is not atomic needs the lock.
struct tkl_process_state {
    atomic_uint copies; // of the probe, that are loaded
    struct tkl_process_threads *threads;
    _Atomic(struct tkl_wire_process *) region; // the parent's, until a child has joined
    _Atomic size_t region_bytes;
    size_t used_bytes;
    // The region's, and the one before, in which a thread may yet count a loss.
    struct tkl_probe_mapping mappings[2];

    const struct tkl_wire_control *control; // or NULL
    _Atomic int considered;                 // its signal, when we last looked at its offers
    struct tkl_probe_choice choice;
    _Atomic uint32_t session;      // odd while there is a recording
    _Atomic uint32_t lost_session; // whose recorder has gone
    atomic_bool to_file, invited, system_clock;
    struct tkl_ring_wish wish;
};

extern struct tkl_process_state *tkl_process;

// Whether there is a region to write in, which the child of a fork makes now. It needs the lock.
bool tkl_process_has_joined(void);
