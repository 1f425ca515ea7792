// An event's strings. UE 5 gives each a field; UE 4 attaches them one after another, each ending
// in a zero unit.
#pragma once

#include "base/cursor.h"
#include "readers/utrace/analyzers/import.h"

// Passes over a string and its terminator, if it has one, and returns the units before that.
static inline struct tkl_str tkl_utrace_take_units(struct tkl_cursor *in, size_t unit_bytes)
{
    struct tkl_str units = {(const char *)in->at, 0};
    while (tkl_cursor_uint(in, unit_bytes))
        units.size += unit_bytes;
    return units;
}

static inline struct tkl_cursor tkl_utrace_attached(const struct tkl_utrace_event *event)
{
    return tkl_cursor_of(tkl_utrace_bytes(tkl_utrace_attachment(event)));
}

// The route's field number `index`, or where the type lacks it the next attached string, which is
// in `format`.
static inline const char *tkl_utrace_next_text(const struct tkl_utrace_event *event, size_t index,
                                               struct tkl_cursor *attached, uint8_t format)
{
    if (event->fields[index])
        return tkl_utrace_text_at(event, index);
    struct tkl_str units = tkl_utrace_take_units(attached, 1u << (format & TKL_UTRACE_WIDTH));
    return tkl_utrace_text(event, (struct tkl_utrace_value){(const uint8_t *)units.data,
                                                            (uint32_t)units.size, 0, format});
}

// The same, for an event's first or only string.
static inline const char *tkl_utrace_first_text(const struct tkl_utrace_event *event, size_t index,
                                                uint8_t format)
{
    return event->fields[index] ? tkl_utrace_text_at(event, index)
                                : tkl_utrace_attached_text(event, format);
}
