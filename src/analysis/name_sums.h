// One worker's running sums for each name. Only the names that it meets take any room or time, so a
// narrow look at a trace with millions of them is still quick.
#pragma once

#include "analysis/durations.h"
#include "base/array.h"
#include "model/trace.h"

// What every zone touches, in one cache line.
struct tkl_sums {
    _Alignas(64) int64_t count;
    int64_t self_ns, total_ns, max_ns;
    int64_t covered_until; // the latest end among this block's zones of that name
    int64_t sum_ns, min_ns;
    union tkl_durations durations;
};

struct tkl_summed_name {
    tkl_name_id name; // plain
    int64_t unfinished;
};

// Set `trace` and leave the rest zero. Slots count from 1.
struct tkl_name_sums {
    struct tkl_trace *trace;
    uint32_t *slot_of; // by name, whether plain or a site; 0 until it is met
    struct tkl_sums *sums;
    TKL_ARRAY(struct tkl_summed_name) names;
    struct tkl_arena arena; // for the durations
};

void tkl_name_sums_deinit(struct tkl_name_sums *table);

// Each is false or 0 when memory runs out.

bool tkl_name_sums_prepare(struct tkl_name_sums *table);
// The slot of a name that has none yet.
uint32_t tkl_name_sums_add(struct tkl_name_sums *table, tkl_name_id name);
