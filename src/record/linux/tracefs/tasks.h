// Chooses what to keep of the whole machine's events: all about the tasks that are followed, and of
// the others who they are when they wake one of those or have the CPU that it wants.
//
// The kernel's own filter, set_event_pid, would hide the GPU's events and all but the first task
// to run in our place, and would miss what a program starts before it is listed.
#pragma once

#include "readers/kernel/tracepoints.h"
#include "record/linux/tracefs/events.h"
#include "record/ticket.h"

// Set the first three, and leave the rest zero.
struct tkl_tasks {
    struct tkl_tracepoints *points;
    bool follows_all;
    struct tkl_ticket *ticket; // told of each task that is followed; or NULL
    struct tkl_map flags;      // by tid
    struct tkl_map preempted;  // by tid: 1 + the CPU that a followed task was taken off
    TKL_ARRAY(struct tkl_watched_cpu) cpus;
    bool may_lack_births;
};

void tkl_tasks_deinit(struct tkl_tasks *tasks);

// All threads of the process, and what they start.
void tkl_tasks_follow(struct tkl_tasks *tasks, int64_t pid);
// Those that a ticket was told of.
void tkl_tasks_follow_noted(struct tkl_tasks *tasks, const struct tkl_ticket *ticket);

// As tkl_tracepoints_add. The values may be changed.
void tkl_tasks_add(struct tkl_tasks *tasks, enum tkl_tracefs_role role,
                   const struct tkl_tracepoint *point, const struct tkl_linux_origin *origin,
                   struct tkl_tracepoint_value *values);

// As tkl_tracepoints_lost.
void tkl_tasks_lose(struct tkl_tasks *tasks, const struct tkl_linux_origin *origin);
// After a loss, looks for threads whose births were in it.
void tkl_tasks_catch_up(struct tkl_tasks *tasks);
