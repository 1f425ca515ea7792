// Reads one ring (see probe/wire.h) into the trace. It trusts nothing that it finds there.
#pragma once

#include "base/buffer.h"
#include "readers/ring/clock_map.h"
#include "readers/ring/process_reader.h"

struct tkl_ring_reader {
    struct tkl_process_reader *process;
    struct tkl_region region; // the caller's
    uint32_t mask;
    uint32_t head, tail;
    uint64_t epoch_ticks;
    struct tkl_clock_line line;
    struct tkl_buffer text; // for the next record that takes any
    bool has_text;
    bool after_gap;                      // in which a spelt site may have been lost
    struct tkl_site spelt;               // for the next record, whose site is not in the table
    int64_t counts[TKL_WIRE_KIND_COUNT]; // of records, not yet in the trace

    // The thread that has the ring.
    int64_t tid;
    struct tkl_marked_thread thread; // has no zones if there is none
    int64_t last_time;               // in units of the clock map
    bool in_gap;                     // which began at `gap_time`, and has no known end yet
    int64_t gap_time;
    bool named; // by the program, which the system's name then does not replace
    bool exited;
};

// As in `event_type`, or NULL for a kind that only serves another.
const char *tkl_ring_record_name(enum tkl_wire_kind kind);
bool tkl_ring_record_takes_site(enum tkl_wire_kind kind);

// False if the region is not the size of a ring.
bool tkl_ring_reader_init(struct tkl_ring_reader *ring, struct tkl_process_reader *process,
                          struct tkl_region region);
// Ends the thread at `ts`, unless it has exited.
void tkl_ring_reader_deinit(struct tkl_ring_reader *ring, int64_t ts);

// Notes how far the thread has written, and returns how full the ring is, from 0 to 1.
double tkl_ring_reader_look(struct tkl_ring_reader *ring);
// Reads that far. `clock` maps the process's ticks, and must have been read since the look.
void tkl_ring_reader_read(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock);

// Gives the thread the system's name for it.
void tkl_ring_reader_name_thread(struct tkl_ring_reader *ring, struct tkl_str name);
// Brings `event_type` up to date. False if there was nothing to add.
bool tkl_ring_reader_count_records(struct tkl_ring_reader *ring);
