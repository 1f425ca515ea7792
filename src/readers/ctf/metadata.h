// What a CTF trace's `metadata` file says: the types of its packets and events. CTF 1.8 writes it
// in TSDL and CTF 2 in JSON; both become this one description.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "base/map.h"

#define TKL_CTF_MAX_DEPTH 64

// The parts of a packet and of an event, in the order in which they are written.
enum tkl_ctf_scope {
    TKL_CTF_PACKET_HEADER,
    TKL_CTF_PACKET_CONTEXT,
    TKL_CTF_EVENT_HEADER,
    TKL_CTF_COMMON_CONTEXT,
    TKL_CTF_SPECIFIC_CONTEXT,
    TKL_CTF_PAYLOAD,
    TKL_CTF_SCOPES,
};

// What an integer tells the reader itself.
enum tkl_ctf_role {
    TKL_CTF_TIME,
    TKL_CTF_EVENT_ID,
    TKL_CTF_MAGIC,
    TKL_CTF_STREAM_CLASS_ID,
    TKL_CTF_STREAM_ID,
    TKL_CTF_PACKET_BITS,
    TKL_CTF_CONTENT_BITS,
    TKL_CTF_END_TIME,
    TKL_CTF_DISCARDED,
    TKL_CTF_SEQUENCE,
    TKL_CTF_CPU, // these three are producers' habits, and no part of the format
    TKL_CTF_PID,
    TKL_CTF_TID,
    TKL_CTF_ROLES,
};

enum tkl_ctf_kind {
    TKL_CTF_INTEGER,
    TKL_CTF_REAL,
    TKL_CTF_VARINT,
    TKL_CTF_STRING, // ends at a zero
    TKL_CTF_TEXT,   // has a length, and may end early at a zero
    TKL_CTF_BLOB,
    TKL_CTF_STRUCT,
    TKL_CTF_ARRAY,
    TKL_CTF_VARIANT,
};

enum tkl_ctf_order {
    TKL_CTF_NATIVE, // the trace's own
    TKL_CTF_LITTLE,
    TKL_CTF_BIG,
};

// The earlier field that holds a length, or selects a variant's option.
struct tkl_ctf_location {
    enum {
        TKL_CTF_NOWHERE,
        TKL_CTF_ABSOLUTE, // from the root of `scope`
        TKL_CTF_RELATIVE, // from the structure around this field, or `ups` further out
        TKL_CTF_NEAREST,  // from the innermost structure that has it
    } kind;
    enum tkl_ctf_scope scope;
    unsigned ups;
    struct tkl_str path; // names, with `separator` between them
    char separator;
};

// The values from `low` to `high`, of either signedness.
struct tkl_ctf_range {
    struct tkl_ctf_range *next;
    struct tkl_str label;
    uint64_t low, high;
};

static inline bool tkl_ctf_within(uint64_t value, uint64_t low, uint64_t high)
{
    return value - low <= high - low;
}

// Of a structure; or an option of a variant.
struct tkl_ctf_member {
    struct tkl_ctf_member *next;
    struct tkl_str name;
    const struct tkl_ctf_type *type;
    struct tkl_ctf_range *ranges; // that select it. TSDL has none, and goes by the labels
};

struct tkl_ctf_type {
    enum tkl_ctf_kind kind;
    uint64_t alignment; // in bits. That of its members may raise it
    uint64_t bits;      // of a number, or of one code unit of text
    enum tkl_ctf_order order;
    bool is_signed, is_bool, is_hex, is_character;
    bool is_reversed; // its bits run the other way from its bytes
    bool is_optional; // a variant that may select nothing
    unsigned roles;   // a bit for each
    struct tkl_str clock;
    struct tkl_ctf_range *labels;
    struct tkl_ctf_member *members;
    const struct tkl_ctf_type *element;
    uint64_t length; // elements or bytes, unless there is a location
    struct tkl_ctf_location location;
};

// Types flattened for decoding: see layout.h.
struct tkl_ctf_layout {
    struct tkl_ctf_field *fields;
    size_t count;
};

struct tkl_ctf_clock {
    struct tkl_str name, uid;
    uint64_t frequency;
    int64_t offset_seconds, offset_ticks; // of its zero, usually from 1970
    int64_t shift_ns;                     // puts it on the clock of the first trace in its folder
};

struct tkl_ctf_stream_class {
    uint64_t id;
    struct tkl_str clock_name;
    const struct tkl_ctf_type *packet_context, *event_header, *common_context;

    struct tkl_ctf_layout context, header;
    struct tkl_ctf_clock clock;
    uint8_t role_bits[TKL_CTF_ROLES]; // in the headers and the packet's context; 0 if absent
    struct tkl_map events;            // by id: the index + 1
    uint64_t only_event_id;           // for headers that hold none
    unsigned meanings;                // the importer's: a bit for each that its events have
};

struct tkl_ctf_event_class {
    struct tkl_str name;
    uint64_t id, stream_class_id;
    bool names_stream_class;
    const struct tkl_ctf_type *specific_context, *payload;

    struct tkl_ctf_layout body;  // both contexts and the payload
    struct tkl_ctf_sense *sense; // the importer's: see meaning.h
};

struct tkl_ctf_setting {
    struct tkl_str name, text;
};

// A zeroed one is empty.
struct tkl_ctf_metadata {
    int version; // 1 or 2
    enum tkl_ctf_order order;
    struct tkl_str uuid;
    const struct tkl_ctf_type *packet_header;
    TKL_ARRAY(struct tkl_ctf_setting) environment;
    TKL_ARRAY(struct tkl_ctf_clock) clocks;
    TKL_ARRAY(struct tkl_ctf_stream_class) stream_classes;
    TKL_ARRAY(struct tkl_ctf_event_class) event_classes;

    struct tkl_ctf_layout header;
    struct tkl_map stream_class_of; // by id: the index + 1
    size_t slot_count;

    struct tkl_arena arena;
    struct tkl_error fault; // the first. What was declared before it is kept
};

bool tkl_ctf_is_metadata(struct tkl_str head);

// Takes the file's bytes. Leaves a `fault` if any of them could not be used.
void tkl_ctf_metadata_parse(struct tkl_ctf_metadata *metadata, struct tkl_str bytes);
void tkl_ctf_metadata_deinit(struct tkl_ctf_metadata *metadata);

// A value of the environment, or empty.
struct tkl_str tkl_ctf_setting(const struct tkl_ctf_metadata *metadata, const char *name);

// For the two parsers. Their text has a terminator, and lasts as long as the metadata.

void tkl_ctf_parse_tsdl(struct tkl_ctf_metadata *metadata, struct tkl_str text);
void tkl_ctf_parse_json(struct tkl_ctf_metadata *metadata, struct tkl_str bytes);

// Keeps the first fault.
TKL_COLD TKL_PRINTF(2, 3) void tkl_ctf_fail(struct tkl_ctf_metadata *metadata, const char *format,
                                            ...);
// Passes `allocated` on, having made a fault of it if it is false.
bool tkl_ctf_allocated(struct tkl_ctf_metadata *metadata, bool allocated);
// A copy that lasts as long as the metadata; or NULL, with a fault.
void *tkl_ctf_keep(struct tkl_ctf_metadata *metadata, const void *data, size_t size);
// The same for text, which is empty on failure.
struct tkl_str tkl_ctf_keep_text(struct tkl_ctf_metadata *metadata, struct tkl_str text);
// The same for a type, which is checked and takes on its members' alignment. Never NULL.
const struct tkl_ctf_type *tkl_ctf_keep_type(struct tkl_ctf_metadata *metadata,
                                             struct tkl_ctf_type type);
// Each puts a copy at the end of a list, and returns the new end.
struct tkl_ctf_range **tkl_ctf_add_range(struct tkl_ctf_metadata *metadata,
                                         struct tkl_ctf_range **end, struct tkl_ctf_range range);
struct tkl_ctf_member **tkl_ctf_add_member(struct tkl_ctf_metadata *metadata,
                                           struct tkl_ctf_member **end,
                                           struct tkl_ctf_member member);
