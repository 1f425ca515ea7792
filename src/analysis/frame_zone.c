#include "analysis/frame_zone.h"

#include "analysis/zone_scan.h"
#include "base/array.h"
#include "os/thread.h"

struct job {
    struct tkl_trace *trace;
    tkl_name_id name;
    const bool *is_frame; // by name
    struct tkl_mutex mutex;
    TKL_ARRAY(struct tkl_frame) frames;
};

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct job *job = context;
    const struct tkl_slices *slices = visit->slices;
    const struct tkl_track *track = tkl_trace_row(job->trace, TKL_KIND_TRACK, visit->stream->owner);
    struct tkl_frame frame = {.series = job->name,
                              .utid = track ? track->utid : TKL_NONE,
                              .upid =
                                  track ? tkl_trace_track_process(job->trace, track) : TKL_NONE};
    uint32_t frame_depth = UINT32_MAX; // of the finished frame that we are inside
    bool ok = true;
    for (size_t row = 1; ok && row < slices->count; row++) {
        if (slices->depth[row] > frame_depth)
            continue;
        frame_depth = UINT32_MAX;
        if (!job->is_frame[slices->name[row]])
            continue;
        frame.ts = slices->ts[row];
        frame.dur = tkl_slices_dur(slices, row);
        if (frame.dur >= 0)
            frame_depth = slices->depth[row];
        tkl_mutex_lock(&job->mutex);
        ok = row < visit->first_new || tkl_array_push(&job->frames, frame);
        tkl_mutex_unlock(&job->mutex);
    }
    return ok || tkl_fail_memory(err);
}

static int compare_frames(const void *first, const void *second)
{
    const struct tkl_frame *a = first, *b = second;
    return a->ts != b->ts       ? TKL_ORDER(a->ts, b->ts)
           : a->utid != b->utid ? TKL_ORDER(a->utid, b->utid)
                                : TKL_ORDER(a->dur, b->dur);
}

bool tkl_use_zone_as_frame(struct tkl_trace *trace, const struct tkl_filter *filter,
                           const char *name, struct tkl_error *err)
{
    struct tkl_filter always = *filter;
    always.from_ts = INT64_MIN;
    always.to_ts = INT64_MAX;
    size_t name_count = tkl_trace_name_count(trace);
    bool *is_frame = malloc(name_count * sizeof *is_frame);
    struct job job = {trace, tkl_trace_find_name(trace, tkl_str_of(name)), is_frame};
    for (size_t id = 0; is_frame && id < name_count; id++)
        is_frame[id] = tkl_trace_name(trace, (int64_t)id)->plain == job.name;
    bool ok = is_frame ? !job.name || tkl_scan_zones(trace, &always, visit_block, &job, err)
                       : tkl_fail_memory(err);
    if (ok && !job.frames.count)
        ok = tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                      "no zone is named \"%s\"; 'tickline top' lists the names", name);
    tkl_array_sort(&job.frames, compare_frames);
    for (size_t i = 0; i < job.frames.count; i++)
        job.frames.items[i].number = (int64_t)i;
    ok = ok && tkl_trace_replace_frames(trace, job.frames.items, job.frames.count, err);
    free(job.frames.items);
    free(is_frame);
    return ok;
}
