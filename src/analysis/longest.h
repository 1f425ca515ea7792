// The single zones with the most self time: what stands out in a trace that has no frames.
#pragma once

#include "base/buffer.h"
#include "model/filter.h"

#define TKL_LONGEST_ZONES 5

struct tkl_long_zone {
    int64_t ts, dur, self_dur;
    int64_t track_id, ordinal;
    tkl_name_id name;
};

struct tkl_longest_zones {
    struct tkl_long_zone zones[TKL_LONGEST_ZONES]; // longest first
    size_t count;
};

// Of the finished zones that the filter touches.
bool tkl_find_longest_zones(struct tkl_longest_zones *longest, struct tkl_trace *trace,
                            const struct tkl_filter *filter, struct tkl_error *err);

// Appends the zone's first argument that is text, which tends to say what it was working on.
void tkl_describe_zone(struct tkl_buffer *text, struct tkl_trace *trace, int64_t track_id,
                       int64_t ordinal);
