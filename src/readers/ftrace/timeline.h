// Holds a text's events until all are read, and then applies them in order of time. Clocks of CPUs
// drift and people join files, so no line is known to be the earliest until the last has been seen.
#pragma once

#include "model/sorter.h"
#include "readers/ftrace/notes.h"
#include "readers/ftrace/piece.h"

// Set `points` and `events.builder`, and leave the rest zero. Failures go to the builder.
struct tkl_ftrace_timeline {
    struct tkl_tracepoints *points;
    struct tkl_sorter events;
    TKL_ARRAY(struct tkl_ftrace_kind) kinds;
    struct tkl_map kind_of; // the index + 1, by name
    struct tkl_map tasks;   // what the latest line said of each tid
    int64_t unreadable;     // lines that have been given a place
};

void tkl_ftrace_timeline_deinit(struct tkl_ftrace_timeline *timeline);

void tkl_ftrace_timeline_add(struct tkl_ftrace_timeline *timeline, struct tkl_ftrace_piece *piece,
                             const struct tkl_ftrace_entry *entry);
// The CPU lost events before this time.
void tkl_ftrace_timeline_add_gap(struct tkl_ftrace_timeline *timeline, int64_t ts,
                                 struct tkl_ftrace_gap gap);

// Of the `count` unreadable lines so far, those that are new lie before the event at this time.
void tkl_ftrace_timeline_add_unreadable(struct tkl_ftrace_timeline *timeline, int64_t ts,
                                        int64_t count);

// Adds `shift_ns` to every time. Unreadable lines that have no place yet follow the last event.
void tkl_ftrace_timeline_apply(struct tkl_ftrace_timeline *timeline, int64_t shift_ns,
                               int64_t unreadable);
