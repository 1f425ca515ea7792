// The lines that are no events: headers, losses, lists of processes, and what cannot be read.
#pragma once

#include "base/array.h"
#include "readers/kernel/tracepoints.h"

#define TKL_FTRACE_EXPECTED "expected `TASK-PID [CPU] TIME: EVENT: ...`"

extern const struct tkl_stat tkl_ftrace_stat_unreadable;

struct tkl_ftrace_place {
    int64_t offset; // or TKL_NO_OFFSET
    int64_t line;
};

struct tkl_ftrace_gap {
    uint32_t cpu;
    int64_t count; // as for tkl_linux_mark_loss
};

enum tkl_ftrace_section {
    TKL_FTRACE_IN_BANNER, // before any header or event
    TKL_FTRACE_IN_EVENTS,
    TKL_FTRACE_IN_PROCESSES,
    TKL_FTRACE_IN_THREADS,
    TKL_FTRACE_IN_CGROUPS,
};

// Set `points`, which has had no event yet, and leave the rest zero.
struct tkl_ftrace_notes {
    struct tkl_tracepoints *points;
    enum tkl_ftrace_section section;       // set it to TKL_FTRACE_IN_EVENTS at each event
    TKL_ARRAY(struct tkl_ftrace_gap) gaps; // which end at the next event
    int64_t promised;                      // events, by the headers
    bool has_overrun, is_function_graph;
    size_t name_column; // of the list of processes
    int64_t unreadable;
    struct tkl_ftrace_place first_unreadable;
};

// False if the line means nothing; it is not counted then.
bool tkl_ftrace_notes_take(struct tkl_ftrace_notes *notes, struct tkl_str line);
void tkl_ftrace_notes_reject(struct tkl_ftrace_notes *notes, struct tkl_ftrace_place place);

// Reports what was unreadable or missing, and frees the notes.
void tkl_ftrace_notes_finish(struct tkl_ftrace_notes *notes, int64_t event_count);
