// Runs a search, page by page, with the help of the session's cache and indexes.
#pragma once

#include "sql/groups.h"
#include "sql/ranking.h"
#include "sql/session.h"
#include "sql/totals.h"

// Zeroed, and then given its session, it is ready. Joins begin one again for each outer row.
struct tkl_scan {
    struct tkl_batch batch; // the present row is its first; empty at the end
    struct tkl_sql *sql;
    struct tkl_search search;
    struct tkl_delivery delivery;
    uint32_t page_columns;
    const struct tkl_page *page;
    struct tkl_walk walk;
    struct tkl_selection selection;
    struct tkl_index *index;
    struct tkl_groups *groups;
    struct tkl_totals *totals;
    struct tkl_ranking ranking;
    uint32_t ranked_row;
};

void tkl_scan_deinit(struct tkl_scan *scan);

// Finds the first batch, once the caller has set up `search` and `delivery`. A scan keeps to one
// table.
bool tkl_scan_begin(struct tkl_scan *scan, struct tkl_error *err);
bool tkl_scan_next_batch(struct tkl_scan *scan, struct tkl_error *err);

// The id of the present row, even if the delivery did not ask for ids.
bool tkl_scan_id(struct tkl_scan *scan, int64_t *id, struct tkl_error *err);
