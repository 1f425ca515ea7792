// A block of rows, decoded.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "model/trace.h"

// A zeroed one is empty. Load one after another into the same struct, which keeps its memory.
struct tkl_rows {
    size_t count;
    size_t width;          // columns in a row
    int64_t first;         // the ordinal of row 0
    bool by_column;        // only on their way to a block: `cells` holds one column after another
    uint32_t only_columns; // set to TKL_FIELD_BITs, loads just those, for tkl_rows_column
    TKL_ARRAY(int64_t) cells;
    TKL_ARRAY(uint64_t) byte_ends; // for each row, in the tables that have bytes
    struct tkl_buffer bytes;
};

void tkl_rows_deinit(struct tkl_rows *rows);

// False, leaving no rows, when the block cannot be read.
bool tkl_rows_load(struct tkl_rows *rows, struct tkl_trace *trace, const struct tkl_stream *stream,
                   size_t index);

// Loads the block that holds this ordinal. False if there is none.
bool tkl_rows_load_row(struct tkl_rows *rows, struct tkl_trace *trace,
                       const struct tkl_stream *stream, int64_t ordinal);

// Where a timed row of a block ends. A span whose end is not known reaches to the next row of its
// stream, or else to the end of the trace.
int64_t tkl_row_end(struct tkl_trace *trace, const struct tkl_stream *stream,
                    const struct tkl_rows *rows, size_t row);

// Points at the table's struct.
static inline const void *tkl_rows_at(const struct tkl_rows *rows, size_t row)
{
    return rows->cells.items + row * rows->width;
}

#define TKL_FIELD_INDEX(type, field) (offsetof(struct type, field) / sizeof(int64_t))
#define TKL_FIELD_BIT(type, field) (UINT32_C(1) << TKL_FIELD_INDEX(type, field))
#define tkl_rows_column(rows, type, field) \
    ((const int64_t *)(rows)->cells.items + TKL_FIELD_INDEX(type, field) * (rows)->count)

static inline struct tkl_str tkl_rows_bytes(const struct tkl_rows *rows, size_t row)
{
    if (!rows->bytes.size)
        return TKL_STR("");
    size_t start = row ? rows->byte_ends.items[row - 1] : 0;
    return (struct tkl_str){(const char *)rows->bytes.data + start,
                            rows->byte_ends.items[row] - start};
}

// Walks the rows of one kind whose blocks have keys between the two. Rows outside them come too.
//
//     struct tkl_row_scan scan = {trace, TKL_KIND_FRAME, INT64_MIN, INT64_MAX};
//     for (const struct tkl_frame *frame; (frame = tkl_row_scan_next(&scan));)
struct tkl_row_scan {
    struct tkl_trace *trace;
    enum tkl_kind kind;
    int64_t min_key, max_key;
    size_t stream, block, row;
    struct tkl_rows rows; // released at the end; a caller that stops early does so itself
};

const void *tkl_row_scan_next(struct tkl_row_scan *scan);
