// What a format provides. Each has a folder here and a row in the table in open.c.
#pragma once

#include "model/builder.h"
#include "readers/dump.h"
#include "readers/input.h"

// Damage part-way is no failure: keep what is good, and count the rest with tkl_builder_report.
// Fail when nothing at all can be read. `dump` uses its builder only to count such losses.
struct tkl_reader {
    const char *format;
    bool (*recognize)(struct tkl_str head);
    bool (*import)(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err);
    bool (*dump)(struct tkl_input *input, struct tkl_record_sink *sink, struct tkl_builder *builder,
                 struct tkl_error *err);
};

// The readers of what turns up inside other formats (see embedded.h): Chrome JSON, and ftrace text
// that is still a JSON string, quotes and all.
extern const struct tkl_reader *const tkl_embedded_json, *const tkl_embedded_ftrace;

// The input ended part-way through something. The value is the bytes that could not be used.
extern const struct tkl_stat tkl_stat_truncated;
