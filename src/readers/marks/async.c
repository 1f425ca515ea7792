// Writes async work as it happens. A piece of work has a lane, which is a track, only while it is
// open, so a million of them share as many tracks as were ever busy at once.
#include "model/zones.h"
#include "readers/marks/process.h"

struct lane {
    struct tkl_zone_stack stack;
    int64_t time;
};

struct idle_lanes {
    TKL_ARRAY(struct lane) lanes;
};

static struct lane *take_lane(struct tkl_marked_process *process, const struct tkl_mark *mark)
{
    struct lane lane = {.time = mark->time};
    struct idle_lanes *idle = tkl_slots_find(&process->idle_lanes, mark->name, 0);
    if (idle && idle->lanes.count)
        lane = idle->lanes.items[--idle->lanes.count];
    else if (!tkl_zone_stack_create(&lane.stack, process, "async", mark->name))
        return NULL;
    struct lane *busy =
        tkl_marked_get(process, &process->async_work, mark->name, mark->value, sizeof *busy);
    if (busy)
        *busy = lane;
    return busy;
}

static void give_back(struct tkl_marked_process *process, const struct tkl_mark *mark,
                      struct lane lane)
{
    tkl_slots_remove(&process->async_work, mark->name, mark->value);
    struct idle_lanes *idle =
        tkl_marked_get(process, &process->idle_lanes, mark->name, 0, sizeof *idle);
    if (idle)
        tkl_builder_allocated(process->builder, tkl_array_push(&idle->lanes, lane));
}

void tkl_marked_async_add(struct tkl_marked_process *process, const struct tkl_mark *mark)
{
    bool begins = mark->kind == TKL_WIRE_ASYNC_BEGIN;
    struct lane *lane = tkl_slots_find(&process->async_work, mark->name, mark->value);
    if (!lane && begins)
        lane = take_lane(process, mark);
    else if (!lane)
        tkl_builder_count(process->builder, &tkl_stat_unmatched_ends, 1);
    if (!lane)
        return;
    lane->time = TKL_MAX(lane->time, mark->time);
    tkl_zones_begin(lane->stack.zones, lane->time, begins ? mark->site : TKL_ZONE_END);
    if (!tkl_zones_depth(lane->stack.zones))
        give_back(process, mark, *lane);
}

void tkl_marked_async_finish(struct tkl_marked_process *process)
{
    size_t at = 0;
    for (struct idle_lanes *idle; (idle = tkl_slots_next(&process->idle_lanes, &at));)
        free(idle->lanes.items);
    tkl_slots_deinit(&process->idle_lanes);
    tkl_slots_deinit(&process->async_work);
}
