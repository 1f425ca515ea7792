#include "record/linux/tracefs/tasks.h"

#include <fcntl.h>
#include <inttypes.h>

#include "model/identity.h"
#include "record/linux/proc.h"
#include "record/linux/tracefs/files.h"
#include "record/system.h"

enum {
    MET = 1, // it has a row of `thread`
    FOLLOWED = 2,
};

// The order of fields in readers/kernel/tracepoints.c. Other events start with their task's id.
enum {
    PREV_TID,
    PREV_STATE,
    NEXT_TID,
    NEXT_PRIORITY,
    PREV_COMM,
    NEXT_COMM,
};
#define RENAMED_TID 1

#define BLOCKED_STATES 0xff // of prev_state; the bit for being preempted is above them

struct tkl_watched_cpu {
    int64_t tid, since_ts, priority; // of what it runs; a tid of 0 is idle, or not known
    size_t waiting;                  // followed tasks that were preempted here
    bool is_in_the_way;              // of such a task, at any time since then
};

static uint64_t flags_of(const struct tkl_tasks *tasks, int64_t tid)
{
    return tkl_map_get(&tasks->flags, (uint64_t)tid, 0);
}

static bool is_followed(const struct tkl_tasks *tasks, int64_t tid)
{
    return tasks->follows_all || flags_of(tasks, tid) & FOLLOWED;
}

static void set(struct tkl_tasks *tasks, struct tkl_map *map, int64_t tid, uint64_t value)
{
    tkl_builder_allocated(tasks->points->builder, tkl_map_set(map, (uint64_t)tid, 0, value));
}

static void follow_task(struct tkl_tasks *tasks, int64_t tid)
{
    if (tasks->ticket && !is_followed(tasks, tid)) {
        char text[24];
        snprintf(text, sizeof text, "%" PRId64, tid);
        tkl_ticket_put(tasks->ticket, "task", text, &(struct tkl_error){0});
    }
    set(tasks, &tasks->flags, tid, MET | FOLLOWED);
}

static tkl_name_id name_in_proc(struct tkl_builder *builder, int64_t tid)
{
    char room[TKL_WIRE_THREAD_NAME_BYTES];
    struct tkl_str name = tkl_thread_system_name(tid, tid, room);
    return name.size ? tkl_builder_intern(builder, name) : 0;
}

// Gives a task its row, with the process and name that /proc has for it if it is still there.
static void meet(struct tkl_tasks *tasks, int64_t ts, int64_t tid)
{
    uint64_t flags = flags_of(tasks, tid);
    if (tid <= 0 || flags & MET)
        return;
    set(tasks, &tasks->flags, tid, flags | MET);
    struct tkl_builder *builder = tasks->points->builder;
    int64_t pid = tkl_tracefs_number(
        tkl_tracefs_get(AT_FDCWD, "/proc/%" PRId64 "/status", tid).text, "\nTgid:");
    pid = pid ? pid : TKL_NONE;
    int64_t end_ts = tkl_builder_thread(builder, tkl_identify_thread(builder, pid, tid))->end_ts;
    bool is_reused = end_ts != TKL_NONE && end_ts < ts && pid != TKL_NONE;
    if (is_reused)
        tkl_thread_started(builder, ts, pid, tid);
    tkl_linux_thread(tasks->points->kernel, tid, name_in_proc(builder, tid));
    struct tkl_process *process = tkl_builder_process(builder, tkl_identify_process(builder, pid));
    if (pid != TKL_NONE && !process->name)
        process->name = name_in_proc(builder, pid);
}

static void follow_thread(struct tkl_tasks *tasks, int64_t pid, int64_t tid)
{
    if (flags_of(tasks, tid) & FOLLOWED)
        return;
    follow_task(tasks, tid);
    tkl_identify_thread(tasks->points->builder, pid, tid);
    tkl_linux_thread(tasks->points->kernel, tid, name_in_proc(tasks->points->builder, tid));
}

void tkl_tasks_follow(struct tkl_tasks *tasks, int64_t pid)
{
    follow_thread(tasks, pid, pid); // even if it has ended: its events have yet to be read
    struct tkl_proc_ids tids = {0};
    tkl_builder_allocated(tasks->points->builder, tkl_proc_list_threads(pid, &tids));
    for (size_t i = 0; i < tids.list.count; i++)
        follow_thread(tasks, pid, tids.list.items[i]);
    free(tids.list.items);
}

void tkl_tasks_follow_noted(struct tkl_tasks *tasks, const struct tkl_ticket *ticket)
{
    size_t at = 0;
    for (const char *tid; (tid = tkl_ticket_next(ticket, "task", &at));)
        set(tasks, &tasks->flags, tkl_tracefs_number(tid, ""), FOLLOWED);
}

static void stop_waiting(struct tkl_tasks *tasks, int64_t tid)
{
    uint64_t place = tkl_map_get(&tasks->preempted, (uint64_t)tid, 0);
    if (place) {
        tasks->cpus.items[place - 1].waiting--;
        set(tasks, &tasks->preempted, tid, 0);
    }
}

static int64_t named_thread(struct tkl_tasks *tasks, int64_t tid, struct tkl_str comm)
{
    return tkl_linux_thread(tasks->points->kernel, tid,
                            tkl_builder_intern(tasks->points->builder, comm));
}

// A row of `sched` for another program's task, which gets no `thread_state`.
static void add_stay(struct tkl_tasks *tasks, const struct tkl_linux_origin *end,
                     const struct tkl_watched_cpu *cpu, const struct tkl_tracepoint_value *values)
{
    meet(tasks, cpu->since_ts, cpu->tid);
    struct tkl_sched row = {.ts = cpu->since_ts,
                            .dur = end->ts - cpu->since_ts,
                            .cpu = end->cpu,
                            .utid = named_thread(tasks, cpu->tid, values[PREV_COMM].text),
                            .priority = cpu->priority};
    tkl_builder_append(tasks->points->builder, TKL_KIND_SCHED, end->cpu, &row, (struct tkl_str){0});
}

static void omit_task(struct tkl_tracepoint_value *tid, struct tkl_tracepoint_value *comm)
{
    tid->number = TKL_NONE;
    comm->text.size = 0;
}

// Leaves in `values` the sides that are followed. False if neither is.
static bool sift_switch(struct tkl_tasks *tasks, const struct tkl_linux_origin *origin,
                        struct tkl_tracepoint_value *values)
{
    if (!tkl_builder_allocated(tasks->points->builder,
                               tkl_array_extend(&tasks->cpus, (size_t)origin->cpu + 1)))
        return false;
    struct tkl_watched_cpu *cpu = &tasks->cpus.items[origin->cpu];
    int64_t prev = values[PREV_TID].number, next = values[NEXT_TID].number;
    bool has_prev = is_followed(tasks, prev), has_next = is_followed(tasks, next);
    if (!has_prev && prev && prev == cpu->tid && (cpu->is_in_the_way || has_next))
        add_stay(tasks, origin, cpu, values);
    else if (!has_prev && flags_of(tasks, prev)) // a waker, which /proc may have lost by now
        named_thread(tasks, prev, values[PREV_COMM].text);
    if (has_next)
        stop_waiting(tasks, next);
    if (has_prev && !(values[PREV_STATE].number & BLOCKED_STATES)) {
        stop_waiting(tasks, prev);
        set(tasks, &tasks->preempted, prev, origin->cpu + 1);
        cpu->waiting++;
    }
    *cpu = (struct tkl_watched_cpu){next, origin->ts, values[NEXT_PRIORITY].number, cpu->waiting,
                                    cpu->waiting > 0};
    if (!has_prev)
        omit_task(&values[PREV_TID], &values[PREV_COMM]);
    if (!has_next)
        omit_task(&values[NEXT_TID], &values[NEXT_COMM]);
    return has_prev || has_next;
}

static bool keeps_switch(struct tkl_tasks *tasks, const struct tkl_linux_origin *origin,
                         struct tkl_tracepoint_value *values)
{
    if (!tasks->follows_all && !sift_switch(tasks, origin, values))
        return false;
    meet(tasks, origin->ts, values[PREV_TID].number);
    meet(tasks, origin->ts, values[NEXT_TID].number);
    // After an exec the probe gives a tid a new row. The stay ends on the row that it began on.
    int64_t running =
        tkl_scheduler_running(tkl_linux_scheduler(tasks->points->kernel), origin->cpu);
    if (running > TKL_IDLE &&
        tkl_builder_thread(tasks->points->builder, running)->tid == values[PREV_TID].number)
        omit_task(&values[PREV_TID], &values[PREV_COMM]);
    return true;
}

static bool keeps(struct tkl_tasks *tasks, enum tkl_tracefs_role role,
                  const struct tkl_linux_origin *origin, struct tkl_tracepoint_value *values)
{
    int64_t tid = values[0].number;
    switch (role) {
    case TKL_ROLE_SWITCH:
        return keeps_switch(tasks, origin, values);
    case TKL_ROLE_WAKING:
        if (!is_followed(tasks, tid))
            return false;
        meet(tasks, origin->ts, tid);
        break;
    case TKL_ROLE_BIRTH:
        if (!is_followed(tasks, origin->tid) && !is_followed(tasks, tid))
            return false;
        follow_task(tasks, tid);
        break;
    case TKL_ROLE_DEATH: {
        bool is_known = flags_of(tasks, tid) & MET;
        stop_waiting(tasks, tid);
        set(tasks, &tasks->flags, tid, 0);
        return is_known;
    }
    case TKL_ROLE_RENAME:
        tid = values[RENAMED_TID].is_present ? values[RENAMED_TID].number : origin->tid;
        return flags_of(tasks, tid) & MET;
    case TKL_ROLE_WAIT:
        return is_followed(tasks, tid) && flags_of(tasks, tid) & MET;
    case TKL_ROLE_WRITER:
        break;
    default:
        return role == TKL_ROLE_DEVICE;
    }
    meet(tasks, origin->ts, origin->tid);
    return true;
}

void tkl_tasks_add(struct tkl_tasks *tasks, enum tkl_tracefs_role role,
                   const struct tkl_tracepoint *point, const struct tkl_linux_origin *origin,
                   struct tkl_tracepoint_value *values)
{
    if (keeps(tasks, role, origin, values))
        tkl_tracepoints_add(tasks->points, point, origin, values);
}

void tkl_tasks_lose(struct tkl_tasks *tasks, const struct tkl_linux_origin *origin)
{
    tkl_tracepoints_lost(tasks->points, origin);
    if (origin->cpu < tasks->cpus.count)
        tasks->cpus.items[origin->cpu].tid = 0;
    tasks->may_lack_births = !tasks->follows_all;
}

void tkl_tasks_catch_up(struct tkl_tasks *tasks)
{
    struct tkl_builder *builder = tasks->points->builder;
    size_t count = tasks->may_lack_births ? tkl_builder_row_count(builder, TKL_KIND_PROCESS) : 0;
    for (size_t upid = 1; upid < count; upid++) {
        int64_t pid = tkl_builder_process(builder, (int64_t)upid)->pid;
        if (is_followed(tasks, pid))
            tkl_tasks_follow(tasks, pid);
    }
    tasks->may_lack_births = false;
}

void tkl_tasks_deinit(struct tkl_tasks *tasks)
{
    tkl_map_deinit(&tasks->flags);
    tkl_map_deinit(&tasks->preempted);
    free(tasks->cpus.items);
}
