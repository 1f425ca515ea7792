// The conditions of a search.
#include "sql/search.h"

static void drop_patterns(struct tkl_search *search)
{
    while (search->patterns.count > 0)
        free(search->patterns.items[--search->patterns.count].text);
}

void tkl_search_reset(struct tkl_search *search, const struct tkl_sql_table *table)
{
    drop_patterns(search);
    search->table = table;
    search->is_empty = false;
    search->bounded = search->not_null = 0;
    search->candidates = search->candidates_end = NULL;
    if (table->selected == TKL_NO_COLUMN)
        return;

    tkl_search_narrow(search, table->selected, (struct tkl_range){1, INT64_MAX});
    if (table->ts != TKL_NO_COLUMN) {
        // These spare blocks; `selected` has the last word.
        const struct tkl_filter *filter = &table->source->filter;
        tkl_search_narrow(search, table->ts, (struct tkl_range){INT64_MIN, filter->to_ts});
        tkl_search_narrow(search, table->end_ts != TKL_NO_COLUMN ? table->end_ts : table->ts,
                          (struct tkl_range){filter->from_ts, INT64_MAX});
    }
}

void tkl_search_deinit(struct tkl_search *search)
{
    drop_patterns(search);
    free(search->patterns.items);
}

void tkl_search_narrow(struct tkl_search *search, int column, struct tkl_range range)
{
    range = tkl_range_intersect(range, tkl_search_range(search, column));
    search->ranges[column] = range;
    search->bounded |= TKL_COLUMN_BIT(column);
    search->is_empty |= range.low > range.high;
}

uint32_t tkl_search_columns(const struct tkl_search *search)
{
    const struct tkl_sql_table *table = search->table;
    uint32_t columns = search->bounded | search->not_null | TKL_COLUMN_BIT(TKL_ID_COLUMN) |
                       TKL_COLUMN_BIT(table->locator);
    for (size_t i = 0; i < search->patterns.count; i++)
        columns |= TKL_COLUMN_BIT(search->patterns.items[i].column);
    if (search->bounded & TKL_COLUMN_BIT(table->end_ts))
        columns |= TKL_COLUMN_BIT(table->ts) | TKL_COLUMN_BIT(table->reach);
    return columns;
}

const uint32_t *tkl_search_first_candidate(const struct tkl_search *search, int64_t locator)
{
    const uint32_t *found = search->candidates;
    for (size_t count = (size_t)(search->candidates_end - found); count > 0; count /= 2)
        found += found[count / 2] < locator ? count - count / 2 : 0;
    return found;
}
