// What the analyzers that fill the model share. To add one, write a file here that defines a
// `struct tkl_utrace_importer`, and give it a row in the table in import.c.
#pragma once

#include <tickline/utrace.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/map.h"
#include "readers/reader.h"

struct tkl_utrace_import {
    struct tkl_builder *builder;
    struct tkl_utrace *reader;
    const struct tkl_read_options *options;
    int64_t upid;         // of the traced program
    struct tkl_map utids; // trace thread id -> utid + 1
    struct tkl_map gaps;  // trace thread id -> how many its stream has had
    uint64_t frame_cycle; // of the latest frame's begin or end, or 0
    struct tkl_utrace_tallies *tallies;
    // See steps.h.
    struct tkl_map passed_cycles; // by trace thread id
    bool has_drift;
    // See arguments.h.
    TKL_ARRAY(tkl_name_id *) field_keys; // by type
    struct tkl_map pending_references;   // uid, id -> a reserved name
};

// The context of an importer's callbacks is `state_size` zeroed bytes, which start with a pointer
// to the import. It frees what it owns in `on_end`. Failure goes to the builder, where it is
// sticky.
struct tkl_utrace_importer {
    size_t state_size;
    struct tkl_utrace_analyzer analyzer;
};

// For the first two members of an analyzer.
#define TKL_UTRACE_ROUTES(array) .routes = (array), .route_count = TKL_COUNT_OF(array)

// Made on first use. TKL_NONE for the streams of UE 5 that are no thread's.
int64_t tkl_utrace_utid(struct tkl_utrace_import *import, uint32_t thread);

// How many gaps damage has left in the thread's stream so far. A begin and an end with one between
// them may not be a pair.
static inline uint32_t tkl_utrace_gaps(const struct tkl_utrace_import *import, uint32_t thread)
{
    return (uint32_t)tkl_map_get(&import->gaps, thread, 0);
}

extern const struct tkl_stat *const tkl_utrace_warning_stats[]; // by the warning's kind

// A new track of the traced program.
int64_t tkl_utrace_add_track(struct tkl_utrace_import *import, const char *type, const char *name);
// LOGGER.EVENT, as in `event_type`.
tkl_name_id tkl_utrace_type_name(struct tkl_utrace_import *import,
                                 const struct tkl_utrace_type *type);
tkl_name_id tkl_utrace_site(struct tkl_utrace_import *import, const char *name,
                            const char *category);
// Keeps a spec's name in a map, under (`id`, 0). False when memory runs out.
bool tkl_utrace_note_name(struct tkl_utrace_import *import, struct tkl_map *names, uint64_t id,
                          const char *name);

// In the oldest traces an event names its thread by the system's id, in a field of its own.
#define TKL_UTRACE_SYSTEM_THREAD 0x70000000u
static inline uint32_t tkl_utrace_thread_in(const struct tkl_utrace_event *event,
                                            const struct tkl_utrace_field *field)
{
    uint32_t id = field ? (uint32_t)tkl_utrace_uint(tkl_utrace_read(event, field)) : 0;
    return id ? id | TKL_UTRACE_SYSTEM_THREAD : event->thread;
}

// These read the route's field number `index`.

static inline struct tkl_utrace_value tkl_utrace_value_at(const struct tkl_utrace_event *event,
                                                          size_t index)
{
    return tkl_utrace_read(event, event->fields[index]);
}

static inline uint64_t tkl_utrace_uint_at(const struct tkl_utrace_event *event, size_t index)
{
    return tkl_utrace_uint(tkl_utrace_value_at(event, index));
}

static inline const char *tkl_utrace_text_at(const struct tkl_utrace_event *event, size_t index)
{
    return tkl_utrace_text(event, tkl_utrace_value_at(event, index));
}

// The model's time for an absolute cycle.
static inline int64_t tkl_utrace_ts_at(const struct tkl_utrace_event *event, size_t index)
{
    return tkl_utrace_time_ns(event->reader, tkl_utrace_uint_at(event, index));
}

static inline struct tkl_str tkl_utrace_bytes(struct tkl_utrace_value value)
{
    return (struct tkl_str){(const char *)value.data, value.size_bytes};
}

// An array's bytes or, where the type has no such field, the attachment that UE 4 uses instead.
static inline struct tkl_str tkl_utrace_payload_at(const struct tkl_utrace_event *event,
                                                   size_t index)
{
    return tkl_utrace_bytes(event->fields[index] ? tkl_utrace_value_at(event, index)
                                                 : tkl_utrace_attachment(event));
}

// The attachment as text. `format` is TKL_UTRACE_ANSI_STRING or TKL_UTRACE_WIDE_STRING.
static inline const char *tkl_utrace_attached_text(const struct tkl_utrace_event *event,
                                                   uint8_t format)
{
    struct tkl_utrace_value text = tkl_utrace_attachment(event);
    text.format = format;
    return tkl_utrace_text(event, text);
}

// 0, which reads as NULL, for empty text.
static inline tkl_name_id tkl_utrace_intern(struct tkl_utrace_import *import, const char *text)
{
    return *text ? tkl_builder_intern_text(import->builder, text) : 0;
}
