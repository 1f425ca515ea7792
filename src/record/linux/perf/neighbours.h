// Which other programs are busy, for a user who may not record them: anyone may read their clocks.
#pragma once

#include "base/slots.h"
#include "model/builder.h"

// Set `builder` and leave the rest zero.
struct tkl_neighbours {
    struct tkl_builder *builder;
    struct tkl_slots by_pid; // as of `looked_ts`
    int64_t looked_ts;
};

// Adds to their counters (see model/cpu_use.h), unless it has only just done so.
void tkl_neighbours_look(struct tkl_neighbours *neighbours);
void tkl_neighbours_deinit(struct tkl_neighbours *neighbours);
