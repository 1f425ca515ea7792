// A ring file's clock, made from the readings in all of its chunks, so that threads keep their
// order. Where the machine slept the counter jumps or starts again, and a new era begins.
#pragma once

#include "readers/ring/clock_map.h"
#include "readers/ring/snapshot.h"

struct tkl_ring_era {
    uint64_t start_ns;
    size_t first, count; // of the readings
};

struct tkl_file_clock {
    TKL_ARRAY(struct tkl_tick_reading) readings;
    TKL_ARRAY(struct tkl_ring_era) eras; // at least one
    struct tkl_clock_map map;            // of the era that was last entered
};

// False if memory ran out. Deinit it even then.
bool tkl_file_clock_init(struct tkl_file_clock *clock, const struct tkl_ring_snapshot *snapshot);
void tkl_file_clock_deinit(struct tkl_file_clock *clock);

// Readies the map for the records that follow this reading.
void tkl_file_clock_enter(struct tkl_file_clock *clock, struct tkl_wire_reading reading);
