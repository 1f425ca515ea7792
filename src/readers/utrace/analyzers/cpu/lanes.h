// Spreads the decoding of CPU scopes over the cores. The reading thread gathers what each traced
// thread sends into chunks, and a strand of the pool works through that lane's chunks in order.
//
// A worker that meets an unknown timer parks its lane. Every few megabytes the reading thread waits
// for all, and finishes the parked lanes itself: so no id depends on the workers' timing.
#pragma once

#include "os/pool.h"
#include "readers/utrace/analyzers/cpu/batch.h"
#include "readers/utrace/analyzers/import.h"

// Added to a thread, for a second track of it: that of scopes whose times are only estimates.
#define TKL_UTRACE_ESTIMATED (UINT64_C(1) << 32)

struct tkl_utrace_lane;

// A zeroed one, given an import and its builder in `timers`, is empty.
struct tkl_utrace_lanes {
    struct tkl_utrace_import *import;
    struct tkl_utrace_timers timers;
    struct tkl_pool *pool;
    TKL_ARRAY(struct tkl_utrace_lane *) all;
    struct tkl_map places; // thread -> index + 1
    size_t chunk_bytes;    // less with many lanes
    size_t unsettled_bytes;
};

// Writes all that is left, and frees the lanes.
void tkl_utrace_lanes_finish(struct tkl_utrace_lanes *lanes);

// These are false once the builder has failed. Cycles are absolute.

bool tkl_utrace_lanes_add_batch(struct tkl_utrace_lanes *lanes, uint64_t thread,
                                enum tkl_utrace_batch_form form, struct tkl_str records,
                                int64_t offset);
// `name` is TKL_ZONE_END for a leave.
bool tkl_utrace_lanes_add_scoped(struct tkl_utrace_lanes *lanes, uint64_t thread, uint64_t cycle,
                                 tkl_name_id name, struct tkl_str args);
// Closes what is open, at the latest record if `cycle` is 0, and ignores what follows.
bool tkl_utrace_lanes_end_thread(struct tkl_utrace_lanes *lanes, uint64_t thread, uint64_t cycle);
// Records were lost here, so the scopes that are open cannot be paired with their ends. With a
// `cause`, the place is marked as a loss.
void tkl_utrace_lanes_add_gap(struct tkl_utrace_lanes *lanes, uint64_t thread,
                              const struct tkl_utrace_warning *cause);
