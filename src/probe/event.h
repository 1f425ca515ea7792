// One use of a macro, on its way to a back end. wire.h says what each kind carries.
#pragma once

#include <string.h>

#include "probe/system.h"

struct tkl_probe_event {
    enum tkl_wire_kind kind;
    uint32_t argument; // TKL_WIRE_END in an end; else the ring's own business
    const char *text;  // or NULL. It has no terminator, and may hold any bytes
    uint32_t text_size;
    uint64_t value; // a span's start
    int64_t dur_ns; // a span's
};

static TKL_PROBE_INLINE bool tkl_probe_event_is_end(struct tkl_probe_event event)
{
    return event.kind == TKL_WIRE_WAIT_END ||
           (event.kind == TKL_WIRE_ZONE && event.argument == TKL_WIRE_END);
}

static TKL_PROBE_INLINE bool tkl_probe_event_is_begin(struct tkl_probe_event event)
{
    return event.kind == TKL_WIRE_WAIT_BEGIN ||
           (event.kind == TKL_WIRE_ZONE && event.argument != TKL_WIRE_END);
}

// The value of a counter, or of an argument that is a real.
static inline double tkl_probe_event_real(const struct tkl_probe_event *event)
{
    double value;
    memcpy(&value, &event->value, sizeof value);
    return value;
}

static TKL_PROBE_INLINE struct tkl_probe_event tkl_probe_with_text(struct tkl_probe_event event,
                                                                   const char *text, size_t size)
{
    event.text = text ? text : "";
    event.text_size = !text ? 0 : size < TKL_WIRE_TEXT_BYTES ? (uint32_t)size : TKL_WIRE_TEXT_BYTES;
    return event;
}

static inline struct tkl_probe_event tkl_probe_with_string(struct tkl_probe_event event,
                                                           const char *text)
{
    return tkl_probe_with_text(event, text, text ? strlen(text) : 0);
}
