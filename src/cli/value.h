// One value of a report, and how each output format writes it.
#pragma once

#include "base/buffer.h"

enum tkl_format {
    TKL_FORMAT_TABLE, // for people
    TKL_FORMAT_TSV,
    TKL_FORMAT_CSV,
    TKL_FORMAT_JSON,
};

// Only `table` tells the kinds of integer apart.
enum tkl_value_type {
    TKL_VALUE_NULL,
    TKL_VALUE_TEXT,
    TKL_VALUE_REAL,
    TKL_VALUE_PERCENT, // a real from 0 to 100
    TKL_VALUE_INT,
    TKL_VALUE_COUNT,
    TKL_VALUE_DURATION,
    TKL_VALUE_SECONDS, // nanoseconds since the start of the trace
    TKL_VALUE_BYTES,
};

struct tkl_value {
    enum tkl_value_type type;
    union {
        int64_t integer;
        double real;
        struct tkl_str text;
    };
};

#define TKL_NULL ((struct tkl_value){TKL_VALUE_NULL})
#define TKL_INT(n) ((struct tkl_value){TKL_VALUE_INT, .integer = (int64_t)(n)})
#define TKL_COUNT(n) ((struct tkl_value){TKL_VALUE_COUNT, .integer = (int64_t)(n)})
#define TKL_DURATION(ns) ((struct tkl_value){TKL_VALUE_DURATION, .integer = (ns)})
#define TKL_SECONDS(ns) ((struct tkl_value){TKL_VALUE_SECONDS, .integer = (ns)})
#define TKL_BYTES(n) ((struct tkl_value){TKL_VALUE_BYTES, .integer = (int64_t)(n)})
#define TKL_REAL(x) ((struct tkl_value){TKL_VALUE_REAL, .real = (x)})

// NULL where the text's data is.
static inline struct tkl_value tkl_text_value(struct tkl_str text)
{
    return (struct tkl_value){text.data ? TKL_VALUE_TEXT : TKL_VALUE_NULL, .text = text};
}

static inline struct tkl_value tkl_string_value(const char *text)
{
    return tkl_text_value(tkl_str_of(text));
}

// NULL for TKL_NONE.
static inline struct tkl_value tkl_optional_value(int64_t value)
{
    return value == -1 ? TKL_NULL : TKL_INT(value);
}

// To two decimals; NULL if the whole is nothing.
struct tkl_value tkl_percent_value(int64_t part, int64_t whole);

// For `table`, cuts text at `max_columns` and returns the columns taken.
size_t tkl_value_write(struct tkl_buffer *out, struct tkl_value value, enum tkl_format format,
                       size_t max_columns);

// Sends the buffer to standard output and empties it. If that is a terminal and the buffer holds
// tsv or csv, control characters are shown rather than obeyed. False once output has failed.
bool tkl_output_send(struct tkl_buffer *out, enum tkl_format format);
// Passes `allocated` on. If it is false, so is tkl_output_finish: the output lacks something.
bool tkl_output_allocated(bool allocated);
// The text of a buffer that is meant for the output, and likewise fails it.
struct tkl_str tkl_output_text(const struct tkl_buffer *text);
// Whether everything sent has arrived. If not, errno says why.
bool tkl_output_finish(void);
