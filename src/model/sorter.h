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

// For builders that forget, and before any record is taken. The first drops records with lesser
// keys, though not all. The second gives an empty sorter the same ones, unless memory runs out.
void tkl_sorter_forget(struct tkl_sorter *sorter, int64_t key);
bool tkl_sorter_share(struct tkl_sorter *copy, struct tkl_sorter *sorter);

// Faster ways for records that are one varint, of order 0.
void tkl_sorter_add_varint(struct tkl_sorter *sorter, int64_t key, uint32_t number);
// Between calls of tkl_sorter_next, takes such records for as long as they have none of
// `refused_bits` and are at hand. Returns how many, which may always be 0.
size_t tkl_sorter_next_varints(struct tkl_sorter *sorter, uint32_t refused_bits, int64_t *keys,
                               uint32_t *numbers, size_t most);
