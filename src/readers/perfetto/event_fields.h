// The fields of a kernel event's message, as arguments or for `dump`.
//
// An event is described by a line of words: its name, and then its fields in order of number from
// 1, with "." for an unused number. A field is a signed number or text, unless its word starts with
// `*` (an address), `~` (zigzag), `+` (repeated) or `&` (the id of an interned kernel function).
// A field that is not described is known by its number.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "model/builder.h"
#include "readers/dump.h"
#include "readers/perfetto/wire.h"

static inline struct tkl_str tkl_event_name(const char *description)
{
    return tkl_str_until(tkl_str_of(description), ' ');
}

#define TKL_EVENT_FIELDS 14

// The first fields of an event, by number. An absent one is 0 and empty.
struct tkl_event_fields {
    uint32_t present; // a bit for each
    uint64_t numbers[TKL_EVENT_FIELDS];
    struct tkl_str texts[TKL_EVENT_FIELDS];
};

// False if the message is malformed.
bool tkl_event_fields_decode(struct tkl_cursor message, struct tkl_event_fields *fields);

// Set `builder` and leave the rest zero.
struct tkl_event_args {
    struct tkl_builder *builder;
    struct tkl_map keys; // by description and field
    struct tkl_buffer set;
};

void tkl_event_args_deinit(struct tkl_event_args *args);

// The set lasts until the next call. `function` is what a `&` field stands for, or 0.
struct tkl_str tkl_event_args_of(struct tkl_event_args *args, const char *description,
                                 struct tkl_cursor message, tkl_name_id function);
// The same for a GenericFtraceEvent, which names its own fields.
struct tkl_str tkl_event_args_of_generic(struct tkl_event_args *args, struct tkl_cursor message);

void tkl_event_dump(struct tkl_record_sink *sink, const char *description,
                    struct tkl_cursor message);
void tkl_event_dump_generic(struct tkl_record_sink *sink, struct tkl_cursor message);
