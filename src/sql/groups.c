// A counting sort on all cores. The blocks are split into consecutive shares, and each share counts
// its rows in each group, which fixes every row's position in the result. A second pass stores the
// rows whose positions lie in a window, and is repeated for as many windows as the result fills.
#include "sql/groups.h"

#include "os/memory.h"
#include "sql/shares.h"

#define BATCH_ROWS 256

struct group {
    int64_t key[TKL_MAX_GROUP_KEYS];
    const struct tkl_groups *owner; // for qsort
    uint64_t end;                   // the position after its last row
};

// One share's rows of one group.
struct run {
    uint64_t start, count;
    uint64_t next; // in the present pass
};

// A column in the window, as 32-bit words: one if its values lie close enough, else two.
struct field {
    int column;
    int64_t base;
    size_t offset;
    bool is_wide;
};

// What one share has found.
struct tally {
    struct tkl_range extents[TKL_SQL_MAX_COLUMNS]; // of each field's values
    struct tkl_map run_of_key;
    TKL_ARRAY(struct run) runs;
};

struct tkl_groups {
    const struct tkl_sql_table *table;
    struct tkl_delivery delivery;
    struct tkl_shares shares;
    struct tally tallies[TKL_MAX_WORKERS];
    TKL_ARRAY(struct group) groups;
    uint64_t total;

    struct field fields[TKL_SQL_MAX_COLUMNS]; // all that is delivered but the keys
    size_t field_count, row_words;
    uint32_t *window;
    size_t window_bytes, taken_bytes;
    uint64_t window_start, window_end;

    uint64_t position;
    size_t group;
    int64_t *cells[TKL_SQL_MAX_COLUMNS];
    uint32_t rows[BATCH_ROWS];
    int64_t batch[TKL_SQL_MAX_COLUMNS][BATCH_ROWS];
};

size_t tkl_groups_bytes_each(void)
{
    // Maps and arrays are up to four times and twice as large as what they hold.
    return tkl_worker_count() *
           (4 * sizeof(struct tkl_map_slot) + 2 * (sizeof(struct run) + sizeof(struct group)));
}

// With one key, it stands for both.
static const int64_t *key_cells(const struct tkl_groups *groups, const struct tkl_share *share,
                                size_t key)
{
    return share->page.cells[groups->delivery.keys[key % groups->delivery.key_count].column];
}

TKL_VECTORIZED static void widen(struct tkl_range *extent, const int64_t *cells, size_t count)
{
    int64_t low = extent->low, high = extent->high;
    for (size_t i = 0; i < count; i++) {
        low = TKL_MIN(low, cells[i]);
        high = TKL_MAX(high, cells[i]);
    }
    *extent = (struct tkl_range){low, high};
}

static bool count_rows(const struct tkl_groups *groups, const struct tkl_share *share,
                       struct tally *tally)
{
    for (size_t i = 0; i < groups->field_count; i++)
        widen(&tally->extents[i], share->page.cells[groups->fields[i].column], share->page.count);
    const int64_t *a = key_cells(groups, share, 0), *b = key_cells(groups, share, 1);
    for (size_t i = 0, count = share->selection.rows.count; i < count; i++) {
        uint32_t row = share->selection.rows.items[i];
        uint64_t number = tkl_map_get(&tally->run_of_key, a[row], b[row]);
        if (TKL_UNLIKELY(!number)) {
            number = tally->runs.count + 1;
            if (!tkl_array_extend(&tally->runs, number) ||
                !tkl_map_set(&tally->run_of_key, a[row], b[row], number))
                return false;
        }
        tally->runs.items[number - 1].count++;
    }
    return true;
}

static void store_rows(const struct tkl_groups *groups, const struct tkl_share *share,
                       struct tally *tally)
{
    const int64_t *a = key_cells(groups, share, 0), *b = key_cells(groups, share, 1);
    const struct tkl_map run_of_key = tally->run_of_key;
    const uint64_t start = groups->window_start, size = groups->window_end - start;

    for (size_t i = 0, count = share->selection.rows.count; i < count; i++) {
        uint32_t row = share->selection.rows.items[i];
        uint64_t number = tkl_map_get(&run_of_key, a[row], b[row]);
        uint64_t at = number ? tally->runs.items[number - 1].next++ - start : size;
        if (at >= size)
            continue;
        uint32_t *words = groups->window + at * groups->row_words;
        for (const struct field *field = groups->fields;
             field < groups->fields + groups->field_count; field++) {
            uint64_t value =
                (uint64_t)share->page.cells[field->column][row] - (uint64_t)field->base;
            words[field->offset] = (uint32_t)value;
            if (field->is_wide)
                words[field->offset + 1] = (uint32_t)(value >> 32);
        }
    }
}

static bool run_share(void *context, unsigned worker, size_t index, struct tkl_error *err)
{
    (void)worker;
    struct tkl_groups *groups = context;
    struct tkl_share *share = &groups->shares.items[index];
    struct tally *tally = &groups->tallies[index];
    for (size_t i = 0; i < groups->field_count; i++)
        tally->extents[i] = TKL_RANGE_EMPTY;
    for (size_t i = 0; i < tally->runs.count; i++)
        tally->runs.items[i].next = tally->runs.items[i].start;

    while (share->next < share->end) {
        if (!tkl_share_advance(&groups->shares, share, err))
            return false;
        if (groups->window)
            store_rows(groups, share, tally);
        else if (!count_rows(groups, share, tally))
            return tkl_fail_memory(err);
    }
    return true;
}

static bool run_pass(struct tkl_groups *groups, struct tkl_error *err)
{
    tkl_shares_rewind(&groups->shares);
    return tkl_parallel_for(groups->shares.count, run_share, groups, err);
}

static int compare_cells(const struct tkl_sql_table *table, int column, int64_t a, int64_t b)
{
    enum tkl_cell_type type = table->columns[column].type;
    if (type != TKL_CELL_INT && (a == tkl_cell_null(type) || b == tkl_cell_null(type)))
        return TKL_ORDER(a != tkl_cell_null(type), b != tkl_cell_null(type));
    if (type != TKL_CELL_NAME)
        return TKL_ORDER(a, b);
    struct tkl_trace *trace = table->source->trace;
    int order = tkl_str_compare(tkl_name_text(tkl_trace_name(trace, a)),
                                tkl_name_text(tkl_trace_name(trace, b)));
    return order ? TKL_ORDER(order, 0) : TKL_ORDER(a, b);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    const struct tkl_delivery *delivery = &a->owner->delivery;
    for (size_t i = 0; i < delivery->key_count; i++) {
        int order = compare_cells(a->owner->table, delivery->keys[i].column, a->key[i], b->key[i]);
        if (order)
            return delivery->keys[i].descending ? -order : order;
    }
    return 0;
}

// Lists the groups of all shares in order, and gives each run its place.
static bool lay_out(struct tkl_groups *groups)
{
    for (size_t i = 0; i < groups->shares.count; i++) {
        const struct tkl_map *map = &groups->tallies[i].run_of_key;
        for (size_t slot = 0; slot < map->capacity; slot++) {
            const uint64_t *key = map->slots[slot].key;
            struct group group = {{(int64_t)key[0], (int64_t)key[1]}, groups};
            bool is_new = map->slots[slot].value != 0;
            for (size_t earlier = 0; is_new && earlier < i; earlier++)
                is_new = !tkl_map_get(&groups->tallies[earlier].run_of_key, key[0], key[1]);
            if (is_new && !tkl_array_push(&groups->groups, group))
                return false;
        }
    }
    tkl_array_sort(&groups->groups, compare_groups);

    for (size_t i = 0; i < groups->groups.count; i++) {
        struct group *group = &groups->groups.items[i];
        for (size_t share = 0; share < groups->shares.count; share++) {
            struct tally *tally = &groups->tallies[share];
            uint64_t number = tkl_map_get(&tally->run_of_key, group->key[0], group->key[1]);
            if (number) {
                tally->runs.items[number - 1].start = groups->total;
                groups->total += tally->runs.items[number - 1].count;
            }
        }
        group->end = groups->total;
    }
    return true;
}

static void choose_fields(struct tkl_groups *groups)
{
    uint32_t stored = groups->delivery.columns;
    for (size_t i = 0; i < groups->delivery.key_count; i++) {
        stored &= ~TKL_COLUMN_BIT(groups->delivery.keys[i].column);
        groups->delivery.columns |= TKL_COLUMN_BIT(groups->delivery.keys[i].column);
    }
    for (; stored; stored &= stored - 1)
        groups->fields[groups->field_count++].column = (int)tkl_lowest_bit(stored);
    for (size_t column = 0; column < TKL_SQL_MAX_COLUMNS; column++)
        groups->cells[column] = groups->batch[column];
    for (uint32_t i = 0; i < BATCH_ROWS; i++)
        groups->rows[i] = i;
}

static void size_fields(struct tkl_groups *groups)
{
    for (size_t i = 0; i < groups->field_count; i++) {
        struct tkl_range extent = TKL_RANGE_EMPTY;
        for (size_t share = 0; share < groups->shares.count; share++) {
            extent.low = TKL_MIN(extent.low, groups->tallies[share].extents[i].low);
            extent.high = TKL_MAX(extent.high, groups->tallies[share].extents[i].high);
        }
        struct field *field = &groups->fields[i];
        field->base = extent.low;
        field->is_wide = (uint64_t)extent.high - (uint64_t)extent.low > UINT32_MAX;
        field->offset = groups->row_words;
        groups->row_words += 1 + field->is_wide;
    }
}

static bool make_window(struct tkl_groups *groups)
{
    size_fields(groups);
    if (groups->row_words == 0) {
        groups->window_end = groups->total; // the counts are all there is to it
        return true;
    }
    // Half of what is left, so that the statement's other scans have some too.
    size_t *spare_bytes = &groups->table->source->spare_bytes;
    size_t row_bytes = groups->row_words * sizeof(uint32_t);
    size_t bytes = TKL_MIN(groups->total * row_bytes, *spare_bytes / 2);
    bytes = TKL_MAX(bytes, BATCH_ROWS * row_bytes);
    if (bytes > TKL_HUGE_PAGE_BYTES)
        bytes += -bytes % TKL_HUGE_PAGE_BYTES;
    groups->window = tkl_pages_alloc(bytes);
    groups->window_bytes = bytes;
    groups->taken_bytes = TKL_MIN(bytes, *spare_bytes);
    *spare_bytes -= groups->taken_bytes;
    return groups->window != NULL;
}

struct tkl_groups *tkl_groups_create(const struct tkl_search *search,
                                     const struct tkl_delivery *delivery, struct tkl_error *err)
{
    struct tkl_groups *groups = calloc(1, sizeof *groups);
    if (!groups) {
        tkl_fail_memory(err);
        return NULL;
    }
    groups->table = search->table;
    groups->delivery = *delivery;
    choose_fields(groups);
    if ((tkl_shares_init(&groups->shares, search, groups->delivery.columns) ||
         tkl_fail_memory(err)) &&
        run_pass(groups, err) && ((lay_out(groups) && make_window(groups)) || tkl_fail_memory(err)))
        return groups;
    tkl_groups_destroy(groups);
    return NULL;
}

void tkl_groups_destroy(struct tkl_groups *groups)
{
    if (!groups)
        return;
    for (size_t i = 0; i < groups->shares.count; i++) {
        tkl_map_deinit(&groups->tallies[i].run_of_key);
        free(groups->tallies[i].runs.items);
    }
    tkl_shares_deinit(&groups->shares);
    if (groups->window)
        tkl_pages_free(groups->window, groups->window_bytes);
    groups->table->source->spare_bytes += groups->taken_bytes;
    free(groups->groups.items);
    free(groups);
}

static void unpack(struct tkl_groups *groups, struct field field, size_t count)
{
    const size_t stride = groups->row_words;
    const uint32_t *words =
        groups->window + (groups->position - groups->window_start) * stride + field.offset;
    for (size_t i = 0; i < count; i++, words += stride) {
        uint64_t value = words[0] | (field.is_wide ? (uint64_t)words[1] << 32 : 0);
        groups->batch[field.column][i] = (int64_t)(value + (uint64_t)field.base);
    }
}

uint64_t tkl_groups_position(const struct tkl_groups *groups)
{
    return groups->position;
}

bool tkl_groups_next(struct tkl_groups *groups, struct tkl_batch *batch, struct tkl_error *err)
{
    *batch = (struct tkl_batch){groups->cells, groups->rows, groups->rows};
    if (groups->position == groups->total)
        return true;
    if (groups->position == groups->window_end) {
        uint64_t room = groups->window_bytes / (groups->row_words * sizeof(uint32_t));
        groups->window_start = groups->position;
        groups->window_end = TKL_MIN(groups->total, groups->position + room);
        if (!run_pass(groups, err))
            return false;
    }
    if (groups->position == groups->groups.items[groups->group].end)
        groups->group++;

    const struct group *group = &groups->groups.items[groups->group];
    uint64_t count =
        TKL_MIN(TKL_MIN(group->end, groups->window_end) - groups->position, BATCH_ROWS);
    for (size_t i = 0; i < groups->field_count; i++)
        unpack(groups, groups->fields[i], count);
    for (size_t key = 0; key < groups->delivery.key_count; key++)
        for (size_t i = 0; i < count; i++)
            groups->batch[groups->delivery.keys[key].column][i] = group->key[key];
    groups->position += count;
    batch->rows_end += count;
    return true;
}
