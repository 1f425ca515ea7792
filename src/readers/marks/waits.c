// Finds who ended each wait: whoever last signalled its object while it lasted.
#include "readers/marks/process.h"

struct open_wait {
    struct tkl_wait row;
    uint64_t signals_before;
};

// Kept only while something waits for it.
struct object {
    uint64_t waiters, signals;
    int64_t ts, utid; // of the last signal
    struct tkl_zone_place zone;
};

static void begin(struct tkl_marked_process *process, const struct tkl_held_mark *held, int64_t ts)
{
    uint64_t id = held->mark.value;
    struct object *object = tkl_marked_get(process, &process->awaited, id, 0, sizeof *object);
    struct open_wait *wait = tkl_marked_get(process, &process->waits, held->zone.track_id,
                                            held->zone.ordinal, sizeof *wait);
    if (!object || !wait)
        return;
    object->waiters++;
    *wait = (struct open_wait){
        {ts, TKL_UNFINISHED, held->utid, held->mark.name, (int64_t)id, TKL_NONE, TKL_NONE},
        object->signals};
}

static void end(struct tkl_marked_process *process, const struct tkl_held_mark *held, int64_t ts)
{
    struct tkl_zone_place zone = held->zone;
    struct open_wait *wait = tkl_slots_find(&process->waits, zone.track_id, zone.ordinal);
    uint64_t id = wait ? (uint64_t)wait->row.object : 0;
    struct object *object = wait ? tkl_slots_find(&process->awaited, id, 0) : NULL;
    if (!object)
        return;
    wait->row.dur = TKL_MAX(ts - wait->row.ts, 0);
    if (object->signals != wait->signals_before) {
        wait->row.waker_utid = object->utid;
        wait->row.signal_ts = object->ts;
        // A thread that helps out while it waits may itself finish the last job.
        if (object->zone.track_id != zone.track_id)
            tkl_marked_arrow(process, ts, object->zone, zone, id);
    }
    tkl_builder_append(process->builder, TKL_KIND_WAIT, 0, &wait->row, TKL_STR(""));
    tkl_slots_remove(&process->waits, zone.track_id, zone.ordinal);
    if (!--object->waiters)
        tkl_slots_remove(&process->awaited, id, 0);
}

void tkl_marked_waits_add(struct tkl_marked_process *process, const struct tkl_held_mark *held)
{
    int64_t ts = tkl_marked_ts(process, held->mark.time);
    if (held->mark.kind == TKL_WIRE_WAIT_BEGIN) {
        begin(process, held, ts);
    } else if (held->mark.kind == TKL_WIRE_WAIT_END) {
        end(process, held, ts);
    } else {
        struct object *object = tkl_slots_find(&process->awaited, held->mark.value, 0);
        if (object)
            *object =
                (struct object){object->waiters, object->signals + 1, ts, held->utid, held->zone};
    }
}

void tkl_marked_waits_finish(struct tkl_marked_process *process)
{
    size_t at = 0;
    for (const struct open_wait *wait; (wait = tkl_slots_next(&process->waits, &at));)
        tkl_builder_append(process->builder, TKL_KIND_WAIT, 0, &wait->row, TKL_STR(""));
    tkl_slots_deinit(&process->waits);
    tkl_slots_deinit(&process->awaited);
}
