// What a format provides. Each has a folder here and a row in the table in open.c.
#pragma once

#include "model/builder.h"
#include "readers/input.h"

// What the user chose for reading a trace. Zeroes are the defaults.
struct tkl_read_options {
    size_t memory_bytes;
    const char *symbols_directory;
    tkl_progress_fn *progress;
    void *progress_context;
};

// One of the source's own records, for `dump`.
struct tkl_record {
    struct tkl_str name; // as in `event_type`
    int64_t offset;      // in the input, of the record or of what carried it; or TKL_NO_OFFSET
    int64_t size_bytes;  // in the source's encoding, before any compression
    bool has_ts;
    int64_t ts;
    int64_t tid;           // or TKL_NONE
    int64_t cpu;           // or TKL_NONE
    struct tkl_str fields; // one CBOR map with text keys; empty if there are none or none is wanted
};

struct tkl_record_sink {
    void *context;
    bool wants_fields;
    // Lets a reader skip the work for records that would be dropped.
    bool (*wants)(void *context, struct tkl_str name);
    // Returns false to stop the dump, which is then no failure.
    bool (*take)(void *context, const struct tkl_record *record);
};

// Damage part-way is no failure: keep what is good, and count the rest with tkl_builder_report.
// Fail when nothing at all can be read. `dump` uses its builder only to count such losses.
struct tkl_reader {
    const char *format;
    bool (*recognize)(struct tkl_str head);
    bool (*import)(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err);
    bool (*dump)(struct tkl_input *input, const struct tkl_record_sink *sink,
                 struct tkl_builder *builder, struct tkl_error *err);
};

// The input ended part-way through something. The value is the bytes that could not be used.
extern const struct tkl_stat tkl_stat_truncated;
