// The encoding of a block of zones: the stack that is open at its start, then begins and ends.
#pragma once

#include "model/block_list.h"
#include "model/slices.h"

#define TKL_BLOCK_EVENTS 16384          // decoded, a block then fits a core's own cache
#define TKL_RECORDED_BLOCK_EVENTS 32768 // which halves what the recorder spends on zstd's tables
#define TKL_MAX_BLOCK_EVENTS (1 << 18) // a block under a deep stack is longer, to pay for the stack
#define TKL_MAX_TS \
    (INT64_C(1) << 62) // zones lie within this of 0, so that a length cannot overflow

// A zone that began in an earlier block. Times here are in the track's unit.
struct tkl_inherited_zone {
    int64_t ordinal;
    int64_t start;
    int64_t self; // time so far outside its children
    tkl_name_id name;
    size_t since_block; // not stored
};

struct tkl_zone_block {
    uint32_t unit_ns;
    int64_t base; // the time from which the first event steps
    const struct tkl_inherited_zone *inherited;
    size_t inherited_count;
    const uint64_t *events; // twice the step from the event before, plus 1 for a begin
    size_t event_count;
    const uint64_t *names; // of the begins
    size_t begin_count;
    const uint64_t *abandoned; // as rows of struct tkl_slices
    size_t abandoned_count;
};

// Into work->payload. False when memory runs out.
bool tkl_zone_block_encode(const struct tkl_zone_block *block, struct tkl_workspace *work);

// What decoding leaves besides the columns.
struct tkl_slices_scratch {
    size_t capacity;
    uint32_t unit_ns;
    struct tkl_bounds keys;
    uint32_t *open; // open[1] to open[open_count] are the rows still open at the end
    size_t open_count;
};

// Rows that are open at the end of the block are left as if they ended there. Names from
// `name_count` up read as 0.
bool tkl_zone_block_get(struct tkl_slices *slices, struct tkl_store *store,
                        const struct tkl_block *block, size_t name_count, struct tkl_error *err);
