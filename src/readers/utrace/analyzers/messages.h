// Log messages and bookmarks: each is a place in the source, which a spec gives a format, and the
// arguments for it. They are kept packed until the end, by when any late spec has come.
#pragma once

#include "model/sorter.h"
#include "readers/utrace/analyzers/import.h"

struct tkl_utrace_message_spec {
    tkl_name_id format, file;
    uint32_t line;
    uint8_t verbosity;
    uint64_t category;
};

// Set `waiting.builder` and leave the rest zero.
struct tkl_utrace_messages {
    struct tkl_sorter waiting;
    TKL_ARRAY(struct tkl_utrace_message_spec) specs;
    struct tkl_map places; // point -> index + 1 of its latest spec
    struct tkl_buffer strings, text;
};

struct tkl_utrace_message {
    int64_t ts, utid;
    const struct tkl_utrace_message_spec *spec; // NULL if it never came
    struct tkl_str text;                        // valid until the next message
};

void tkl_utrace_messages_deinit(struct tkl_utrace_messages *messages);

// The route's first fields for tkl_utrace_messages_define, and all for tkl_utrace_messages_add.
#define TKL_UTRACE_MESSAGE_SPEC_FIELDS(point) point, "FileName", "FormatString", "Line"
#define TKL_UTRACE_MESSAGE_FIELDS(point) point, "Cycle", "FormatArgs"

// Returns the new spec, for the caller to complete; or NULL when memory runs out.
struct tkl_utrace_message_spec *tkl_utrace_messages_define(struct tkl_utrace_messages *messages,
                                                           const struct tkl_utrace_event *event);
void tkl_utrace_messages_add(struct tkl_utrace_messages *messages,
                             const struct tkl_utrace_event *event, int64_t utid);

// At the end: gives them formatted, in order of time.
bool tkl_utrace_messages_next(struct tkl_utrace_messages *messages,
                              struct tkl_utrace_message *message);
