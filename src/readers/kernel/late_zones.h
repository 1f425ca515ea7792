// Mends the starts of zones that are written as they end, children first, each with its depth. A
// start is late by the delay of the write, and text rounds it to a microsecond.
#pragma once

#include <stdint.h>

#include "base/array.h"

// One thread's. Zeroed, it is ready; free `runs.items`.
struct tkl_late_zones {
    // Runs of finished siblings whose parents are still to come, the deepest last.
    TKL_ARRAY(struct tkl_siblings) runs;
};

struct tkl_siblings {
    size_t depth;
    int64_t ts, end_ts;
};

// Moves the zone's times as little as will put it after its elder siblings and around its children.
// No two edges are left at the same time. False if memory ran out.
bool tkl_late_zones_place(struct tkl_late_zones *zones, struct tkl_siblings *zone);
