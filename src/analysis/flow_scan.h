// Walks a trace's flows in order, with the zones at their ends. Neighbouring flows join zones all
// over the trace, so many are looked up together, in the order of the zones.
#pragma once

#include "base/radix.h"
#include "model/rows.h"
#include "model/slices.h"

struct tkl_flow_end {
    int64_t track_id; // TKL_NONE if the zone cannot be read
    int64_t ts, end_ts;
};

struct tkl_flow_ends {
    struct tkl_flow_end from, to;
};

struct tkl_flow_scan {
    struct tkl_row_scan flows;
    bool failed;                                // memory ran out
    TKL_ARRAY(struct tkl_flow_end) ends;        // two for each flow in hand
    TKL_ARRAY(struct tkl_radix_item) slice_ids; // of those
    size_t next;
    struct tkl_slices slices;
};

static inline struct tkl_flow_scan tkl_flow_scan_of(struct tkl_trace *trace)
{
    return (struct tkl_flow_scan){{trace, TKL_KIND_FLOW, INT64_MIN, INT64_MAX}};
}

void tkl_flow_scan_deinit(struct tkl_flow_scan *scan);

// False at the end, or on failure. Flows that lack either zone are passed over.
bool tkl_flow_scan_next(struct tkl_flow_scan *scan, struct tkl_flow_ends *ends);
