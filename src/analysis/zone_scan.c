#include "analysis/zone_scan.h"

#include <stdlib.h>

#include "analysis/selection.h"
#include "base/array.h"
#include "model/stacks.h"
#include "os/pool.h"

struct scan {
    struct tkl_trace *trace;
    const struct tkl_filter *filter;
    tkl_zone_visitor *visitor;
    void *context;
    bool whole;
    struct tkl_selection blocks;
    struct tkl_slices slices[TKL_MAX_WORKERS];
};

static int64_t time_within(const struct tkl_slices *slices, size_t row, int64_t from, int64_t to)
{
    int64_t start = TKL_MAX(slices->ts[row], from), end = TKL_MIN(slices->end_ts[row], to);
    return end > start ? end - start : 0;
}

// The blocks of a track divide its time, so their shares of a zone's self time add up.
static void share_self_time(struct tkl_slices *slices, int64_t from, int64_t to)
{
    slices->self_dur[0] = TKL_UNFINISHED;
    for (size_t row = 1; row < slices->count; row++) {
        int64_t time = time_within(slices, row, from, to);
        if (slices->self_dur[row] >= 0)
            slices->self_dur[row] = time;
        if (slices->self_dur[slices->parent[row]] >= 0)
            slices->self_dur[slices->parent[row]] -= time;
    }
}

// Whole zones are taken from wherever they lie. False if none of the track's time is selected.
static bool filter_for(const struct scan *scan, const struct tkl_stream *stream,
                       struct tkl_filter *filter)
{
    *filter = *scan->filter;
    return scan->whole || tkl_filter_narrow_to_track(filter, scan->trace, stream->owner);
}

static bool visit_block(void *context, unsigned worker, size_t number, struct tkl_error *err)
{
    struct scan *scan = context;
    const struct tkl_selected_block *selected = &scan->blocks.items[number];
    struct tkl_filter filter;
    filter_for(scan, selected->stream, &filter);
    struct tkl_slices *slices = &scan->slices[worker];
    if (!tkl_filter_is_wanted(&filter, err))
        return false;
    if (!tkl_slices_load(slices, scan->trace, selected->stream, selected->index))
        return tkl_trace_check(scan->trace, err);
    struct tkl_zone_visit visit = {selected->stream, &filter, slices, slices->own, false, worker};
    if (tkl_filter_limits_time(&filter)) {
        const struct tkl_block *block =
            tkl_stream_block(scan->trace, selected->stream, selected->index);
        if (!scan->whole)
            share_self_time(slices, TKL_MAX(filter.from_ts, block->min_key),
                            TKL_MIN(filter.to_ts, block->max_key));
        visit.first_new = selected->opens_stream ? 1 : slices->own;
        visit.cut = true;
    } else {
        for (size_t row = 1; row < slices->own; row++)
            slices->self_dur[row] = TKL_MIN(slices->self_dur[row], 0);
    }
    return scan->visitor(scan->context, &visit, err);
}

static void fetch_names(struct scan *scan)
{
    TKL_ARRAY(tkl_name_id) names = {0};
    struct tkl_slices *slices = &scan->slices[0];
    bool ok = true;
    for (size_t i = 0; ok && i < scan->blocks.count; i++) {
        const struct tkl_selected_block *block = &scan->blocks.items[i];
        tkl_slices_load(slices, scan->trace, block->stream, block->index);
        for (size_t row = 1; ok && row < slices->count; row++) {
            if (slices->ts[row] < scan->filter->to_ts &&
                slices->end_ts[row] >= scan->filter->from_ts)
                ok = tkl_array_push(&names, slices->name[row]);
        }
    }
    tkl_trace_fetch_names(scan->trace, names.items, names.count);
    free(names.items);
}

static bool run_scan(struct scan scan, struct tkl_error *err)
{
    struct tkl_trace *trace = scan.trace;
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct tkl_filter filter;
        if (filter_for(&scan, &streams[i], &filter) &&
            tkl_filter_has_track(&filter, trace, streams[i].owner) &&
            !tkl_trace_is_samples_track(trace, streams[i].owner))
            ok = tkl_selection_add(&scan.blocks, trace, &streams[i], &filter, err);
    }
    if (ok && tkl_trace_are_few_names(trace, (size_t)scan.blocks.row_count))
        fetch_names(&scan);
    ok = ok && tkl_selection_visit(&scan.blocks, visit_block, &scan, err);
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        tkl_slices_deinit(&scan.slices[i]);
    free(scan.blocks.items);
    return ok && tkl_trace_check(trace, err);
}

bool tkl_scan_zones(struct tkl_trace *trace, const struct tkl_filter *filter,
                    tkl_zone_visitor *visitor, void *context, struct tkl_error *err)
{
    return run_scan((struct scan){trace, filter, visitor, context, .whole = false}, err);
}

bool tkl_scan_whole_zones(struct tkl_trace *trace, const struct tkl_filter *filter,
                          tkl_zone_visitor *visitor, void *context, struct tkl_error *err)
{
    return run_scan((struct scan){trace, filter, visitor, context, .whole = true}, err);
}
