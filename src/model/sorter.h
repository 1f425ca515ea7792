// Sorts records of any size within the builder's budget, on disk if need be. Input that is in order
// already is only copied. One thread at a time may use a sorter.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "model/builder.h"

// Records come out by `key`, then by `order`, then as they went in.
struct tkl_sort_key {
    int64_t key;
    uint64_t order;
};

// Set `builder` and leave the rest zero. Failures go to the builder.
struct tkl_sorter {
    struct tkl_builder *builder;
    size_t count;

    struct tkl_buffer chunk; // the latest records
    struct tkl_sort_key last;
    bool unsorted;
    size_t granted_bytes;
    TKL_ARRAY(struct tkl_sorted_chunk) stored;
    struct tkl_merge *merge;
};

// Leaves it empty, and ready for use again.
void tkl_sorter_deinit(struct tkl_sorter *sorter);

// The record is `head` and then `tail`.
void tkl_sorter_add(struct tkl_sorter *sorter, struct tkl_sort_key key, struct tkl_str head,
                    struct tkl_str tail);

// The record lasts until the next call. Nothing may be added after the first.
bool tkl_sorter_next(struct tkl_sorter *sorter, struct tkl_sort_key *key, struct tkl_str *record);
