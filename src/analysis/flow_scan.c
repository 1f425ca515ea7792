#include "analysis/flow_scan.h"

#define ENDS_AT_ONCE (1 << 17)

void tkl_flow_scan_deinit(struct tkl_flow_scan *scan)
{
    tkl_rows_deinit(&scan->flows.rows);
    tkl_slices_deinit(&scan->slices);
    free(scan->ends.items);
    free(scan->slice_ids.items);
}

static bool add_end(struct tkl_flow_scan *scan, int64_t track_id, int64_t ordinal)
{
    int64_t id = tkl_trace_slice_id(scan->flows.trace, track_id, ordinal);
    return tkl_array_push(&scan->slice_ids, (struct tkl_radix_item){id, scan->ends.count}) &&
           tkl_array_push(&scan->ends, (struct tkl_flow_end){id == TKL_NONE ? TKL_NONE : track_id});
}

static void find_zones(struct tkl_flow_scan *scan, const struct tkl_radix_item *slice_ids)
{
    struct tkl_trace *trace = scan->flows.trace;
    struct tkl_slices *slices = &scan->slices;
    const struct tkl_stream *stream = NULL;
    size_t loaded = 0;
    for (size_t i = 0; i < scan->ends.count; i++) {
        struct tkl_flow_end *end = &scan->ends.items[slice_ids[i].index];
        const struct tkl_stream *own = tkl_trace_stream(trace, TKL_KIND_ZONES, end->track_id);
        if (!own)
            continue;
        int64_t ordinal = slice_ids[i].key - own->first_id;
        size_t index = tkl_stream_find(trace, own, ordinal);
        if (index < own->block_count && (own != stream || index != loaded))
            tkl_slices_load(slices, trace, stream = own, loaded = index);
        size_t row = slices->own + (size_t)(ordinal - slices->first);
        if (index < own->block_count && row >= slices->own && row < slices->count)
            *end = (struct tkl_flow_end){end->track_id, slices->ts[row], slices->end_ts[row]};
        else
            end->track_id = TKL_NONE;
    }
}

// False if there are no more.
static bool take_flows(struct tkl_flow_scan *scan)
{
    scan->next = scan->ends.count = scan->slice_ids.count = 0;
    for (const struct tkl_flow *flow; !scan->failed && scan->ends.count < ENDS_AT_ONCE &&
                                      (flow = tkl_row_scan_next(&scan->flows));)
        scan->failed = !add_end(scan, flow->out_track, flow->out_ordinal) ||
                       !add_end(scan, flow->in_track, flow->in_ordinal);
    size_t count = scan->ends.count;
    scan->failed |= !tkl_array_reserve(&scan->slice_ids, 2 * count);
    if (scan->failed || !count) {
        scan->ends.count = 0;
        return false;
    }
    find_zones(scan, tkl_radix_sort(scan->slice_ids.items, scan->slice_ids.items + count, count));
    return true;
}

bool tkl_flow_scan_next(struct tkl_flow_scan *scan, struct tkl_flow_ends *ends)
{
    while (scan->next < scan->ends.count || take_flows(scan)) {
        *ends =
            (struct tkl_flow_ends){scan->ends.items[scan->next], scan->ends.items[scan->next + 1]};
        scan->next += 2;
        if (ends->from.track_id != TKL_NONE && ends->to.track_id != TKL_NONE)
            return true;
    }
    return false;
}
