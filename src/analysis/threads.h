// What each thread did.
#pragma once

#include "analysis/profile.h"

struct tkl_thread_time {
    int64_t utid;
    int64_t zone_count;
    int64_t busy_ns; // inside finished zones, on the busiest of its tracks
};

struct tkl_thread_times {
    struct tkl_thread_time *items; // the selected threads, busiest first; the owner frees it
    size_t count, capacity;
    size_t process_count; // that those belong to
};

// `profile` was made with the same filter.
bool tkl_thread_times_init(struct tkl_thread_times *times, struct tkl_trace *trace,
                           const struct tkl_filter *filter, const struct tkl_profile *profile,
                           struct tkl_error *err);
