// The values in payloads: reading one of each type, and showing it as a field of `dump`.
#pragma once

#include "readers/dump.h"
#include "readers/etl/record.h"

#define TKL_ETL_UNIX_EPOCH INT64_C(116444736000000000) // as a FILETIME

// TraceLogging's numbers, and from 32 on what only the kernel uses.
enum tkl_etl_type {
    TKL_ETL_ABSENT,
    TKL_ETL_UTF16,
    TKL_ETL_TEXT,
    TKL_ETL_I8,
    TKL_ETL_U8,
    TKL_ETL_I16,
    TKL_ETL_U16,
    TKL_ETL_I32,
    TKL_ETL_U32,
    TKL_ETL_I64,
    TKL_ETL_U64,
    TKL_ETL_FLOAT,
    TKL_ETL_DOUBLE,
    TKL_ETL_BOOL,
    TKL_ETL_BINARY,
    TKL_ETL_UUID,
    TKL_ETL_FILETIME = 17,
    TKL_ETL_SYSTEMTIME,
    TKL_ETL_SID,
    TKL_ETL_HEX32,
    TKL_ETL_HEX64,
    TKL_ETL_COUNTED_UTF16,
    TKL_ETL_COUNTED_TEXT,
    TKL_ETL_STRUCT,
    TKL_ETL_COUNTED_BINARY,
    TKL_ETL_POINTER = 32,
    TKL_ETL_USER,      // a SID after two pointers, or a zero
    TKL_ETL_TIME_ZONE, // with the padding after it
    TKL_ETL_ADDRESSES, // to the end of the payload
    TKL_ETL_REST,
    TKL_ETL_TYPE_COUNT
};

struct tkl_etl_value {
    enum tkl_etl_type type;
    uint64_t number;      // of addresses, their width
    struct tkl_str bytes; // text has no terminator
};

// Fails the cursor for a type that has no values.
void tkl_etl_value_read(struct tkl_etl_value *value, struct tkl_cursor *in, enum tkl_etl_type type,
                        size_t pointer_size);

// Where fields go. `text` is scratch space, which the owner frees.
struct tkl_etl_output {
    struct tkl_record_sink *sink;
    struct tkl_buffer text;
};

// `hint` is TraceLogging's out type, or 0.
void tkl_etl_value_dump(struct tkl_etl_output *out, struct tkl_str key,
                        const struct tkl_etl_value *value, unsigned hint);
// Leaves out a zero GUID.
void tkl_etl_guid_dump(struct tkl_etl_output *out, struct tkl_str key, struct tkl_etl_guid guid);

// Text as UTF-8, which may be in `scratch`.
struct tkl_str tkl_etl_value_text(const struct tkl_etl_value *value, struct tkl_buffer *scratch);

// Whether an array of these is really one text, as .NET writes its strings and characters.
bool tkl_etl_is_character(enum tkl_etl_type type, unsigned hint);
