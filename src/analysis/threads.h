// What each thread did.
#pragma once

#include "analysis/profile.h"
#include "analysis/scheduling.h"

struct tkl_thread_time {
    int64_t utid;
    int64_t zone_count;
    int64_t busy_ns; // inside finished zones of its own, on the busiest of its tracks
    struct tkl_activity_times activity;
};

struct tkl_thread_times {
    struct tkl_thread_time
        *items; // the selected threads, by time running and then in zones; the owner frees it
    size_t count, capacity;
    size_t process_count; // that those belong to
};

// `profile` and `scheduling` were made with the same filter.
bool tkl_thread_times_init(struct tkl_thread_times *times, struct tkl_trace *trace,
                           const struct tkl_filter *filter, const struct tkl_profile *profile,
                           const struct tkl_scheduling *scheduling, struct tkl_error *err);

// The frame's thread, else its process's main thread, else TKL_NONE.
int64_t tkl_frame_thread(struct tkl_trace *trace, const struct tkl_frame *frame);
