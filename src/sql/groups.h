// The rows of a search, delivered group by group, which spares SQLite its sort for GROUP BY.
// Groups come in SQL's order, and the rows of each in order of id.
#pragma once

#include "sql/search.h"

#define TKL_MAX_GROUP_KEYS 2

// How a scan delivers its rows.
struct tkl_delivery {
    enum {
        TKL_DELIVER_BY_ID,
        TKL_DELIVER_GROUPED, // by the keys
        TKL_DELIVER_RANKED,  // by the one key: see ranking.h
        TKL_DELIVER_MERGED,  // see totals.h
    } way;
    uint32_t columns; // in groups, none may be boxed
    struct tkl_sort_key keys[TKL_MAX_GROUP_KEYS];
    size_t key_count;
};

// What it takes to keep count of one group.
size_t tkl_groups_bytes_each(void);

// Counts the rows of each group. Rows are then gathered as many at a time as there is memory
// for. The search must stay as it is meanwhile.
struct tkl_groups *tkl_groups_create(const struct tkl_search *search,
                                     const struct tkl_delivery *delivery, struct tkl_error *err);
void tkl_groups_destroy(struct tkl_groups *groups);

// How many rows it has delivered.
uint64_t tkl_groups_position(const struct tkl_groups *groups);
// The batch is empty at the end.
bool tkl_groups_next(struct tkl_groups *groups, struct tkl_batch *batch, struct tkl_error *err);
