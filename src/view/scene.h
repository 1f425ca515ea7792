// A trace, with what the page's questions about it share. A recording that grows is a series of
// scenes, each of which lasts until its last question is answered.
#pragma once

#include "analysis/frame_times.h"
#include "model/outlines.h"

#define TKL_MOST_SERIES 16

struct tkl_scene {
    struct tkl_trace *trace;
    struct tkl_filter filter;
    bool is_live;
    int64_t generation;
    struct tkl_frame_times frames;
    struct tkl_outlines *outlines;

    int64_t budget_ns; // as it was asked for
    struct tkl_mutex series_mutex;
    struct tkl_frame_times series[TKL_MOST_SERIES]; // those that have been looked at
    struct tkl_mutex stats_mutex;                   // see tkl_trace_table
    atomic_uint holders;
    struct tkl_store outline_store; // unless the outlines are borrowed
    bool owns_outlines;
};

// Takes over the trace, even on failure. What the filter points to must outlive the scene, and so
// must `outlines`, if they are not NULL.
struct tkl_scene *tkl_scene_create(struct tkl_trace *trace, const struct tkl_filter *filter,
                                   const struct tkl_frame_options *options,
                                   struct tkl_outlines *outlines, bool is_live,
                                   struct tkl_error *err);

// The frames of one of `frames.all_series`; for any other index, `frames`. NULL on failure.
const struct tkl_frame_times *tkl_scene_series(struct tkl_scene *scene, int64_t index,
                                               struct tkl_error *err);

// Both pass over NULL. Whoever creates a scene holds it.
struct tkl_scene *tkl_scene_hold(struct tkl_scene *scene);
void tkl_scene_release(struct tkl_scene *scene);

#define TKL_OUTLINE_MEMORY_BYTES ((size_t)64 << 20) // past which they go to a scratch file
