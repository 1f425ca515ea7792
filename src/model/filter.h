// The part of a trace that a report looks at.
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "model/trace.h"

struct tkl_filter {
    int64_t from_ts, to_ts; // from the first up to, but not including, the second
    const bool *threads;    // by utid; NULL selects all
    const bool *processes;  // by upid; NULL selects all
    size_t thread_count, process_count;
    bool by_thread;    // threads were named, so what belongs to none is left out
    int64_t only_utid; // the thread, if `by_thread` is set and `threads` is not
    bool by_place;
    tkl_name_id place;  // see tkl_track_place
    const bool *tracks; // by id, for every track; if set, owners do not select zones
    const bool *cpus;   // the samples on these are selected too
    size_t cpu_count;
    const atomic_bool *abandoned; // if set and true, a scan fails soon: its result is not wanted
};

#define TKL_FILTER_ALL ((struct tkl_filter){.from_ts = INT64_MIN, .to_ts = INT64_MAX})

// All of a trace. For an excerpt that is its range, and not what reaches out of that.
struct tkl_filter tkl_filter_of_trace(struct tkl_trace *trace);

static inline bool tkl_track_has_range(const struct tkl_track *track)
{
    return track->from_ts != TKL_NONE || track->to_ts != TKL_NONE;
}

// For a track that was merged from an excerpt: narrows the filter's times to that one's,
// outside which the track's zones lack their children. False if no time is left.
bool tkl_filter_narrow_to_track(struct tkl_filter *filter, struct tkl_trace *trace,
                                int64_t track_id);

// Whether the filter leaves out any of that time.
bool tkl_filter_narrows_time(const struct tkl_filter *filter, struct tkl_trace *trace);

// One thread, or every thread for TKL_NONE, between two times.
static inline struct tkl_filter tkl_filter_of_thread(int64_t utid, int64_t from_ts, int64_t to_ts)
{
    return (struct tkl_filter){from_ts, to_ts, .by_thread = utid != TKL_NONE, .only_utid = utid};
}

// Narrows the filter to the threads and processes that match, by id, by name, or by a pattern with
// `*` and `?`. Either may be NULL. It is an error if one matches nothing.
bool tkl_filter_select(struct tkl_filter *filter, struct tkl_trace *trace, const char *thread,
                       const char *process, struct tkl_arena *arena, struct tkl_error *err);

// 0 for a thread's own zones; else the track's type, such as "gpu". Zones in different places are
// different things even if they share a name, and they overlap in time, so reports keep them apart.
tkl_name_id tkl_track_place(struct tkl_trace *trace, int64_t track_id);

// Whether it selects what belongs to this thread or, if that is TKL_NONE, to this process.
bool tkl_filter_has_owner(const struct tkl_filter *filter, int64_t utid, int64_t upid);
bool tkl_filter_has_track(const struct tkl_filter *filter, struct tkl_trace *trace,
                          int64_t track_id);

static inline bool tkl_filter_is_wanted(const struct tkl_filter *filter, struct tkl_error *err)
{
    return !filter->abandoned || !*filter->abandoned ||
           tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "cancelled");
}

static inline bool tkl_filter_limits_time(const struct tkl_filter *filter)
{
    return filter->from_ts > INT64_MIN || filter->to_ts < INT64_MAX;
}

// Whether anything from `ts` to `end_ts` is selected. For a moment, pass the same time twice.
static inline bool tkl_filter_has_time(const struct tkl_filter *filter, int64_t ts, int64_t end_ts)
{
    return (ts < filter->to_ts) & ((end_ts > filter->from_ts) | (ts >= filter->from_ts));
}
