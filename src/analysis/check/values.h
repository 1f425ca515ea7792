// Sets of numbers that can be ranked exactly, in bounded memory. What occurs very often is short,
// so small numbers are only counted. The rest are listed, and go to a scratch file when the lists
// outgrow their budget.
#pragma once

#include "base/array.h"
#include "os/file.h"

#define TKL_SMALL_VALUES 16384

struct tkl_value_run {
    int64_t offset;
    size_t count;
};

// How often each small value occurs. The low bytes are apart, so that they stay in the cache.
struct tkl_small_counts {
    uint8_t low[TKL_SMALL_VALUES];
    uint32_t high[TKL_SMALL_VALUES];
    char stagger[320]; // or the busy start of every one would compete for the same cache sets
};

// False if the value is not small, or there are no counts.
static inline bool tkl_small_counts_add(struct tkl_small_counts *counts, int64_t value)
{
    if (TKL_UNLIKELY(!counts || (uint64_t)value >= TKL_SMALL_VALUES))
        return false;
    if (TKL_UNLIKELY(!++counts->low[value]))
        counts->high[value]++;
    return true;
}

static inline uint64_t tkl_small_count(const struct tkl_small_counts *counts, int64_t value)
{
    return (uint64_t)counts->high[value] << 8 | counts->low[value];
}

struct tkl_value_set {
    struct tkl_small_counts *small; // NULL until the set is large
    TKL_ARRAY(int64_t) listed;
    TKL_ARRAY(struct tkl_value_run) spilled;
};

// The sets of one thread, which share a budget.
struct tkl_value_store {
    struct tkl_value_set *sets;
    size_t set_count;
    size_t budget_bytes, listed_bytes, small_bytes;
    struct tkl_file scratch;
    int64_t scratch_bytes;
};

// Whatever this returns, call tkl_value_store_deinit.
bool tkl_value_store_init(struct tkl_value_store *store, size_t set_count, size_t budget_bytes);
void tkl_value_store_deinit(struct tkl_value_store *store);

bool tkl_value_set_make_room(struct tkl_value_set *set, struct tkl_value_store *store,
                             struct tkl_error *err);

static inline bool tkl_value_store_add(struct tkl_value_store *store, size_t index, int64_t value,
                                       struct tkl_error *err)
{
    struct tkl_value_set *set = &store->sets[index];
    if (tkl_small_counts_add(set->small, value))
        return true;
    if (set->listed.count == set->listed.capacity && !tkl_value_set_make_room(set, store, err))
        return false;
    set->listed.items[set->listed.count++] = value;
    return true;
}

// The union of some neighbouring sets in each of several stores.
struct tkl_value_view {
    const struct tkl_value_store *stores;
    size_t store_count;
    size_t first_set, set_count;
    int64_t min, max; // no value is outside them
};

// The value that has `index` others before it in order. There must be one.
bool tkl_values_select(struct tkl_value_view view, uint64_t index, int64_t *value,
                       struct tkl_error *err);
bool tkl_values_count_above(struct tkl_value_view view, int64_t limit, int64_t *count,
                            struct tkl_error *err);
