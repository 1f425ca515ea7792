// The encoding of a block of rows, for every table but the zones.
#pragma once

#include "model/rows.h"
#include "model/store.h"

#define TKL_BLOCK_ROWS 4096
#define TKL_BLOCK_ROW_BYTES ((size_t)256 << 10) // a block ends with the row that reaches this

// Empties the rows and readies them for that table.
void tkl_rows_reset(struct tkl_rows *rows, enum tkl_kind kind, int64_t first);
// False when memory runs out.
bool tkl_rows_push(struct tkl_rows *rows, const void *row, struct tkl_str bytes);

static inline bool tkl_rows_full(const struct tkl_rows *rows)
{
    return rows->count >= TKL_BLOCK_ROWS || rows->bytes.size >= TKL_BLOCK_ROW_BYTES;
}

// Puts the rows in order of their first column, keeping the order of equals.
bool tkl_rows_sort(struct tkl_rows *rows);

// All of the index entry for these rows but their place.
struct tkl_block tkl_rows_describe(const struct tkl_rows *rows, enum tkl_kind kind);
// The first and last time in rows of a timed table.
struct tkl_bounds tkl_rows_bounds(const struct tkl_rows *rows, enum tkl_kind kind);

bool tkl_rows_put(const struct tkl_rows *rows, enum tkl_kind kind, int64_t owner,
                  struct tkl_store *store, struct tkl_block *block, struct tkl_error *err);
// Leaves no rows on failure.
bool tkl_rows_get(struct tkl_rows *rows, struct tkl_store *store, const struct tkl_block *block,
                  struct tkl_error *err);
