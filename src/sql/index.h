// Automatic indexes, which SQLite does not make for virtual tables. A join on columns that the
// blocks are not ordered by scans the table for each outer row. Once such scans have wasted as much
// work as an index would take, one is built.
#pragma once

#include "sql/search.h"

// Locators, by a hash of some columns.
struct tkl_index {
    const struct tkl_sql_table *table;
    uint32_t columns;
    int64_t wasted_rows; // by scans that it would have spared; their callers add to it
    bool tried;
    size_t size_bytes;
    size_t bucket_count;
    uint32_t *bucket_starts; // and one more, for the end of the last
    uint32_t *locators;      // NULL until it is built
    uint8_t *tags;           // for each locator, some more bits of its hash
    struct tkl_index *next;
};

// Frees a list of them, which no search may be using.
void tkl_indexes_clear(struct tkl_index **indexes);

// Gives the search its candidates, if it has earned an index and there is room for one. Returns the
// index that it would use, built or not; NULL if there can be none.
struct tkl_index *tkl_indexes_apply(struct tkl_index **indexes, struct tkl_search *search,
                                    struct tkl_decoder *decoder);
