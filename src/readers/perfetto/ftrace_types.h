// What each type of FtraceEvent is called, and its fields. The common ones are built in, and a
// bundle may describe further ones.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "readers/perfetto/ftrace_format.h"

// A zeroed one has the built-in types.
struct tkl_ftrace_types {
    struct tkl_arena arena;
    TKL_ARRAY(const char *) described;
    struct tkl_map number_of; // by type: its index + 1
};

void tkl_ftrace_types_deinit(struct tkl_ftrace_types *types);

// Takes a GenericEventDescriptor. The first for a type counts. False when memory runs out.
bool tkl_ftrace_types_add(struct tkl_ftrace_types *types, struct tkl_cursor message);

// See event_fields.h. Empty for a type that is known only by its number.
const char *tkl_ftrace_types_get(const struct tkl_ftrace_types *types, uint32_t type);

#define TKL_FTRACE_NAME_BYTES 20
// Borrows from `types`, `room` or the event.
struct tkl_str tkl_ftrace_name(const struct tkl_ftrace_types *types,
                               const struct tkl_ftrace_event *event,
                               char room[TKL_FTRACE_NAME_BYTES]);
