// Flows from the signal of a GPU fence to the waits that it releases. A wait may be submitted
// before its signal, and is released by the first value at least its own, so time cannot pair them.
#pragma once

#include "model/sorter.h"

struct tkl_utrace_fence {
    bool is_wait;
    uint32_t queue; // the one that signals
    uint64_t value;
    int64_t ts, track_id, ordinal; // of its zone
};

void tkl_utrace_fences_add(struct tkl_sorter *fences, struct tkl_utrace_fence fence);
// Writes the flows, and empties the sorter.
void tkl_utrace_fences_join(struct tkl_sorter *fences);
