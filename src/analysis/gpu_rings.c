#include "analysis/gpu_rings.h"

#include "base/array.h"
#include "model/slices.h"

static bool measure(struct tkl_ring_load *ring, struct tkl_trace *trace,
                    const struct tkl_filter *filter, struct tkl_error *err)
{
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, ring->track_id);
    struct tkl_slices jobs = {0};
    int64_t next_ordinal = 0; // a job that spans two blocks is in both
    for (size_t i = 0; stream && (i = tkl_stream_seek(trace, stream, i, filter->from_ts,
                                                      filter->to_ts)) < stream->block_count;
         i++) {
        tkl_slices_load(&jobs, trace, stream, i);
        for (size_t row = 1; row < jobs.count; row++) {
            int64_t ordinal = tkl_slices_ordinal(&jobs, row);
            if (ordinal < next_ordinal || tkl_slices_dur(&jobs, row) == TKL_UNFINISHED ||
                !tkl_filter_has_time(filter, jobs.ts[row], jobs.end_ts[row]))
                continue;
            next_ordinal = ordinal + 1;
            ring->job_count++;
            ring->busy_ns +=
                TKL_MIN(jobs.end_ts[row], filter->to_ts) - TKL_MAX(jobs.ts[row], filter->from_ts);
        }
    }
    tkl_slices_deinit(&jobs);
    return tkl_trace_check(trace, err);
}

bool tkl_measure_rings(struct tkl_ring_loads *rings, struct tkl_trace *trace,
                       const struct tkl_filter *filter, struct tkl_error *err)
{
    size_t count;
    const struct tkl_track *tracks = tkl_trace_table(trace, TKL_KIND_TRACK, &count);
    for (size_t id = 0; id < count; id++) {
        if (!tkl_str_is(tkl_name_text(tkl_trace_name(trace, tracks[id].type)), "gpu_ring"))
            continue;
        struct tkl_ring_load ring = {(int64_t)id, (tkl_name_id)tracks[id].name};
        if (!measure(&ring, trace, filter, err))
            return false;
        if (!tkl_array_push(rings, ring))
            return tkl_fail_memory(err);
    }
    return true;
}
