#include "export/perfetto/flows.h"

#include "model/builder.h"
#include "model/slices.h"

#define KEPT_BLOCKS 128

enum {
    EVENT_FLOW = 47,
    EVENT_TERMINATING_FLOW = 48,
};

// Flows come in order of time, so they keep returning to the same few blocks.
struct finder {
    struct tkl_trace *trace;
    struct tkl_map place_of; // index + 1, by track and block
    size_t loads;
    struct kept_block {
        uint64_t track_id, index;
        struct tkl_slices slices;
    } kept[KEPT_BLOCKS];
};

struct zone {
    int64_t id, ts, dur;
};

static bool find_zone(struct finder *finder, int64_t track_id, int64_t ordinal, struct zone *zone)
{
    size_t index;
    const struct tkl_stream *stream = tkl_zone_find_block(finder->trace, track_id, ordinal, &index);
    if (!stream)
        return false;
    size_t number = tkl_map_get(&finder->place_of, (uint64_t)track_id, index);
    struct kept_block *block = &finder->kept[number ? number - 1 : finder->loads % KEPT_BLOCKS];
    if (!number) {
        if (finder->loads++ >= KEPT_BLOCKS)
            tkl_map_set(&finder->place_of, block->track_id, block->index, 0);
        block->track_id = (uint64_t)track_id;
        block->index = index;
        tkl_slices_load(&block->slices, finder->trace, stream, index);
        // If this fails, the block is only loaded again.
        tkl_map_set(&finder->place_of, block->track_id, index, (size_t)(block - finder->kept) + 1);
    }
    const struct tkl_slices *slices = &block->slices;
    size_t row = tkl_slices_row(slices, ordinal);
    if (!row)
        return false;
    *zone = (struct zone){stream->first_id + ordinal, slices->ts[row], tkl_slices_dur(slices, row)};
    return true;
}

// Zones are written in order of id.
static bool follows(int64_t ts, int64_t id, const struct zone *tail)
{
    return ts > tail->ts || (ts == tail->ts && id > tail->id);
}

static void mark(struct tkl_builder *marks, int64_t owner, int64_t ordinal, uint32_t field,
                 uint64_t flow_id)
{
    uint8_t bytes[TKL_VARINT_MAX + sizeof flow_id];
    uint8_t *value = tkl_store_varint(bytes, TKL_PB_TAG(field, TKL_PB_FIXED64));
    tkl_store(value, flow_id, sizeof flow_id);
    struct tkl_str text = {(const char *)bytes, (size_t)(value - bytes) + sizeof flow_id};
    tkl_builder_append(marks, TKL_KIND_ZONE_ARGS, owner, &(struct tkl_zone_args){ordinal}, text);
}

static bool mark_flow(struct finder *finder, struct tkl_builder *marks, const struct tkl_flow *flow,
                      uint64_t id)
{
    struct zone tail, head;
    if (!find_zone(finder, flow->out_track, flow->out_ordinal, &tail) ||
        !find_zone(finder, flow->in_track, flow->in_ordinal, &head))
        return false;
    bool at_end = !follows(head.ts, head.id, &tail);
    if (at_end && (head.dur < 0 || !follows(head.ts + head.dur, head.id + 1, &tail)))
        return false;
    mark(marks, tkl_pf_marks_owner(flow->out_track, false), flow->out_ordinal, EVENT_FLOW, id);
    mark(marks, tkl_pf_marks_owner(flow->in_track, at_end), flow->in_ordinal,
         EVENT_TERMINATING_FLOW, id);
    return true;
}

bool tkl_pf_mark_flows(struct tkl_pf_plan *plan, struct tkl_pf_piece *piece, struct tkl_error *err)
{
    if (!tkl_trace_row_count(plan->trace, TKL_KIND_FLOW))
        return true;
    struct tkl_builder_options options = {.memory_bytes = tkl_trace_memory_budget(plan->trace)};
    struct tkl_builder *marks = tkl_builder_create(&options, err);
    if (!marks)
        return false;
    struct finder finder = {plan->trace};
    struct tkl_row_scan scan = {plan->trace, TKL_KIND_FLOW, INT64_MIN, INT64_MAX};
    uint64_t id = 0;
    for (const struct tkl_flow *flow; (flow = tkl_row_scan_next(&scan));)
        piece->losses[TKL_PF_LOST_FLOWS] += !mark_flow(&finder, marks, flow, ++id);
    for (size_t i = 0; i < KEPT_BLOCKS; i++)
        tkl_slices_deinit(&finder.kept[i].slices);
    tkl_map_deinit(&finder.place_of);
    plan->flow_marks = tkl_builder_into_trace(marks, true, err);
    return plan->flow_marks != NULL;
}
