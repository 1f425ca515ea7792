// Where the time went, by the zones' names.
#pragma once

#include "base/array.h"
#include "model/filter.h"

// Only finished zones are measured. `self_ns` and `total_ns` stop at the filter's times; the
// figures for single zones are of their whole length.
struct tkl_profile_row {
    tkl_name_id name, place; // see tkl_track_place
    int64_t place_self_ns;   // of all names there
    int64_t count;
    int64_t unfinished;
    int64_t self_ns;
    int64_t total_ns; // a zone inside another of the same name adds nothing
    int64_t mean_ns, min_ns, max_ns;
    int64_t p50_ns, p90_ns, p99_ns; // within 1%
};

struct tkl_track_time {
    int64_t track_id;
    int64_t zone_count;
    int64_t busy_ns; // inside any finished zone
};

enum tkl_profile_order {
    TKL_BY_SELF,
    TKL_BY_TOTAL,
    TKL_BY_COUNT,
    TKL_BY_MEAN,
    TKL_BY_MAX,
};

struct tkl_profile_options {
    enum tkl_profile_order order;
    size_t limit;       // on the rows; 0 for none
    bool percentiles;   // and `mean_ns` and `min_ns`
    bool threads_first; // rows of other places are given only if threads have no time
};

struct tkl_profile {
    TKL_ARRAY(struct tkl_profile_row) rows;  // largest first
    TKL_ARRAY(struct tkl_track_time) tracks; // all that have zones, selected or not
    size_t name_count;                       // before the limit
    int64_t zone_count, unfinished;
};

// Call tkl_profile_deinit whatever this returns.
bool tkl_profile_zones(struct tkl_profile *profile, struct tkl_trace *trace,
                       const struct tkl_filter *filter, const struct tkl_profile_options *options,
                       struct tkl_error *err);
void tkl_profile_deinit(struct tkl_profile *profile);
