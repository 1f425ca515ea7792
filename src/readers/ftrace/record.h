// An event while it waits for its turn in time: its CPU, thread and context, a bit for each of its
// tracepoint's values that it has, those values, and perhaps its body as text.
#pragma once

#include "base/cursor.h"
#include "readers/kernel/tracepoints.h"

// Writes at most this much besides text.
#define TKL_FTRACE_RECORD_BYTES ((3 + TKL_TRACEPOINT_FIELDS) * TKL_VARINT_MAX)

// `point` may be NULL. Returns the byte after the values.
static inline uint8_t *tkl_ftrace_record_store(uint8_t *to, const struct tkl_linux_origin *origin,
                                               const struct tkl_tracepoint *point,
                                               const struct tkl_tracepoint_value *values)
{
    to = tkl_store_varint(tkl_store_varint(to, origin->cpu), (uint64_t)origin->tid);
    uint8_t *present = to++;
    *present = (uint8_t)(origin->context << TKL_TRACEPOINT_FIELDS);
    for (size_t i = 0; point && point->fields[i].name; i++) {
        if (!values[i].is_present)
            continue;
        *present |= (uint8_t)(1u << i);
        if (point->fields[i].syntax == TKL_SYNTAX_TEXT) {
            to = tkl_store_varint(to, values[i].text.size);
            memcpy(to, values[i].text.data, values[i].text.size);
            to += values[i].text.size;
        } else {
            to = tkl_store_varint(to, (uint64_t)values[i].number);
        }
    }
    return to;
}

// Fills in all but the time, and leaves the cursor at the body.
static inline void tkl_ftrace_record_load(struct tkl_cursor *in, struct tkl_linux_origin *origin,
                                          const struct tkl_tracepoint *point,
                                          struct tkl_tracepoint_value *values)
{
    origin->cpu = (uint32_t)tkl_cursor_varint(in);
    origin->tid = (int64_t)tkl_cursor_varint(in);
    unsigned present = tkl_cursor_u8(in);
    origin->context = present >> TKL_TRACEPOINT_FIELDS;
    for (size_t i = 0; i < TKL_TRACEPOINT_FIELDS; i++) {
        values[i] = (struct tkl_tracepoint_value){present >> i & 1};
        if (!values[i].is_present)
            continue;
        if (point->fields[i].syntax == TKL_SYNTAX_TEXT)
            values[i].text = tkl_cursor_str(in, tkl_cursor_varint(in));
        else
            values[i].number = (int64_t)tkl_cursor_varint(in);
    }
}

_Static_assert(TKL_TRACEPOINT_FIELDS <= 6, "a byte has a bit for each value, and the context");
