// How long all the finished zones of one name took, and where one length stands among them.
#pragma once

#include "analysis/search.h"

#define TKL_MOST_BINS 64

struct tkl_histogram {
    int64_t count, shorter; // than the length asked about
    int64_t total_ns, min_ns, max_ns;
    int64_t p50_ns, p90_ns, p99_ns; // within 1%
    struct tkl_zone_place longest;

    // Each bin is wider than the last by about the same factor.
    size_t bin_count;
    int64_t edges_ns[TKL_MOST_BINS + 1];
    int64_t counts[TKL_MOST_BINS];
};

bool tkl_histogram_of_zones(struct tkl_histogram *histogram, struct tkl_trace *trace,
                            const struct tkl_filter *filter, tkl_name_id name, int64_t asked_ns,
                            struct tkl_error *err);
