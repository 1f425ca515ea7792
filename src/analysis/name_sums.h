// One worker's running sums for each name. Only the names that it meets take any room or time, so a
// narrow look at a trace with millions of them is still quick. Most of such names are made at run
// time for a single zone, which is kept in less room than sums take.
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

struct tkl_single_zone {
    tkl_name_id name; // plain
    uint32_t self_ns, dur_ns;
};

// Set `trace` and leave the rest zero. Slots count from 1.
struct tkl_name_sums {
    struct tkl_trace *trace;
    int32_t *slot_of; // by name, whether plain or a site; 0 until it is met; ~index for a single
    struct tkl_sums *sums;
    TKL_ARRAY(struct tkl_summed_name) names;
    TKL_ARRAY(struct tkl_single_zone) singles; // stale once their name has a slot again
    struct tkl_arena arena;                    // for the durations
};

void tkl_name_sums_deinit(struct tkl_name_sums *table);

// The sums of a plain name, which may be put in `spare`; NULL if it has not been met.
const struct tkl_sums *tkl_name_sums_find(const struct tkl_name_sums *table, tkl_name_id name,
                                          struct tkl_sums *spare, int64_t *unfinished);
// Walks the plain names from an `*at` of 0. False after the last.
bool tkl_name_sums_next(const struct tkl_name_sums *table, size_t *at, tkl_name_id *name);

// Each is false or 0 when memory runs out.

bool tkl_name_sums_prepare(struct tkl_name_sums *table);
// The slot of a name that has none yet.
int32_t tkl_name_sums_add(struct tkl_name_sums *table, tkl_name_id name);
// Frees those slots from `first` on that hold a single zone, and moves the others. `met` has all
// the names that were given them.
bool tkl_name_sums_pack(struct tkl_name_sums *table, size_t first, const tkl_name_id *met,
                        size_t met_count);
