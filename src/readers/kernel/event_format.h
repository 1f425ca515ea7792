// The kernel's events in binary, as trace.dat and perf.data hold them. The text of a tracefs
// `format` file says where each field of a payload is; a payload starts with its format's id.
//
//     struct tkl_event_formats formats = {builder, is_big_endian, long_bytes};
//     tkl_event_formats_add(&formats, text);                           // each one
//     struct tkl_event_format *format = tkl_event_format_of(&formats, payload);
//     if (format)
//         tkl_event_import(&formats, format, payload, &points, &origin);
#pragma once

#include "base/arena.h"
#include "readers/dump.h"
#include "readers/kernel/addresses.h"
#include "readers/kernel/tracepoints.h"

#define TKL_MAX_EVENT_FIELDS 1024 // of one format; further ones are passed over

enum tkl_field_place {
    TKL_PLACE_FIXED,
    TKL_PLACE_REST,     // from its offset to the end of the payload
    TKL_PLACE_DATA_LOC, // it holds the size and the offset of the data
    TKL_PLACE_REL_LOC,  // the same, with an offset from its own end
};

enum tkl_field_content {
    TKL_CONTENT_NUMBER,
    TKL_CONTENT_POINTER,
    TKL_CONTENT_CODE,   // an address that may be in one of the kernel's functions
    TKL_CONTENT_STRING, // the address of a constant string
    TKL_CONTENT_TEXT,
    TKL_CONTENT_PRINTK, // the packed arguments of trace_printk, whose format the field before has
};

struct tkl_event_field {
    struct tkl_str name;
    uint32_t offset, size;
    enum tkl_field_place place;
    enum tkl_field_content content;
    uint8_t item_bytes; // 1, 2, 4 or 8
    bool is_signed, is_array;
    tkl_name_id key; // `name`, once it has been needed
};

struct tkl_event_format {
    struct tkl_str name, text;
    int64_t count; // for the reader: becomes a row of `event_type` when the formats are finished
    // The rest is filled in on first use.
    tkl_name_id name_id;
    struct tkl_event_field *fields; // without the `common_` ones
    size_t field_count;
    struct tkl_event_field tid;
    const struct tkl_tracepoint *point; // or NULL
    const struct tkl_event_field *point_fields[TKL_TRACEPOINT_FIELDS];
};

// Set the first three, and `addresses` if there are any, and leave the rest zero.
struct tkl_event_formats {
    struct tkl_builder *builder;
    bool is_big_endian;
    size_t long_bytes; // the kernel's: 4 or 8
    struct tkl_kernel_addresses addresses;
    TKL_ARRAY(struct tkl_event_format *) by_id;
    struct tkl_arena arena;
    struct tkl_buffer args, message;
};

// Counts the records of each format, and frees everything.
void tkl_event_formats_finish(struct tkl_event_formats *formats);

// Copies the text. Text with no name or id is passed over.
// Returns its id, or TKL_NONE if it was not added.
int64_t tkl_event_formats_add(struct tkl_event_formats *formats, struct tkl_str text);

// Finds a field in any text of this syntax, such as tracefs's `header_page`.
bool tkl_event_field_find(struct tkl_str text, const char *name, struct tkl_event_field *field);

// NULL if there is none.
struct tkl_event_format *tkl_event_format_numbered(struct tkl_event_formats *formats, uint64_t id);

// `size` is 1, 2, 4 or 8.
static inline uint64_t tkl_event_load(const struct tkl_event_formats *formats, const void *from,
                                      size_t size)
{
    uint64_t value = size == 4   ? tkl_load(from, 4)
                     : size == 8 ? tkl_load(from, 8)
                     : size == 2 ? tkl_load(from, 2)
                                 : tkl_load(from, 1);
    return formats->is_big_endian ? tkl_swap_bytes(value) >> (64 - 8 * size) : value;
}

static inline struct tkl_event_format *tkl_event_format_of(struct tkl_event_formats *formats,
                                                           struct tkl_str payload)
{
    return payload.size < 2
               ? NULL
               : tkl_event_format_numbered(formats, tkl_event_load(formats, payload.data, 2));
}

// The thread that was running, or TKL_NONE.
int64_t tkl_event_tid(const struct tkl_event_formats *formats,
                      const struct tkl_event_format *format, struct tkl_str payload);

// Every payload has common_flags after its id.
static inline enum tkl_cpu_context tkl_event_context(struct tkl_str payload)
{
    return payload.size > 2 ? tkl_linux_context((uint8_t)payload.data[2]) : TKL_CONTEXT_UNKNOWN;
}

// The fields of the format's `point`, for tkl_tracepoints_add.
void tkl_event_values(struct tkl_event_formats *formats, const struct tkl_event_format *format,
                      struct tkl_str payload,
                      struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS]);

// Passes the event to `points`, or else makes it a row of `event` with its fields as arguments.
// Here and below, a field that the payload is too short for is left out.
void tkl_event_import(struct tkl_event_formats *formats, struct tkl_event_format *format,
                      struct tkl_str payload, struct tkl_tracepoints *points,
                      const struct tkl_linux_origin *origin);

// Writes the fields of a record that the caller has begun.
void tkl_event_dump_payload(struct tkl_event_formats *formats,
                            const struct tkl_event_format *format, struct tkl_str payload,
                            struct tkl_record_sink *sink);
