// `TaskTrace`: runs and waits as zones on a second track of each thread, and flows from whatever
// launched a task or had to finish before it. A task is remembered only until it completes.
#include "model/flows.h"
#include "model/zones.h"
#include "readers/utrace/analyzers/arguments.h"
#include "readers/utrace/analyzers/texts.h"

// The routes' fields.
enum {
    CYCLE,
    TASK_ID,
    DETAIL
};

enum {
    COMPLETED,
    DESTROYED
};

#define A_WAIT UINT64_MAX // in place of a task's id
#define DEEPEST_SEARCH 64 // for the zone that an end belongs to

struct zone {
    int64_t ts, track_id, ordinal;
};

struct task {
    tkl_name_id site;
    bool is_scheduled, has_zone;
    int64_t scheduled_ts;
    struct zone zone;
    TKL_ARRAY(struct tkl_flow_mark) marks; // for the zone, until there is one
    size_t next_free;                      // index + 1, once it is forgotten
};

struct lane {
    struct tkl_zone_writer *zones;
    int64_t track_id;
    TKL_ARRAY(uint64_t) open; // ids of tasks
};

struct tasks {
    struct tkl_utrace_import *import;
    TKL_ARRAY(struct task) all;
    struct tkl_map places; // id -> index + 1
    size_t first_free;
    TKL_ARRAY(struct lane) lanes; // by thread
    uint64_t flows;
    struct tkl_buffer args;
};

// Made on first use, which moves the others. NULL when memory runs out.
static struct task *task_of(struct tasks *tasks, uint64_t id)
{
    size_t place = tkl_map_get(&tasks->places, id, 0);
    if (place)
        return &tasks->all.items[place - 1];
    place = tasks->first_free ? tasks->first_free : tasks->all.count + 1;
    if (!tkl_array_extend(&tasks->all, place) || !tkl_map_set(&tasks->places, id, 0, place)) {
        tkl_builder_allocated(tasks->import->builder, false);
        return NULL;
    }
    struct task *task = &tasks->all.items[place - 1];
    tasks->first_free = task->next_free;
    *task = (struct task){.marks = {task->marks.items, 0, task->marks.capacity}};
    return task;
}

static struct lane *lane_of(struct tasks *tasks, uint32_t thread)
{
    struct tkl_builder *builder = tasks->import->builder;
    if (!tkl_builder_allocated(builder, tkl_array_extend(&tasks->lanes, thread + 1)))
        return NULL;
    struct lane *lane = &tasks->lanes.items[thread];
    if (!lane->zones) {
        int64_t utid = tkl_utrace_utid(tasks->import, thread);
        lane->track_id = tkl_utrace_add_track(tasks->import, "task", "Tasks");
        tkl_builder_track(builder, lane->track_id)->utid = utid;
        lane->zones = tkl_builder_zones(builder, lane->track_id);
    }
    return lane->zones ? lane : NULL;
}

// Takes `tasks->args`.
static struct zone begin_zone(struct tasks *tasks, const struct tkl_utrace_event *event,
                              tkl_name_id site, uint64_t id)
{
    struct lane *lane = lane_of(tasks, event->thread);
    struct zone zone = {tkl_utrace_ts_at(event, CYCLE), TKL_NONE, TKL_NONE};
    if (id != A_WAIT)
        tkl_utrace_put_int(tasks->import, &tasks->args, "TaskId", (int64_t)id);
    if (lane && tkl_builder_allocated(tasks->import->builder,
                                      !tasks->args.failed && tkl_array_push(&lane->open, id))) {
        tkl_zones_begin(lane->zones, zone.ts, site);
        tkl_zones_add_args(lane->zones, tkl_buffer_str(&tasks->args));
        zone.track_id = lane->track_id;
        zone.ordinal = tkl_zones_ordinal(lane->zones);
    }
    tasks->args.size = 0;
    return zone;
}

// Zones within it have lost their ends. After a late connection, it may have lost its begin.
static void end_zone(struct tasks *tasks, const struct tkl_utrace_event *event, uint64_t id)
{
    if (event->thread >= tasks->lanes.count)
        return;
    struct lane *lane = &tasks->lanes.items[event->thread];
    int64_t ts = tkl_utrace_ts_at(event, CYCLE);
    for (size_t depth = lane->open.count; depth-- && lane->open.count - depth <= DEEPEST_SEARCH;) {
        if (lane->open.items[depth] != id)
            continue;
        while (--lane->open.count > depth)
            tkl_zones_abandon(lane->zones, ts);
        tkl_zones_end(lane->zones, ts);
        return;
    }
}

static void mark_zone(struct tasks *tasks, struct zone zone, struct tkl_flow_mark mark)
{
    tkl_builder_mark_flow(tasks->import->builder, zone.ts, mark, zone.track_id, zone.ordinal);
}

static void mark_task(struct tasks *tasks, uint64_t id, struct tkl_flow_mark mark)
{
    struct task *task = task_of(tasks, id);
    if (task && task->has_zone)
        mark_zone(tasks, task->zone, mark);
    else if (task)
        tkl_builder_allocated(tasks->import->builder, tkl_array_push(&task->marks, mark));
}

// Starts a new flow, which arrives at this task. Returns the mark for where it leaves.
static struct tkl_flow_mark flow_to(struct tasks *tasks, uint64_t id)
{
    mark_task(tasks, id,
              (struct tkl_flow_mark){++tasks->flows, TKL_FLOW_ARRIVES | TKL_FLOW_ENDS, 1});
    return (struct tkl_flow_mark){tasks->flows, TKL_FLOW_LEAVES};
}

static void begin_task(struct tasks *tasks, const struct tkl_utrace_event *event, struct task *task)
{
    tkl_name_id site = task->site ? task->site : tkl_utrace_site(tasks->import, "Task", "task");
    task->zone = begin_zone(tasks, event, site, tkl_utrace_uint_at(event, TASK_ID));
    task->has_zone = true;
    for (size_t i = 0; i < task->marks.count; i++)
        mark_zone(tasks, task->zone, task->marks.items[i]);
    task->marks.count = 0;
}

static bool on_launched(void *context, const struct tkl_utrace_event *event)
{
    struct tasks *tasks = context;
    uint64_t id = tkl_utrace_uint_at(event, TASK_ID);
    struct task *task = task_of(tasks, id);
    if (!task)
        return false;
    const char *name = tkl_utrace_first_text(event, DETAIL, TKL_UTRACE_WIDE_STRING);
    task->site = *name ? tkl_utrace_site(tasks->import, name, "task") : 0;
    struct zone launch =
        begin_zone(tasks, event, tkl_utrace_site(tasks->import, "TaskLaunch", "task"), id);
    end_zone(tasks, event, id);
    mark_zone(tasks, launch, flow_to(tasks, id));
    return true;
}

static bool on_scheduled(void *context, const struct tkl_utrace_event *event)
{
    struct task *task = task_of(context, tkl_utrace_uint_at(event, TASK_ID));
    if (!task)
        return false;
    task->is_scheduled = true;
    task->scheduled_ts = tkl_utrace_ts_at(event, CYCLE);
    return true;
}

// From UE 5.1 a task that is nested in a running one is told as its prerequisite.
static bool on_subsequent(void *context, const struct tkl_utrace_event *event)
{
    uint64_t first = tkl_utrace_uint_at(event, TASK_ID), then = tkl_utrace_uint_at(event, DETAIL);
    const struct task *subsequent = task_of(context, then);
    if (subsequent && subsequent->has_zone)
        mark_task(context, then, flow_to(context, first));
    else
        mark_task(context, first, flow_to(context, then));
    return true;
}

static bool on_nested(void *context, const struct tkl_utrace_event *event)
{
    mark_task(context, tkl_utrace_uint_at(event, TASK_ID),
              flow_to(context, tkl_utrace_uint_at(event, DETAIL)));
    return true;
}

static bool on_started(void *context, const struct tkl_utrace_event *event)
{
    struct tasks *tasks = context;
    struct task *task = task_of(tasks, tkl_utrace_uint_at(event, TASK_ID));
    if (!task)
        return false;
    if (task->is_scheduled)
        tkl_utrace_put_int(tasks->import, &tasks->args, "queued_ns",
                           tkl_sub_clamped(tkl_utrace_ts_at(event, CYCLE), task->scheduled_ts));
    begin_task(tasks, event, task);
    return true;
}

static bool on_finished(void *context, const struct tkl_utrace_event *event)
{
    end_zone(context, event, tkl_utrace_uint_at(event, TASK_ID));
    return true;
}

// A task with no body of its own only joins others. It gets an instant, for their flows to pass.
static bool on_done(void *context, const struct tkl_utrace_event *event)
{
    struct tasks *tasks = context;
    uint64_t id = tkl_utrace_uint_at(event, TASK_ID);
    size_t place = tkl_map_get(&tasks->places, id, 0);
    if (!place)
        return true;
    struct task *task = &tasks->all.items[place - 1];
    if (event->route == COMPLETED && task->marks.count) {
        begin_task(tasks, event, task);
        end_zone(tasks, event, id);
    }
    task->next_free = tasks->first_free;
    tasks->first_free = place;
    return tkl_map_set(&tasks->places, id, 0, 0);
}

static bool on_wait(void *context, const struct tkl_utrace_event *event)
{
    struct tasks *tasks = context;
    tkl_utrace_put_fields(tasks->import, event, &tasks->args);
    begin_zone(tasks, event, tkl_utrace_site(tasks->import, "TaskWait", "task"), A_WAIT);
    return true;
}

static bool on_wait_end(void *context, const struct tkl_utrace_event *event)
{
    end_zone(context, event, A_WAIT);
    return true;
}

// The ends of the zones that were open at a gap may be lost in it.
static void on_warning(void *context, const struct tkl_utrace_warning *warning)
{
    struct tasks *tasks = context;
    if (warning->thread >= tasks->lanes.count)
        return;
    for (struct lane *lane = &tasks->lanes.items[warning->thread]; lane->open.count;
         lane->open.count--)
        tkl_zones_abandon(lane->zones, INT64_MIN);
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct tasks *tasks = context;
    for (size_t i = 0; i < tasks->all.count; i++)
        free(tasks->all.items[i].marks.items);
    for (size_t i = 0; i < tasks->lanes.count; i++)
        free(tasks->lanes.items[i].open.items);
    free(tasks->all.items);
    free(tasks->lanes.items);
    tkl_map_deinit(&tasks->places);
    tkl_buffer_deinit(&tasks->args);
}

static const struct tkl_utrace_route routes[] = {
    {"TaskTrace", "Created"}, // says nothing that is kept, and is too common for `event`
    {"TaskTrace", "Launched", on_launched, {"Timestamp", "TaskId", "DebugName"}},
    {"TaskTrace", "Scheduled", on_scheduled, {"Timestamp", "TaskId"}},
    {"TaskTrace", "SubsequentAdded", on_subsequent, {"Timestamp", "TaskId", "SubsequentId"}},
    {"TaskTrace", "NestedAdded", on_nested, {"Timestamp", "TaskId", "NestedId"}},
    {"TaskTrace", "Started", on_started, {"Timestamp", "TaskId"}},
    {"TaskTrace", "Finished", on_finished, {"Timestamp", "TaskId"}},
    {"TaskTrace", "Completed", on_done, {"Timestamp", "TaskId"}, COMPLETED},
    {"TaskTrace", "Destroyed", on_done, {"Timestamp", "TaskId"}, DESTROYED},
    {"TaskTrace", "WaitingStarted", on_wait, {"Timestamp"}},
    {"TaskTrace", "WaitingFinished", on_wait_end, {"Timestamp"}},
};

const struct tkl_utrace_importer tkl_utrace_tasks_importer = {
    sizeof(struct tasks),
    {TKL_UTRACE_ROUTES(routes), .on_warning = on_warning, .on_end = on_end},
};
