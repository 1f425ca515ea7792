// Draws an arrow to each zone where a flow arrives, from the one that it last left.
#include "model/flows.h"
#include "readers/marks/process.h"

// A flow may arrive in several places, so it is remembered after the first. These limits keep a
// recorder's memory flat when every job has a new id.
#define MOST_ARRIVED 16384
#define MOST_UNDERWAY ((size_t)1 << 20)

enum {
    UNDERWAY,
    ARRIVED,
    ARRIVED_BEFORE
};

static const struct tkl_stat forgotten = {
    "probe_flows_forgotten", TKL_DATA_LOSS,
    "flows given up on, because more than a million had left and not arrived"};

void tkl_marked_arrow(struct tkl_marked_process *process, int64_t ts, struct tkl_zone_place from,
                      struct tkl_zone_place to, uint64_t id)
{
    struct tkl_flow flow = {ts, from.track_id, from.ordinal, to.track_id, to.ordinal, (int64_t)id};
    if (from.ordinal != TKL_NONE && to.ordinal != TKL_NONE)
        tkl_builder_append(process->builder, TKL_KIND_FLOW, 0, &flow, TKL_STR(""));
}

static void remember(struct tkl_marked_process *process, struct tkl_slots *flows, uint64_t id,
                     struct tkl_zone_place zone)
{
    struct tkl_zone_place *source = tkl_marked_get(process, flows, id, 0, sizeof *source);
    if (source)
        *source = zone;
}

static void arrive(struct tkl_marked_process *process, const struct tkl_held_mark *held)
{
    struct tkl_slots *flows = process->flows;
    uint64_t id = held->mark.value;
    const struct tkl_zone_place *found = NULL;
    for (int age = UNDERWAY; !found && age <= ARRIVED_BEFORE; age++)
        found = tkl_slots_find(&flows[age], id, 0);
    if (!found) {
        tkl_builder_count(process->builder, &tkl_stat_flow_no_start, 1);
        return;
    }
    struct tkl_zone_place source = *found;
    tkl_marked_arrow(process, tkl_marked_ts(process, held->mark.time), source, held->zone, id);
    tkl_slots_remove(&flows[UNDERWAY], id, 0);
    if (flows[ARRIVED].index.count == MOST_ARRIVED) {
        tkl_slots_deinit(&flows[ARRIVED_BEFORE]);
        flows[ARRIVED_BEFORE] = flows[ARRIVED];
        flows[ARRIVED] = (struct tkl_slots){0};
    }
    remember(process, &flows[ARRIVED], id, source);
}

void tkl_marked_flows_add(struct tkl_marked_process *process, const struct tkl_held_mark *held)
{
    if (held->mark.kind == TKL_WIRE_FLOW_IN) {
        arrive(process, held);
        return;
    }
    if (process->flows[UNDERWAY].index.count > MOST_UNDERWAY) {
        tkl_builder_count(process->builder, &forgotten,
                          (int64_t)process->flows[UNDERWAY].index.count);
        tkl_marked_flows_finish(process);
    }
    remember(process, &process->flows[UNDERWAY], held->mark.value, held->zone);
}

void tkl_marked_flows_finish(struct tkl_marked_process *process)
{
    for (size_t age = 0; age < TKL_COUNT_OF(process->flows); age++)
        tkl_slots_deinit(&process->flows[age]);
}
