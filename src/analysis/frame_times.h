// The frames of one series: how long they took, and which were hitches.
#pragma once

#include "analysis/ranking.h"
#include "base/array.h"
#include "model/filter.h"

struct tkl_frame_options {
    const char *series; // NULL picks `game`, else the series with most frames
    int64_t budget_ns;  // 0 picks twice the median
};

struct tkl_frame_series {
    tkl_name_id name;
    size_t count;
};

// Of the finished frames that the filter touches. With none, all but `all_series` is zero.
struct tkl_frame_times {
    tkl_name_id series;
    TKL_ARRAY(struct tkl_frame_series) all_series;
    TKL_ARRAY(struct tkl_frame) frames; // in order of time
    struct tkl_ranking longest;         // the same frames by index, longest first
    int64_t total_ns;
    size_t process_count;
    double
        per_second; // over each process's time from its first frame's start to its last one's end
    int64_t budget_ns;
    size_t hitch_count;    // frames longer than the budget: the first so many of `longest`
    int64_t hitch_cost_ns; // their time beyond the budget
    // The frame in which the trace stops, which is in none of the above; of several, the longest.
    // Its `dur` is what it had lasted by then.
    bool has_unfinished;
    struct tkl_frame unfinished;
};

// Fails if the series asked for is not there. Call tkl_frame_times_deinit whatever this returns.
bool tkl_frame_times_init(struct tkl_frame_times *times, struct tkl_trace *trace,
                          const struct tkl_filter *filter, const struct tkl_frame_options *options,
                          struct tkl_error *err);
void tkl_frame_times_deinit(struct tkl_frame_times *times);

// Allocates nothing, so it may be given a copy that borrows the frames.
void tkl_frame_times_set_budget(struct tkl_frame_times *times, int64_t budget_ns);

// The series that would be picked; left alone if there is none. False when memory runs out.
bool tkl_default_series(struct tkl_str *series, struct tkl_trace *trace,
                        const struct tkl_filter *filter);

// These need at least one frame.

// By nearest rank: 0 is the shortest and 100 the longest.
int64_t tkl_frame_times_percentile(const struct tkl_frame_times *times, unsigned percent);

static inline const struct tkl_frame *tkl_frame_times_worst(const struct tkl_frame_times *times,
                                                            size_t rank)
{
    return &times->frames.items[times->longest.items[rank].id];
}

// The unfinished frame, if it was already a hitch or the longest; else NULL. It may be a hang, or
// only the program's shutdown: a trace does not tell which.
static inline const struct tkl_frame *tkl_frame_times_overdue(const struct tkl_frame_times *times)
{
    int64_t usual_ns =
        TKL_MIN(times->budget_ns, times->has_unfinished ? times->longest.items[0].measure : 0);
    return times->has_unfinished && times->unfinished.dur > usual_ns ? &times->unfinished : NULL;
}

#define TKL_MAX_FRAME_BINS 16

struct tkl_frame_bin {
    int64_t from_ns, to_ns; // up to but not including
    size_t count;
};

// Bins with round edges that widen as they go, so that the usual frames and the hitches both show.
size_t tkl_frame_times_histogram(const struct tkl_frame_times *times,
                                 struct tkl_frame_bin bins[TKL_MAX_FRAME_BINS]);
