// Writes the rows of one stream.
#pragma once

#include "model/builder.h"

#define TKL_MAX_ROW_BYTES ((size_t)16 << 20) // longer `bytes` are cut, and counted in `stats`

// `row` is the table's struct. `bytes` are copied, in the tables that have them.
void tkl_rows_append(struct tkl_row_writer *writer, const void *row, struct tkl_str bytes);

// The fast way in: a whole block, of at most TKL_BLOCK_ROWS rows that are in order and have no
// bytes. `cells` holds all of the first column, then all of the second.
void tkl_rows_append_columns(struct tkl_row_writer *writer, int64_t *cells, size_t count);

// Seals what is buffered and gives the buffer back to the budget. The writer can still be used.
void tkl_rows_flush(struct tkl_row_writer *writer);
