// A table as SQL sees it: its columns, where its rows lie, and how a block becomes a page of them.
#pragma once

#include <stdatomic.h>

#include "base/map.h"
#include "model/filter.h"
#include "model/rows.h"
#include "model/slices.h"

#define TKL_SQL_MAX_COLUMNS 24
#define TKL_NO_COLUMN (-1)
#define TKL_ID_COLUMN 0
#define TKL_BOX_HEADER_BYTES 4 // the size, which precedes boxed bytes
#define TKL_COLUMN_BIT(column) ((column) == TKL_NO_COLUMN ? 0 : UINT32_C(1) << (column))

// What a 64-bit cell means. The first four are the model's, but names are always plain.
enum tkl_cell_type {
    TKL_CELL_INT = TKL_COLUMN_INT,
    TKL_CELL_OPTIONAL = TKL_COLUMN_OPTIONAL,
    TKL_CELL_NAME = TKL_COLUMN_NAME,
    TKL_CELL_REAL = TKL_COLUMN_REAL, // a NaN is NULL
    // The place of bytes in the page's `boxes`, or 0 for NULL.
    TKL_CELL_BOXED_TEXT,
    TKL_CELL_BOXED_INT,
};

struct tkl_row_view;

struct tkl_sql_column {
    const char *name; // NULL for one that only scans use; those come last
    enum tkl_cell_type type;
    // In a table of the model's rows, the value is one of these.
    size_t cell;
    int64_t (*derive)(const struct tkl_row_view *row);
};

// Rows with consecutive locators: a stream, or with no stream a whole catalog as one block.
struct tkl_segment {
    const struct tkl_stream *stream;
    int64_t first, count;
};

struct tkl_place {
    const struct tkl_segment *segment;
    size_t block;
};

// Some columns of one block, in order of locator and of `ts`. A zeroed one is empty.
struct tkl_page {
    uint32_t columns; // which of them to load
    size_t count;
    size_t own; // rows before this one belong to earlier blocks: see model/slices.h
    int64_t *cells[TKL_SQL_MAX_COLUMNS];
    TKL_ARRAY(int64_t) storage;
    struct tkl_buffer boxes;
};

// Memory for one thread to decode in. A zeroed one is empty.
struct tkl_decoder {
    struct tkl_slices slices;
    struct tkl_rows rows;
    TKL_ARRAY(struct tkl_set_member) args;
    struct tkl_map latest_args;
};

// What the tables of a session share.
struct tkl_source {
    struct tkl_trace *trace;
    struct tkl_filter filter;
    size_t spare_bytes; // of the memory budget; indexes, groups and percentiles take from it
    atomic_bool interrupted;
};

// False once the session has been interrupted or the trace has failed. Any thread.
bool tkl_source_check(struct tkl_source *source, struct tkl_error *err);

struct tkl_sql_table {
    const char *name;
    enum tkl_kind kind;
    struct tkl_source *source;
    struct tkl_sql_column columns[TKL_SQL_MAX_COLUMNS];
    int column_count;

    // Columns with a part in finding rows. All but the first may be TKL_NO_COLUMN.
    int locator;  // rises through the table: `id`, or for args `arg_set_id`
    int alias;    // equals the locator wherever it is not NULL
    int owner;    // the stream's
    int parent;   // the id of the zone around this one
    int ts;       // what the blocks' keys cover,
    int end_ts;   // up to this
    int sum;      // `_end`, which is `ts + dur` even where `dur` is -1: see rewrite.h
    int reach;    // the greatest `end_ts` so far in the page; for a zone, its parent's row or -1
    int selected; // 0 in a row that is not shown

    TKL_ARRAY(struct tkl_segment) segments;
    int64_t row_count; // for args, a guess
    bool opened;

    // A block that cannot be read gives no rows. False when memory runs out.
    bool (*load)(const struct tkl_sql_table *table, struct tkl_place place,
                 struct tkl_decoder *decoder, struct tkl_page *page);
};

// Describes the table with the rows of this kind: `slice` for zones and `args` for their arguments.
// False for a kind that SQL does not show.
bool tkl_sql_table_init(struct tkl_sql_table *table, struct tkl_source *source, enum tkl_kind kind);
void tkl_sql_table_deinit(struct tkl_sql_table *table);
// Finds the segments, if it has not yet. False when memory runs out.
bool tkl_sql_table_open(struct tkl_sql_table *table);

// The first segment that holds this locator or a greater one; else the end of the segments.
const struct tkl_segment *tkl_sql_table_segment(const struct tkl_sql_table *table, int64_t locator);

// Fills the columns that `page->columns` asks for. Any thread. False when memory runs out.
bool tkl_sql_table_load(const struct tkl_sql_table *table, struct tkl_place place,
                        struct tkl_decoder *decoder, struct tkl_page *page);
void tkl_decoder_deinit(struct tkl_decoder *decoder);

// For the three kinds of table, each of which has a file.

void tkl_slice_table_describe(struct tkl_sql_table *table);
void tkl_args_table_describe(struct tkl_sql_table *table);
void tkl_row_table_describe(struct tkl_sql_table *table);

// Returns the new column's number.
int tkl_sql_table_add_column(struct tkl_sql_table *table, struct tkl_sql_column column);
int tkl_sql_table_find_column(const struct tkl_sql_table *table, const char *name);
// Whether the session's filter can leave anything out.
bool tkl_sql_table_is_filtered(const struct tkl_sql_table *table);
// Gives the `arg_set_id`, or TKL_NONE, of `count` zones of a track, from the ordinal `first` on.
void tkl_args_find_sets(struct tkl_trace *trace, const struct tkl_segment *track, int64_t first,
                        size_t count, struct tkl_rows *scratch, int64_t *sets);

// Pages.

void tkl_page_deinit(struct tkl_page *page);
// Makes room for this many rows. False when memory runs out.
bool tkl_page_resize(struct tkl_page *page, size_t count);
// Keeps a copy of the bytes and returns the cell for it.
int64_t tkl_page_box(struct tkl_page *page, struct tkl_str bytes);

// `cell` must not be 0.
static inline struct tkl_str tkl_page_unbox(const struct tkl_page *page, int64_t cell)
{
    const uint8_t *bytes = page->boxes.data + cell;
    return (struct tkl_str){(const char *)bytes,
                            tkl_load(bytes - TKL_BOX_HEADER_BYTES, TKL_BOX_HEADER_BYTES)};
}

static inline bool tkl_cell_is_boxed(enum tkl_cell_type type)
{
    return type >= TKL_CELL_BOXED_TEXT;
}

// The cell that is NULL, for a type other than INT and REAL.
static inline int64_t tkl_cell_null(enum tkl_cell_type type)
{
    return type == TKL_CELL_OPTIONAL ? TKL_NONE : 0;
}

// What stands for a cell in a test of equality: itself or, if boxed, a hash of its bytes.
static inline int64_t tkl_page_key(const struct tkl_page *page, enum tkl_cell_type type,
                                   int64_t cell)
{
    return cell && tkl_cell_is_boxed(type) ? (int64_t)tkl_str_hash(tkl_page_unbox(page, cell))
                                           : cell;
}

// Turns the bits of doubles into integers in the same order, and back.
static inline int64_t tkl_flip_real_bits(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

// The first index from `begin` to `end` whose value is at least `wanted`; else `end`.
static inline size_t tkl_lower_bound(const int64_t *values, size_t begin, size_t end,
                                     int64_t wanted)
{
    for (size_t count = end - begin; count > 0; count /= 2)
        begin += values[begin + count / 2] < wanted ? count - count / 2 : 0;
    return begin;
}
