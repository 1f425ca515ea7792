// printf-style formats from a trace, which are never handed to the C library. The values' own kinds
// are trusted over the conversions, and a conversion that has no value stays as it is written.
#pragma once

#include "base/buffer.h"

#define TKL_UTRACE_MAX_FORMAT_WIDTH 1024 // and precision

enum tkl_utrace_format_kind {
    TKL_UTRACE_FORMAT_INTEGER, // signed or not, as the conversion says
    TKL_UTRACE_FORMAT_REAL,
    TKL_UTRACE_FORMAT_TEXT,
};

struct tkl_utrace_format_value {
    enum tkl_utrace_format_kind kind;
    uint8_t size_bytes; // of an integer: 1 to 8
    union {
        uint64_t integer;
        double real;
        struct tkl_str text; // UTF-8
    };
};

void tkl_utrace_format(struct tkl_buffer *out, struct tkl_str format,
                       const struct tkl_utrace_format_value *values, size_t count);
