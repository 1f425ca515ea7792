// Where several traces hold one thread's scheduling, each stretch of it comes from one: that which
// schedules the most threads, and so is the nearest to the whole machine's.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/excerpt.h"

// The stretches that each trace knows of. Set `builder`, which failures go to, and leave the rest
// zero.
struct tkl_claims {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_claim) all;
    struct tkl_map latest; // by thread, or for the idle one by CPU: an index plus 1
    bool are_contested;
};

void tkl_claims_deinit(struct tkl_claims *claims);

// One trace.
struct tkl_claimant {
    struct tkl_placement placement;
    struct tkl_claims *claims;
    size_t thread_count; // that it schedules
    int64_t left_out;    // rows
};

// Sets the placement's `add_scheduling`, having read the rest of it. Add every trace before copying
// any, from one array, whose order breaks ties.
void tkl_claims_add(struct tkl_claims *claims, struct tkl_claimant *claimant,
                    struct tkl_trace *trace);

extern const struct tkl_stat tkl_stat_scheduled_twice;
