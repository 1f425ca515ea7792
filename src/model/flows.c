#include "model/flows.h"

#include "model/builder_state.h"

const struct tkl_stat tkl_stat_flow_no_start = {
    "flow_no_start", TKL_INFO, "flows that end without having started in the trace"};

struct marked_zone {
    uint64_t id;
    int64_t ordinal;
    uint32_t track_id, roles;
};

void tkl_builder_mark_flow(struct tkl_builder *builder, int64_t ts, struct tkl_flow_mark mark,
                           int64_t track_id, int64_t ordinal)
{
    if (ordinal == TKL_NONE)
        return;
    struct marked_zone zone = {mark.id, ordinal, (uint32_t)track_id, (uint32_t)mark.roles};
    tkl_mutex_lock(&builder->sorting);
    tkl_sorter_add(&builder->flow_marks, (struct tkl_sort_key){ts, mark.sequence},
                   (struct tkl_str){(const char *)&zone, sizeof zone}, TKL_STR(""));
    tkl_mutex_unlock(&builder->sorting);
}

enum part {
    TRACK,
    ORDINAL,
};

static bool set_source(struct tkl_map *sources, uint64_t id, int64_t track_id, int64_t ordinal)
{
    return tkl_map_set(sources, id, TRACK, (uint64_t)track_id + 1) &&
           tkl_map_set(sources, id, ORDINAL, (uint64_t)ordinal + 1);
}

struct joining {
    struct tkl_builder *builder;
    struct tkl_map sources; // the zone that each flow last left
    int64_t ts, unstarted;
    // Ends with no start yet, which may still come at the same `ts`: PyTorch writes them first.
    TKL_ARRAY(struct marked_zone) early_ends;
};

static bool join(struct joining *joining, struct marked_zone zone, bool may_wait)
{
    struct tkl_map *sources = &joining->sources;
    struct tkl_flow flow = {.ts = joining->ts,
                            .out_track = (int64_t)tkl_map_get(sources, zone.id, TRACK) - 1,
                            .out_ordinal = (int64_t)tkl_map_get(sources, zone.id, ORDINAL) - 1,
                            .in_track = zone.track_id,
                            .in_ordinal = zone.ordinal,
                            .trace_id = (int64_t)zone.id};
    if (flow.out_track == TKL_NONE && !(zone.roles & TKL_FLOW_LEAVES)) {
        joining->unstarted += !may_wait;
        return !may_wait || tkl_array_push(&joining->early_ends, zone);
    }
    if ((zone.roles & TKL_FLOW_ARRIVES) && flow.out_track != TKL_NONE)
        tkl_builder_append(joining->builder, TKL_KIND_FLOW, 0, &flow, TKL_STR(""));
    if (zone.roles & TKL_FLOW_ENDS)
        return set_source(sources, zone.id, TKL_NONE, TKL_NONE);
    return !(zone.roles & (TKL_FLOW_LEAVES | TKL_FLOW_GOES_ON)) ||
           set_source(sources, zone.id, zone.track_id, zone.ordinal);
}

static bool join_early_ends(struct joining *joining)
{
    bool ok = true;
    for (size_t i = 0; ok && i < joining->early_ends.count; i++)
        ok = join(joining, joining->early_ends.items[i], false);
    joining->early_ends.count = 0;
    return ok;
}

void tkl_builder_join_flows(struct tkl_builder *builder)
{
    struct joining joining = {builder};
    struct tkl_sort_key key;
    bool ok = true;
    for (struct tkl_str record; ok && tkl_sorter_next(&builder->flow_marks, &key, &record);) {
        struct marked_zone zone;
        memcpy(&zone, record.data, sizeof zone);
        ok = key.key == joining.ts || join_early_ends(&joining);
        joining.ts = key.key;
        ok = ok && join(&joining, zone, true);
    }
    if (tkl_builder_allocated(builder, ok && join_early_ends(&joining)) && joining.unstarted)
        tkl_builder_count(builder, &tkl_stat_flow_no_start, joining.unstarted);
    free(joining.early_ends.items);
    tkl_map_deinit(&joining.sources);
    tkl_sorter_deinit(&builder->flow_marks);
}
