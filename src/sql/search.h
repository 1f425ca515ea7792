// The rows that a scan wants, and how to find them: first the blocks, then the rows of each page.
#pragma once

#include "sql/table.h"

// Inclusive, and empty if `low` is the greater.
struct tkl_range {
    int64_t low, high;
};

#define TKL_RANGE_ALL ((struct tkl_range){INT64_MIN, INT64_MAX})
#define TKL_RANGE_EMPTY ((struct tkl_range){INT64_MAX, INT64_MIN})

static inline struct tkl_range tkl_range_intersect(struct tkl_range a, struct tkl_range b)
{
    return (struct tkl_range){TKL_MAX(a.low, b.low), TKL_MIN(a.high, b.high)};
}

struct tkl_sort_key {
    int column;
    bool descending;
};

// A name that must match a LIKE or GLOB pattern.
struct tkl_pattern {
    int column;
    bool is_glob;
    char *text;
};

struct tkl_search {
    const struct tkl_sql_table *table;
    bool is_empty;
    uint32_t bounded;  // the columns whose key (see tkl_page_key) must lie in their range
    uint32_t not_null; // the columns that must have a value
    struct tkl_range ranges[TKL_SQL_MAX_COLUMNS];
    TKL_ARRAY(struct tkl_pattern) patterns;
    // If not NULL, all the locators that can match, in order.
    const uint32_t *candidates, *candidates_end;
};

// Begins again with all the rows that the table shows. `search` is zeroed or was begun before.
void tkl_search_reset(struct tkl_search *search, const struct tkl_sql_table *table);
void tkl_search_deinit(struct tkl_search *search);
void tkl_search_narrow(struct tkl_search *search, int column, struct tkl_range range);

static inline struct tkl_range tkl_search_range(const struct tkl_search *search, int column)
{
    return search->bounded & TKL_COLUMN_BIT(column) ? search->ranges[column] : TKL_RANGE_ALL;
}

// Of a search that has candidates, the first from this locator on.
const uint32_t *tkl_search_first_candidate(const struct tkl_search *search, int64_t locator);

// The columns that its pages must have.
uint32_t tkl_search_columns(const struct tkl_search *search);

// A walk over the blocks that may hold its rows, in order of locator.
struct tkl_walk {
    struct tkl_place next;
    const struct tkl_segment *end;
    struct tkl_range locators, keys;
    bool wants_open; // zones count that began before `keys` and are still open
    bool is_first;   // of its segment
};

struct tkl_visit {
    struct tkl_place place;
    bool inherits; // the zones that are open at its start are to be found here
};

void tkl_walk_begin(struct tkl_walk *walk, const struct tkl_search *search);
bool tkl_walk_next(struct tkl_walk *walk, const struct tkl_search *search, struct tkl_visit *visit);

// Row i's value in a column is cells[column][rows[i]].
struct tkl_batch {
    int64_t *const *cells;
    const uint32_t *rows, *rows_end;
};

// The rows of a page that match. A zeroed one is empty.
struct tkl_selection {
    TKL_ARRAY(uint32_t) rows;
    size_t rejected;         // rows that were looked at in vain
    struct tkl_map verdicts; // on names, by the search's patterns
};

// Readies it for another search.
void tkl_selection_forget(struct tkl_selection *selection);
void tkl_selection_deinit(struct tkl_selection *selection);

// Any thread. False when memory runs out.
bool tkl_search_select(const struct tkl_search *search, const struct tkl_page *page, bool inherits,
                       struct tkl_selection *selection);
// Loads the page first, for a pass that has no use for the cache. Any thread.
bool tkl_search_visit(const struct tkl_search *search, struct tkl_visit visit,
                      struct tkl_decoder *decoder, struct tkl_page *page,
                      struct tkl_selection *selection, struct tkl_error *err);
