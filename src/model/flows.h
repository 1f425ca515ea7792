// Arrows between zones. A source marks zones with a flow's id, in any order; when the builder
// finishes, the marks of each id are joined in order of time.
#pragma once

#include "model/builder.h"

extern const struct tkl_stat tkl_stat_flow_no_start;

// A mark is any mix of these, applied in this order.
enum tkl_flow_role {
    TKL_FLOW_ARRIVES = 1, // an arrow comes here from the zone that the flow last left, if any
    TKL_FLOW_LEAVES = 2,
    TKL_FLOW_ENDS = 4,    // the id is free to be used again
    TKL_FLOW_GOES_ON = 8, // leaves, but only if an arrow came here
};

struct tkl_flow_mark {
    uint64_t id;
    uint64_t roles;
    uint64_t sequence; // orders marks of the same time; any count that rises through the source
};

// Marks a zone, known by its track and tkl_zones_ordinal. Any thread.
void tkl_builder_mark_flow(struct tkl_builder *builder, int64_t ts, struct tkl_flow_mark mark,
                           int64_t track_id, int64_t ordinal);
