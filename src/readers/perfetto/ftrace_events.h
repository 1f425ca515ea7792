// Hands a window of ftrace events to the code that knows what they mean.
#pragma once

#include "readers/kernel/linux.h"
#include "readers/perfetto/bundle_merge.h"
#include "readers/perfetto/event_fields.h"
#include "readers/perfetto/ftrace_types.h"

// Interns a task's name. `known` spares all but its first use the builder's lock.
tkl_name_id tkl_comm_intern(struct tkl_map *known, struct tkl_builder *builder,
                            struct tkl_str comm);

struct tkl_ftrace_events {
    struct tkl_perfetto_system *system;
    const struct tkl_ftrace_types *types;
    struct tkl_linux *kernel;
    struct tkl_event_args args;
    struct tkl_map comms;
    struct tkl_map names;               // by type
    struct tkl_map gap_starts;          // by CPU, while it is in a gap
    int64_t switch_count, waking_count; // in compact form
};

// False when memory runs out.
bool tkl_ftrace_events_init(struct tkl_ftrace_events *events, struct tkl_perfetto_system *system,
                            const struct tkl_ftrace_types *types);
void tkl_ftrace_events_apply(struct tkl_ftrace_events *events,
                             const struct tkl_event_window *window);
void tkl_ftrace_events_finish(struct tkl_ftrace_events *events);
