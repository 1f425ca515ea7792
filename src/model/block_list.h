// One stream's index while it is in memory: its blocks, and how the zones that outlive each turn
// out. Knowing that lets any block be decoded whole, alone.
#pragma once

#include "model/rows.h"
#include "model/store.h"

struct tkl_outcome {
    int64_t end_ts;   // INT64_MAX if the zone is still open at the end of the trace
    int64_t self_dur; // or TKL_UNFINISHED
};

struct tkl_listed_block {
    struct tkl_block block;
    size_t first_outcome, open_count;
    int64_t end_ts; // its greatest key, but for rows that never end
};

struct tkl_block_list {
    enum tkl_kind kind;
    int64_t owner;
    struct tkl_store *store;
    int64_t row_count;
    size_t dropped; // blocks that came before the first
    TKL_ARRAY(struct tkl_listed_block) blocks;
    TKL_ARRAY(struct tkl_outcome) outcomes;
};

// Leaves it with no blocks, and fit for more.
void tkl_block_list_deinit(struct tkl_block_list *list);

// `open_count` zones are open at the block's end. False when memory runs out.
bool tkl_block_list_add(struct tkl_block_list *list, const struct tkl_block *block,
                        size_t open_count);

// Discards that many.
void tkl_block_list_drop_first(struct tkl_block_list *list, size_t count);

// Records the outcome of the zone at this depth in every block from `since_block` on, a number
// that counts the dropped ones.
void tkl_block_list_settle(struct tkl_block_list *list, size_t since_block, size_t depth,
                           struct tkl_outcome outcome);

// After the last block: zones that are still open reach to the end of time.
void tkl_block_list_close(struct tkl_block_list *list);

// A block's outcomes, outermost first.
struct tkl_str tkl_block_list_outcomes(const struct tkl_block_list *list, size_t index);

// Stores the rows, if there are any, as the next block, and empties them for those that follow.
bool tkl_block_list_put_rows(struct tkl_block_list *list, struct tkl_rows *rows,
                             struct tkl_error *err);
// Adds a row, and does the same if that fills the block.
bool tkl_block_list_add_row(struct tkl_block_list *list, struct tkl_rows *rows, const void *row,
                            struct tkl_str bytes, struct tkl_error *err);
