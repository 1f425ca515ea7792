// Runs a search.
#include "sql/scan.h"

static void end_passes(struct tkl_scan *scan)
{
    tkl_groups_destroy(scan->groups);
    tkl_totals_destroy(scan->totals);
    scan->groups = NULL;
    scan->totals = NULL;
}

void tkl_scan_deinit(struct tkl_scan *scan)
{
    end_passes(scan);
    tkl_page_cache_release(&scan->sql->cache, scan->page);
    tkl_ranking_deinit(&scan->ranking);
    tkl_selection_deinit(&scan->selection);
    tkl_search_deinit(&scan->search);
}

static bool turn_to(struct tkl_scan *scan, struct tkl_place place, struct tkl_error *err)
{
    struct tkl_page_cache *cache = &scan->sql->cache;
    tkl_page_cache_release(cache, scan->page);
    scan->page = tkl_page_cache_get(cache, scan->search.table, place, scan->page_columns);
    return scan->page ? tkl_source_check(&scan->sql->source, err) : tkl_fail_memory(err);
}

static bool select_rows(struct tkl_scan *scan, bool inherits, struct tkl_error *err)
{
    if (!tkl_search_select(&scan->search, scan->page, inherits, &scan->selection))
        return tkl_fail_memory(err);
    if (scan->index)
        scan->index->wasted_rows += (int64_t)scan->selection.rejected;
    const uint32_t *rows = scan->selection.rows.items;
    scan->batch = (struct tkl_batch){scan->page->cells, rows, rows + scan->selection.rows.count};
    return true;
}

// Whether the present page has every row with these locators. In a join it mostly has.
static bool page_holds(const struct tkl_scan *scan, struct tkl_range locators)
{
    const struct tkl_page *page = scan->page;
    if (!page || page->columns != scan->page_columns || page->own == page->count)
        return false;
    const int64_t *cells = page->cells[scan->search.table->locator];
    return locators.low >= cells[page->own] && locators.high <= cells[page->count - 1];
}

// Turns to the page of the row with this id. `*row` is SIZE_MAX if there is none.
static bool turn_to_id(struct tkl_scan *scan, int64_t id, size_t *row, struct tkl_error *err)
{
    const struct tkl_sql_table *table = scan->search.table;
    const struct tkl_segment *segment = tkl_sql_table_segment(table, id);
    struct tkl_range wanted = {id, id};
    if (!page_holds(scan, wanted) && segment < table->segments.items + table->segments.count &&
        id >= segment->first) {
        size_t block = tkl_stream_find(table->source->trace, segment->stream, id - segment->first);
        if (block < segment->stream->block_count &&
            !turn_to(scan, (struct tkl_place){segment, block}, err))
            return false;
    }
    const struct tkl_page *page = scan->page;
    *row = page_holds(scan, wanted)
               ? page->own + (size_t)(id - page->cells[TKL_ID_COLUMN][page->own])
               : SIZE_MAX;
    return true;
}

// The children of a zone follow it on its track, and begin by the time it ends.
static bool narrow_to_children(struct tkl_scan *scan, int64_t parent, struct tkl_error *err)
{
    struct tkl_search *search = &scan->search;
    const struct tkl_sql_table *table = search->table;
    const struct tkl_segment *track = tkl_sql_table_segment(table, parent);
    if (track == table->segments.items + table->segments.count || parent < track->first) {
        search->is_empty = true;
        return true;
    }
    scan->page_columns |= TKL_COLUMN_BIT(table->ts) | TKL_COLUMN_BIT(table->end_ts);
    size_t row;
    if (!turn_to_id(scan, parent, &row, err))
        return false;

    struct tkl_range ids = {parent + 1, track->first + track->count - 1};
    if (row != SIZE_MAX) {
        const struct tkl_page *page = scan->page;
        const int64_t *ts = page->cells[table->ts], end_ts = page->cells[table->end_ts][row];
        if (ts[page->count - 1] > end_ts)
            ids.high =
                parent + (int64_t)(tkl_lower_bound(ts, row, page->count, end_ts + 1) - row) - 1;
        else
            tkl_search_narrow(search, table->ts, (struct tkl_range){INT64_MIN, end_ts});
    }
    tkl_search_narrow(search, TKL_ID_COLUMN, ids);
    return true;
}

bool tkl_scan_begin(struct tkl_scan *scan, struct tkl_error *err)
{
    struct tkl_search *search = &scan->search;
    struct tkl_sql *sql = scan->sql;
    end_passes(scan);
    tkl_selection_forget(&scan->selection);
    scan->batch = (struct tkl_batch){0};
    scan->page_columns = scan->delivery.columns | tkl_search_columns(search);

    struct tkl_range parents = tkl_search_range(search, search->table->parent);
    if (parents.low == parents.high && parents.low != TKL_NONE &&
        !narrow_to_children(scan, parents.low, err))
        return false;
    if (!search->is_empty)
        scan->index = tkl_indexes_apply(&sql->indexes, search, &sql->cache.decoder);
    if (search->is_empty)
        return true;

    switch (scan->delivery.way) {
    case TKL_DELIVER_BY_ID:
        if (page_holds(scan, tkl_search_range(search, search->table->locator))) {
            scan->walk.end = scan->walk.next.segment;
            return select_rows(scan, false, err);
        }
        tkl_walk_begin(&scan->walk, search);
        break;
    case TKL_DELIVER_GROUPED:
        if (!(scan->groups = tkl_groups_create(search, &scan->delivery, err)))
            return false;
        break;
    case TKL_DELIVER_MERGED:
        if (!(scan->totals = tkl_totals_create(search, scan->delivery.columns)))
            return tkl_fail_memory(err);
        break;
    case TKL_DELIVER_RANKED:
        scan->ranking.wanted = scan->ranking.taken = 0;
    }
    return tkl_scan_next_batch(scan, err);
}

static bool next_ranked_row(struct tkl_scan *scan, struct tkl_error *err)
{
    size_t row = SIZE_MAX;
    while (row == SIZE_MAX) {
        int64_t id;
        if (!tkl_ranking_next(&scan->ranking, &scan->search, scan->delivery.keys[0],
                              &scan->sql->cache.decoder, &id, err))
            return false;
        if (id == TKL_NONE)
            return true;
        if (!turn_to_id(scan, id, &row, err))
            return false;
    }
    scan->ranked_row = (uint32_t)row;
    scan->batch = (struct tkl_batch){scan->page->cells, &scan->ranked_row, &scan->ranked_row + 1};
    return true;
}

bool tkl_scan_next_batch(struct tkl_scan *scan, struct tkl_error *err)
{
    scan->batch.rows = scan->batch.rows_end;
    if (scan->groups)
        return tkl_groups_next(scan->groups, &scan->batch, err);
    if (scan->totals)
        return tkl_totals_next(scan->totals, &scan->batch, err);
    if (scan->delivery.way == TKL_DELIVER_RANKED)
        return next_ranked_row(scan, err);
    struct tkl_visit visit;
    while (scan->batch.rows == scan->batch.rows_end &&
           tkl_walk_next(&scan->walk, &scan->search, &visit)) {
        if (!turn_to(scan, visit.place, err) || !select_rows(scan, visit.inherits, err))
            return false;
    }
    return true;
}

// Groups hold only the columns asked for. SQLite gives no notice that it will want the rowid, as it
// does for a RIGHT JOIN, so in that rare case they are gathered anew.
static bool regroup_with_ids(struct tkl_scan *scan, struct tkl_error *err)
{
    uint64_t position =
        tkl_groups_position(scan->groups) - (uint64_t)(scan->batch.rows_end - scan->batch.rows);
    scan->delivery.columns |= TKL_COLUMN_BIT(TKL_ID_COLUMN);
    bool ok = tkl_scan_begin(scan, err);
    while (ok && scan->batch.rows < scan->batch.rows_end &&
           tkl_groups_position(scan->groups) <= position)
        ok = tkl_scan_next_batch(scan, err);
    if (!ok || scan->batch.rows == scan->batch.rows_end)
        return ok && tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "the trace has changed");
    scan->batch.rows = scan->batch.rows_end - (tkl_groups_position(scan->groups) - position);
    return true;
}

bool tkl_scan_id(struct tkl_scan *scan, int64_t *id, struct tkl_error *err)
{
    if (scan->groups && !(scan->delivery.columns & TKL_COLUMN_BIT(TKL_ID_COLUMN)) &&
        !regroup_with_ids(scan, err))
        return false;
    *id = scan->batch.cells[TKL_ID_COLUMN][*scan->batch.rows];
    return true;
}
