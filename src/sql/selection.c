// Finds the rows of a page that a search wants.
#include <sqlite3.h>

#include "sql/search.h"

void tkl_selection_forget(struct tkl_selection *selection)
{
    selection->rows.count = 0;
    if (selection->verdicts.count > 0) {
        tkl_map_deinit(&selection->verdicts);
        selection->verdicts = (struct tkl_map){0};
    }
}

void tkl_selection_deinit(struct tkl_selection *selection)
{
    free(selection->rows.items);
    tkl_map_deinit(&selection->verdicts);
}

struct span {
    size_t begin, end;
};

// The part of `span` where a rising column lies in `range`.
static struct span clip(struct span span, const int64_t *values, struct tkl_range range)
{
    if (range.low > INT64_MIN)
        span.begin = tkl_lower_bound(values, span.begin, span.end, range.low);
    if (range.high < INT64_MAX)
        span.end = tkl_lower_bound(values, span.begin, span.end, range.high + 1);
    return span;
}

static struct span clip_locators(const struct tkl_sql_table *table, const struct tkl_page *page,
                                 struct span span, struct tkl_range range)
{
    const int64_t *locators = page->cells[table->locator];
    if (span.begin == span.end || table->locator != TKL_ID_COLUMN)
        return clip(span, locators, range);
    // Ids are consecutive, so there is no need to search.
    int64_t first = locators[span.begin];
    range = tkl_range_intersect(range, (struct tkl_range){first, locators[span.end - 1]});
    if (range.low > range.high)
        return (struct span){span.end, span.end};
    return (struct span){span.begin + (size_t)(range.low - first),
                         span.begin + (size_t)(range.high - first) + 1};
}

static bool add_rows(struct tkl_selection *selection, struct span span)
{
    size_t count = span.end - span.begin;
    if (!tkl_array_reserve(&selection->rows, selection->rows.count + count + 1))
        return false;
    uint32_t *rows = selection->rows.items + selection->rows.count;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(span.begin + i);
    selection->rows.count += count;
    return true;
}

// Of the zones that begin before a time, only the last and those around it can be open then.
// Selects those from the row `first` on, and moves `span` past all that begin before.
static bool add_open_zones(const struct tkl_sql_table *table, const struct tkl_page *page,
                           int64_t ts, size_t first, struct span *span,
                           struct tkl_selection *selection)
{
    span->begin = tkl_lower_bound(page->cells[table->ts], span->begin, span->end, ts);
    for (int64_t row = (int64_t)span->begin - 1; row >= (int64_t)first;
         row = page->cells[table->reach][row])
        if (!tkl_array_push(&selection->rows, (uint32_t)row))
            return false;
    uint32_t *rows = selection->rows.items;
    for (size_t low = 0, high = selection->rows.count; low + 1 < high; low++, high--) {
        uint32_t row = rows[low];
        rows[low] = rows[high - 1];
        rows[high - 1] = row;
    }
    return true;
}

// Selects all the rows but those that the page's order or the candidates rule out.
static bool add_likely_rows(const struct tkl_search *search, const struct tkl_page *page,
                            bool inherits, struct tkl_selection *selection)
{
    const struct tkl_sql_table *table = search->table;
    struct span span = {page->own, page->count};
    int64_t least_end = tkl_search_range(search, table->end_ts).low;
    if (least_end > INT64_MIN && table->kind != TKL_KIND_ZONES)
        span.begin = tkl_lower_bound(page->cells[table->reach], 0, page->count, least_end);
    else if (least_end > INT64_MIN &&
             !add_open_zones(table, page, least_end, inherits ? 0 : page->own, &span, selection))
        return false;
    span = clip_locators(table, page, span, tkl_search_range(search, table->locator));
    if (search->bounded & TKL_COLUMN_BIT(table->ts))
        span = clip(span, page->cells[table->ts], search->ranges[table->ts]);
    if (!search->candidates || span.begin == span.end)
        return add_rows(selection, span);

    const int64_t *locators = page->cells[table->locator];
    for (const uint32_t *wanted = tkl_search_first_candidate(search, locators[span.begin]);
         wanted < search->candidates_end && *wanted <= locators[span.end - 1]; wanted++) {
        struct span found = clip_locators(table, page, span, (struct tkl_range){*wanted, *wanted});
        if (!add_rows(selection, found))
            return false;
        span.begin = found.end; // a set of arguments can be a candidate more than once
    }
    return true;
}

// Leaves in the selection the rows whose `cell` in this column meets the condition.
#define KEEP_IF(column, condition)                                          \
    do {                                                                    \
        const int64_t *cells = page->cells[column];                         \
        uint32_t *rows = selection->rows.items;                             \
        size_t kept = 0;                                                    \
        for (size_t i = 0, count = selection->rows.count; i < count; i++) { \
            const int64_t cell = cells[rows[i]];                            \
            rows[kept] = rows[i];                                           \
            kept += (condition);                                            \
        }                                                                   \
        selection->rows.count = kept;                                       \
    } while (0)

static bool matches(const struct tkl_search *search, size_t number, int64_t name,
                    struct tkl_map *verdicts)
{
    enum {
        UNKNOWN,
        DIFFERS,
        MATCHES
    };
    uint64_t verdict = tkl_map_get(verdicts, name, number);
    if (verdict == UNKNOWN) {
        const struct tkl_pattern *pattern = &search->patterns.items[number];
        const char *text = tkl_trace_name(search->table->source->trace, name)->text;
        bool differs = !text || (pattern->is_glob ? sqlite3_strglob(pattern->text, text)
                                                  : sqlite3_strlike(pattern->text, text, 0));
        verdict = differs ? DIFFERS : MATCHES;
        tkl_map_set(verdicts, name, number, verdict); // if it fails, we only work it out again
    }
    return verdict == MATCHES;
}

bool tkl_search_select(const struct tkl_search *search, const struct tkl_page *page, bool inherits,
                       struct tkl_selection *selection)
{
    selection->rows.count = 0;
    if (!add_likely_rows(search, page, inherits, selection))
        return false;
    size_t looked_at = selection->rows.count;

    for (uint32_t left = search->bounded; left; left &= left - 1) {
        unsigned column = tkl_lowest_bit(left);
        enum tkl_cell_type type = search->table->columns[column].type;
        uint64_t low = search->ranges[column].low, width = search->ranges[column].high - low;
        KEEP_IF(column, (uint64_t)tkl_page_key(page, type, cell) - low <= width);
    }
    for (uint32_t left = search->not_null; left; left &= left - 1) {
        unsigned column = tkl_lowest_bit(left);
        int64_t null = tkl_cell_null(search->table->columns[column].type);
        KEEP_IF(column, cell != null);
    }
    for (size_t number = 0; number < search->patterns.count; number++)
        KEEP_IF(search->patterns.items[number].column,
                matches(search, number, cell, &selection->verdicts));

    selection->rejected = looked_at - selection->rows.count;
    return true;
}

bool tkl_search_visit(const struct tkl_search *search, struct tkl_visit visit,
                      struct tkl_decoder *decoder, struct tkl_page *page,
                      struct tkl_selection *selection, struct tkl_error *err)
{
    if (!tkl_sql_table_load(search->table, visit.place, decoder, page) ||
        !tkl_search_select(search, page, visit.inherits, selection))
        return tkl_fail_memory(err);
    return tkl_source_check(search->table->source, err);
}
