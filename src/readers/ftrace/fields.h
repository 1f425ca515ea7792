// The fields in an event's body. Most are `key=value`; events that name tasks, whose names may hold
// anything, are matched against the known layouts of the kernel and of trace-cmd instead.
#pragma once

#include "model/args.h"

#define TKL_FTRACE_MAX_FIELDS 64 // the last one takes the rest of a longer body

struct tkl_ftrace_field {
    struct tkl_str key, text;
};

struct tkl_ftrace_fields {
    size_t count;
    struct tkl_ftrace_field items[TKL_FTRACE_MAX_FIELDS];
};

// The layouts that an event of this name may have, or NULL. This is slow: keep the result.
const struct tkl_ftrace_layout *tkl_ftrace_layouts(struct tkl_str name);

// Bodies are padded as lines are (see line.h), and the fields borrow from them.

// Takes the fields of the first layout that fits, and returns it; or none, and NULL. What follows
// them is left in `body`.
const struct tkl_ftrace_layout *tkl_ftrace_match(const struct tkl_ftrace_layout *layouts,
                                                 struct tkl_str *body,
                                                 struct tkl_ftrace_fields *fields);
// Adds `key=value` fields. What comes before the first key is the field `text`.
void tkl_ftrace_split(struct tkl_str body, struct tkl_ftrace_fields *fields);
// Both in turn.
void tkl_ftrace_fields(const struct tkl_ftrace_layout *layouts, struct tkl_str body,
                       struct tkl_ftrace_fields *fields);

// A number where the whole text is one, else the text. The result has no key.
struct tkl_arg tkl_ftrace_value(struct tkl_ftrace_field field);
