// How a reader hands its source's own records to `dump`. Nothing is kept: each call is written out
// as it comes, so text need only last for that call.
//
//     if (tkl_dump_begin(sink, &record)) {
//         tkl_dump_text(sink, TKL_STR("name"), name);
//         tkl_dump_open_array(sink, TKL_STR("ids"));
//         tkl_dump_uint(sink, TKL_NO_KEY, id);
//         tkl_dump_close(sink);
//         tkl_dump_end(sink);
//     }
//     return !sink->stopped;
#pragma once

#include "base/error.h"
#include "base/str.h"
#include "model/args.h"
#include "model/schema.h"

enum tkl_record_scope {
    TKL_RECORD_PLAIN,
    TKL_RECORD_ENTER,
    TKL_RECORD_LEAVE, // is counted with its enter, as one record
};

struct tkl_record {
    struct tkl_str name; // as in `event_type`
    int64_t offset;      // in the input, of the record or of what carried it; or TKL_NO_OFFSET
    int64_t size_bytes;  // in the source's encoding, before any compression; or TKL_NONE
    int64_t thread;      // the source's own id for it, or TKL_NONE
    int64_t cpu;         // or TKL_NONE
    int64_t ts;
    bool has_ts;
    enum tkl_record_scope scope;
};

// A record of which only the name is known so far.
static inline struct tkl_record tkl_record_named(struct tkl_str name)
{
    return (struct tkl_record){name, TKL_NO_OFFSET, TKL_NONE, TKL_NONE, TKL_NONE};
}

enum tkl_field_type {
    TKL_FIELD_NULL,
    TKL_FIELD_BOOL,
    TKL_FIELD_INT,
    TKL_FIELD_UINT,
    TKL_FIELD_FLOAT, // a real that has only single precision
    TKL_FIELD_REAL,
    TKL_FIELD_TEXT,
    TKL_FIELD_BYTES,
    TKL_FIELD_OBJECT, // the fields up to the matching close are its members
    TKL_FIELD_ARRAY,  // likewise, and their keys are ignored
    TKL_FIELD_CLOSE,
};

#define TKL_NO_KEY ((struct tkl_str){0})

struct tkl_dump_field {
    struct tkl_str key;
    enum tkl_field_type type;
    union {
        int64_t integer;
        double real;
        struct tkl_str text;
    };
};

// The first member of whatever takes the records.
struct tkl_record_sink {
    bool stopped; // it has had enough: stop reading, which is then no failure
    // Lets a reader skip in bulk what `begin` would refuse.
    bool (*wants)(struct tkl_record_sink *sink, struct tkl_str name);
    bool (*begin)(struct tkl_record_sink *sink, const struct tkl_record *record);
    void (*field)(struct tkl_record_sink *sink, const struct tkl_dump_field *field);
    void (*end)(struct tkl_record_sink *sink);
    // NULL unless only sizes are wanted. A reader may then give totals instead of records.
    void (*add_size)(struct tkl_record_sink *sink, struct tkl_str name, int64_t count,
                     int64_t size_bytes);
};

// If this is true, the record's fields are wanted, and then its end.
static inline bool tkl_dump_begin(struct tkl_record_sink *sink, const struct tkl_record *record)
{
    return !sink->stopped && sink->begin(sink, record);
}

// Also closes whatever is still open.
static inline void tkl_dump_end(struct tkl_record_sink *sink)
{
    sink->end(sink);
}

// clang-format off
#define TKL_DUMP_FIELD(sink, key, TYPE, ...) \
    (sink)->field(sink, &(struct tkl_dump_field){key, TKL_FIELD_##TYPE, __VA_ARGS__})
#define tkl_dump_null(sink, key)         TKL_DUMP_FIELD(sink, key, NULL, .integer = 0)
#define tkl_dump_bool(sink, key, value)  TKL_DUMP_FIELD(sink, key, BOOL, .integer = (value) != 0)
#define tkl_dump_int(sink, key, value)   TKL_DUMP_FIELD(sink, key, INT, .integer = (value))
#define tkl_dump_uint(sink, key, value)  TKL_DUMP_FIELD(sink, key, UINT, .integer = (int64_t)(value))
#define tkl_dump_float(sink, key, value) TKL_DUMP_FIELD(sink, key, FLOAT, .real = (value))
#define tkl_dump_real(sink, key, value)  TKL_DUMP_FIELD(sink, key, REAL, .real = (value))
#define tkl_dump_text(sink, key, value)  TKL_DUMP_FIELD(sink, key, TEXT, .text = (value))
#define tkl_dump_bytes(sink, key, value) TKL_DUMP_FIELD(sink, key, BYTES, .text = (value))
#define tkl_dump_open_object(sink, key)  TKL_DUMP_FIELD(sink, key, OBJECT, .integer = 0)
#define tkl_dump_open_array(sink, key)   TKL_DUMP_FIELD(sink, key, ARRAY, .integer = 0)
#define tkl_dump_close(sink)             TKL_DUMP_FIELD(sink, TKL_NO_KEY, CLOSE, .integer = 0)
// clang-format on

// A name is its id here: only a caller that has the trace can give its text.
static inline void tkl_dump_arg(struct tkl_record_sink *sink, struct tkl_str key,
                                struct tkl_arg value)
{
    if (value.type == TKL_ARG_TYPE_TEXT)
        tkl_dump_text(sink, key, value.text);
    else if (value.type == TKL_ARG_TYPE_INT)
        tkl_dump_int(sink, key, value.integer);
    else if (value.type == TKL_ARG_TYPE_REAL)
        tkl_dump_real(sink, key, value.real);
    else if (value.type == TKL_ARG_TYPE_BOOL)
        tkl_dump_bool(sink, key, value.integer);
    else if (value.type == TKL_ARG_TYPE_NULL)
        tkl_dump_null(sink, key);
    else
        tkl_dump_uint(sink, key, value.integer);
}
