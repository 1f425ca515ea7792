// Builds an index by a counting sort: one pass to size the buckets and one to fill them.
#include "sql/index.h"

#define PASSES 2
#define ROWS_PER_BUCKET 2
#define ROW_BYTES (sizeof(uint32_t) + sizeof(uint8_t))

static void unbuild(struct tkl_index *index)
{
    free(index->bucket_starts);
    free(index->locators);
    free(index->tags);
    index->bucket_starts = index->locators = NULL;
    index->tags = NULL;
}

void tkl_indexes_clear(struct tkl_index **indexes)
{
    while (*indexes) {
        struct tkl_index *index = *indexes;
        *indexes = index->next;
        index->table->source->spare_bytes += index->size_bytes;
        unbuild(index);
        free(index);
    }
}

static uint64_t mix(uint64_t hash, int64_t key)
{
    hash = (hash ^ (uint64_t)key) * 0x9e3779b97f4a7c15;
    return (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
}

static uint64_t hash_of_row(const struct tkl_index *index, const struct tkl_page *page, size_t row)
{
    uint64_t hash = 0;
    for (uint32_t left = index->columns; left; left &= left - 1) {
        unsigned column = tkl_lowest_bit(left);
        enum tkl_cell_type type = index->table->columns[column].type;
        hash = mix(hash, tkl_page_key(page, type, page->cells[column][row]));
    }
    return hash;
}

static uint64_t hash_of_search(const struct tkl_index *index, const struct tkl_search *search)
{
    uint64_t hash = 0;
    for (uint32_t left = index->columns; left; left &= left - 1)
        hash = mix(hash, search->ranges[tkl_lowest_bit(left)].low);
    return hash;
}

// Counts each row in its bucket's slot and, once there are `locators`, stores it there. Returns how
// many rows there are, or SIZE_MAX if it had to stop: there may be `max_rows` at most.
static size_t visit_rows(struct tkl_index *index, uint32_t *slots, size_t max_rows,
                         struct tkl_decoder *decoder)
{
    const struct tkl_sql_table *table = index->table;
    struct tkl_search all = {table};
    struct tkl_page page = {.columns = index->columns | TKL_COLUMN_BIT(table->locator)};
    struct tkl_walk walk;
    size_t total = 0;
    tkl_walk_begin(&walk, &all);
    for (struct tkl_visit visit; tkl_walk_next(&walk, &all, &visit);) {
        if (table->source->interrupted || !tkl_sql_table_load(table, visit.place, decoder, &page) ||
            (total += page.count - page.own) > max_rows) {
            total = SIZE_MAX;
            break;
        }
        for (size_t row = page.own; row < page.count; row++) {
            uint64_t hash = hash_of_row(index, &page, row);
            uint32_t at = slots[tkl_mul_high(hash, index->bucket_count)]++;
            if (index->locators && at < max_rows) {
                index->locators[at] = (uint32_t)page.cells[table->locator][row];
                index->tags[at] = (uint8_t)hash;
            }
        }
    }
    tkl_page_deinit(&page);
    return total;
}

static bool build(struct tkl_index *index, size_t max_bytes, struct tkl_decoder *decoder)
{
    const struct tkl_sql_table *table = index->table;
    const struct tkl_segment *last = &table->segments.items[table->segments.count - 1];
    index->bucket_count = (size_t)table->row_count / ROWS_PER_BUCKET + 1;
    size_t start_count = index->bucket_count + 2;
    if (last->first + last->count > UINT32_MAX || start_count * sizeof(uint32_t) > max_bytes)
        return false;
    size_t max_rows = TKL_MIN((max_bytes - start_count * sizeof(uint32_t)) / ROW_BYTES, UINT32_MAX);
    uint32_t *starts = index->bucket_starts = calloc(start_count, sizeof *starts);
    size_t rows = starts ? visit_rows(index, starts + 2, max_rows, decoder) : 0;
    if (!starts || rows == SIZE_MAX || !(index->locators = calloc(rows + 1, sizeof(uint32_t))) ||
        !(index->tags = calloc(rows + 1, 1)))
        return false;

    // Each bucket's start lies one slot late, until filling moves it on to the next one's start.
    for (size_t i = 1; i < start_count; i++)
        starts[i] += starts[i - 1];
    if (visit_rows(index, starts + 1, rows, decoder) != rows || starts[index->bucket_count] != rows)
        return false;
    index->size_bytes = start_count * sizeof(uint32_t) + rows * ROW_BYTES;
    return true;
}

// A stranger in the bucket would cost a visit to its page, so those at either end are left out.
static void look_up(const struct tkl_index *index, struct tkl_search *search)
{
    uint64_t hash = hash_of_search(index, search);
    size_t bucket = tkl_mul_high(hash, index->bucket_count);
    size_t begin = index->bucket_starts[bucket], end = index->bucket_starts[bucket + 1];
    while (begin < end && index->tags[begin] != (uint8_t)hash)
        begin++;
    while (begin < end && index->tags[end - 1] != (uint8_t)hash)
        end--;
    search->candidates = index->locators + begin;
    search->candidates_end = index->locators + end;
    search->is_empty |= begin == end;
}

static struct tkl_index *find(struct tkl_index **indexes, const struct tkl_sql_table *table,
                              uint32_t columns)
{
    struct tkl_index *index = *indexes;
    while (index && (index->table != table || index->columns != columns))
        index = index->next;
    if (!index && (index = malloc(sizeof *index))) {
        *index = (struct tkl_index){table, columns, .next = *indexes};
        *indexes = index;
    }
    return index;
}

struct tkl_index *tkl_indexes_apply(struct tkl_index **indexes, struct tkl_search *search,
                                    struct tkl_decoder *decoder)
{
    const struct tkl_sql_table *table = search->table;
    uint32_t equal = 0;
    for (uint32_t left = search->bounded; left; left &= left - 1) {
        const struct tkl_range *range = &search->ranges[tkl_lowest_bit(left)];
        equal |= range->low == range->high ? left & -left : 0;
    }
    if (!(equal & ~TKL_COLUMN_BIT(table->owner)) || (equal & TKL_COLUMN_BIT(table->locator)))
        return NULL;

    struct tkl_index *index = find(indexes, table, equal);
    if (index && !index->tried && index->wasted_rows > PASSES * table->row_count) {
        index->tried = true;
        if (!build(index, table->source->spare_bytes / 4 * 3, decoder))
            unbuild(index);
        table->source->spare_bytes -= index->size_bytes;
    }
    if (index && index->locators)
        look_up(index, search);
    return index;
}
