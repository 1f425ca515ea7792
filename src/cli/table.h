// Rows to standard output, in any format. They are streamed: `table` takes its widths from the
// first thousand. JSON is an array with an object for each row.
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "cli/value.h"

struct tkl_table_cell {
    size_t end; // in `text`
    size_t columns;
    bool is_number;
};

struct tkl_table_column {
    size_t width;
    bool is_number, has_values;
};

struct tkl_table {
    enum tkl_format format;
    unsigned indent;          // for `table`; set it before the first row
    size_t max_text_columns;  // for `table`: longer text is cut. No limit unless set
    bool hides_empty_columns; // for `table`
    size_t row_count;

    struct tkl_buffer out, text;
    TKL_ARRAY(struct tkl_table_cell) cells; // waiting rows; for JSON, the keys
    TKL_ARRAY(struct tkl_table_column) columns;
    bool header_sent;
};

void tkl_table_begin(struct tkl_table *table, enum tkl_format format, const char *const *headers,
                     size_t column_count);
// A `table` under a heading: indented, with long text cut and empty columns left out.
void tkl_section_begin(struct tkl_table *table, const char *const *headers, size_t column_count);
// A value for each column. False once output has failed; the program reports that as it ends.
bool tkl_table_row(struct tkl_table *table, const struct tkl_value *values);
void tkl_table_end(struct tkl_table *table);

enum tkl_style {
    TKL_STYLE_PLAIN,
    TKL_STYLE_BOLD,
    TKL_STYLE_DIM,
    TKL_STYLE_ALERT,
};

// What switches to that style on standard output: nothing, unless it is a terminal with colour.
const char *tkl_style(enum tkl_style style);

// For the lines between tables.
void tkl_print_heading(const char *heading);
void tkl_print_text(struct tkl_str text, size_t max_columns);
