// Finds the blocks that a search wants.
#include "sql/search.h"

// The first segment whose owner is past `owner`, or with `or_equal` is at least that.
static const struct tkl_segment *find_owner(const struct tkl_sql_table *table, int64_t owner,
                                            bool or_equal)
{
    const struct tkl_segment *found = table->segments.items;
    for (size_t count = table->segments.count; count > 0; count /= 2) {
        int64_t middle = found[count / 2].stream->owner;
        if (middle < owner || (middle == owner && !or_equal))
            found += count - count / 2;
    }
    return found;
}

static void enter(struct tkl_walk *walk, const struct tkl_segment *segment)
{
    walk->next = (struct tkl_place){segment, 0};
    walk->is_first = true;
}

void tkl_walk_begin(struct tkl_walk *walk, const struct tkl_search *search)
{
    const struct tkl_sql_table *table = search->table;
    walk->locators = tkl_search_range(search, table->locator);
    enter(walk, tkl_sql_table_segment(table, walk->locators.low));
    walk->end = table->segments.items + (search->is_empty ? 0 : table->segments.count);
    if (search->bounded & TKL_COLUMN_BIT(table->owner)) {
        struct tkl_range owners = search->ranges[table->owner];
        const struct tkl_segment *first = find_owner(table, owners.low, true);
        const struct tkl_segment *end = find_owner(table, owners.high, false);
        enter(walk, TKL_MAX(walk->next.segment, first));
        walk->end = TKL_MIN(walk->end, end);
    }

    struct tkl_range ts = tkl_search_range(search, table->ts);
    struct tkl_range end_ts = tkl_search_range(search, table->end_ts);
    walk->wants_open = table->kind == TKL_KIND_ZONES && end_ts.low > ts.low;
    if (walk->wants_open && walk->locators.low == walk->locators.high) {
        walk->wants_open = false; // the zone's own block is the nearer way to it
        end_ts.low = INT64_MIN;
    }
    // A row that starts before `high` and ends after a later `low` is open at that `low`.
    walk->keys = tkl_range_intersect(ts, end_ts);
    walk->keys.high = TKL_MAX(walk->keys.low, walk->keys.high);
}

// The least locator from this one on that can match, or INT64_MAX.
static int64_t next_wanted(const struct tkl_walk *walk, const struct tkl_search *search,
                           int64_t locator)
{
    locator = TKL_MAX(locator, walk->locators.low);
    if (search->candidates) {
        const uint32_t *found = tkl_search_first_candidate(search, locator);
        locator = found < search->candidates_end ? *found : INT64_MAX;
    }
    return locator <= walk->locators.high ? locator : INT64_MAX;
}

// Takes turns to skip by time and by locator, until both agree on a block.
bool tkl_walk_next(struct tkl_walk *walk, const struct tkl_search *search, struct tkl_visit *visit)
{
    struct tkl_trace *trace = search->table->source->trace;
    while (walk->next.segment < walk->end) {
        const struct tkl_segment *segment = walk->next.segment;
        const struct tkl_stream *stream = segment->stream;
        if (!stream) {
            *visit = (struct tkl_visit){walk->next};
            enter(walk, walk->end);
            return true;
        }
        size_t index =
            tkl_stream_seek(trace, stream, walk->next.block, walk->keys.low, walk->keys.high);
        if (index >= stream->block_count) {
            enter(walk, segment + 1);
            continue;
        }
        *visit = (struct tkl_visit){{segment, index}, walk->wants_open && walk->is_first};
        walk->next.block = index + 1;
        walk->is_first = false;
        if (visit->inherits)
            return true;

        const struct tkl_block *block = tkl_stream_block(trace, stream, index);
        int64_t wanted = next_wanted(walk, search, segment->first + block->first);
        int64_t ordinal = wanted - segment->first;
        if (ordinal < block->first + block->count)
            return true;
        if (ordinal >= segment->count) {
            enter(walk, tkl_sql_table_segment(search->table, wanted));
        } else {
            size_t holder = tkl_stream_find(trace, stream, ordinal);
            if (holder > index && holder < stream->block_count)
                walk->next.block = holder;
        }
    }
    return false;
}
