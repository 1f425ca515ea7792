// The lines of `dump`: one for each record, in any format. JSON is an object on each line, and tsv
// and csv hold the fields as JSON in their last column.
#pragma once

#include "cli/value.h"
#include "readers/dump.h"

// Set `format`; the rest starts zeroed.
struct tkl_dump_lines {
    enum tkl_format format;
    struct tkl_buffer out; // for the caller to send, between records

    struct tkl_buffer closers; // a bracket for each open object and array
    struct tkl_buffer spare;
    size_t fields_start; // in `out`
    bool follows_field;
};

void tkl_dump_lines_deinit(struct tkl_dump_lines *lines);

void tkl_dump_lines_header(struct tkl_dump_lines *lines);
// `name` is the record's, as tkl_value_write gives it in this format.
void tkl_dump_lines_begin(struct tkl_dump_lines *lines, const struct tkl_record *record,
                          struct tkl_str name);
void tkl_dump_lines_field(struct tkl_dump_lines *lines, const struct tkl_dump_field *field);
void tkl_dump_lines_end(struct tkl_dump_lines *lines);
