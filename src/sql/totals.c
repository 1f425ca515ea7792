// Merges zones into rows of totals. SQLite adds those up, so one key may have any number of rows.
#include "sql/totals.h"

#include "sql/shares.h"
#include "sql/slice_table.h"

#define BIT(column) TKL_COLUMN_BIT(TKL_SLICE_##column)
#define KEYS (BIT(track_id) | BIT(depth) | BIT(name) | BIT(category))
#define TOTALS (BIT(COLUMN_COUNT) - BIT(_rows))

#define MAX_ROWS 16384 // a share hands its rows over when it has this many
#define RECENT 8192

struct key {
    int64_t track_id, depth, name, category; // 0 where the column is not read
};

struct total {
    struct key key;
    int64_t id; // of its first zone
    int64_t rows, sum_dur, min_dur, max_dur;
    int64_t sum_self_dur, max_self_dur;
    uint64_t min_self_dur; // unsigned, so that TKL_NONE is the greatest
};

struct ledger {
    struct tkl_map by_key;
    uint32_t recent[RECENT]; // guesses at what the map would say, with no probing to mispredict
    TKL_ARRAY(struct total) totals;
};

struct tkl_totals {
    struct tkl_shares shares;
    struct ledger ledgers[TKL_MAX_WORKERS];
    uint32_t columns;
    size_t ledger, row; // to deliver next
    int64_t values[TKL_SLICE_COLUMN_COUNT], *cells[TKL_SLICE_COLUMN_COUNT];
};

bool tkl_totals_can_deliver(const struct tkl_sql_table *table, uint32_t columns)
{
    return table->kind == TKL_KIND_ZONES && (columns & TOTALS) && !(columns & ~(KEYS | TOTALS));
}

struct tkl_totals *tkl_totals_create(const struct tkl_search *search, uint32_t columns)
{
    struct tkl_totals *totals = calloc(1, sizeof *totals);
    if (!totals)
        return NULL;
    totals->columns = columns;
    for (size_t i = 0; i < TKL_SLICE_COLUMN_COUNT; i++)
        totals->cells[i] = &totals->values[i];
    if (tkl_shares_init(&totals->shares, search, (columns & KEYS) | BIT(dur) | BIT(self_dur)))
        return totals;
    tkl_totals_destroy(totals);
    return NULL;
}

void tkl_totals_destroy(struct tkl_totals *totals)
{
    if (!totals)
        return;
    for (size_t i = 0; i < totals->shares.count; i++) {
        tkl_map_deinit(&totals->ledgers[i].by_key);
        free(totals->ledgers[i].totals.items);
    }
    tkl_shares_deinit(&totals->shares);
    free(totals);
}

static int64_t key_cell(const int64_t *cells, size_t row)
{
    return cells ? cells[row] : 0;
}

static bool is_open_for(const struct total *total, struct key key, int64_t dur)
{
    // A sum that would overflow starts another row, and SQLite decides what comes of it.
    return total->key.name == key.name && total->key.category == key.category &&
           total->key.track_id == key.track_id && total->key.depth == key.depth &&
           dur < INT64_MAX / 2 - total->sum_dur;
}

// Returns its index + 1, or 0 when memory runs out.
static uint32_t find_total(struct ledger *ledger, struct key key, int64_t id, int64_t dur)
{
    uint64_t place = (uint64_t)key.track_id << 32 | (uint64_t)key.depth;
    uint64_t site = (uint64_t)key.name << 32 | (uint64_t)key.category;
    uint64_t number = tkl_map_get(&ledger->by_key, place, site);
    if (number && is_open_for(&ledger->totals.items[number - 1], key, dur))
        return (uint32_t)number;
    struct total fresh = {key,
                          id,
                          .min_dur = INT64_MAX,
                          .max_dur = INT64_MIN,
                          .min_self_dur = UINT64_MAX,
                          .max_self_dur = TKL_NONE};
    bool ok = tkl_array_push(&ledger->totals, fresh) &&
              tkl_map_set(&ledger->by_key, place, site, ledger->totals.count);
    return ok ? (uint32_t)ledger->totals.count : 0;
}

static bool add_page(struct ledger *ledger, const struct tkl_share *share, uint32_t columns)
{
    int64_t *const *cells = share->page.cells;
    const int64_t *tracks = columns & BIT(track_id) ? cells[TKL_SLICE_track_id] : NULL;
    const int64_t *depths = columns & BIT(depth) ? cells[TKL_SLICE_depth] : NULL;
    const int64_t *names = columns & BIT(name) ? cells[TKL_SLICE_name] : NULL;
    const int64_t *categories = columns & BIT(category) ? cells[TKL_SLICE_category] : NULL;
    const int64_t *durs = cells[TKL_SLICE_dur], *self_durs = cells[TKL_SLICE_self_dur];

    for (size_t i = 0, count = share->selection.rows.count; i < count; i++) {
        uint32_t row = share->selection.rows.items[i];
        struct key key = {key_cell(tracks, row), key_cell(depths, row), key_cell(names, row),
                          key_cell(categories, row)};
        int64_t dur = durs[row], self_dur = self_durs[row];
        uint32_t *number =
            &ledger->recent[(uint64_t)(key.name + key.category + key.depth * 1021) % RECENT];
        if (TKL_UNLIKELY(!*number || !is_open_for(&ledger->totals.items[*number - 1], key, dur)) &&
            !(*number = find_total(ledger, key, cells[TKL_ID_COLUMN][row], dur)))
            return false;

        struct total *total = &ledger->totals.items[*number - 1];
        total->rows++;
        total->sum_dur += dur;
        total->min_dur = TKL_MIN(total->min_dur, dur);
        total->max_dur = TKL_MAX(total->max_dur, dur);
        total->sum_self_dur += TKL_MAX(self_dur, 0);
        total->min_self_dur = TKL_MIN(total->min_self_dur, (uint64_t)self_dur);
        total->max_self_dur = TKL_MAX(total->max_self_dur, self_dur);
    }
    return true;
}

static bool fill_ledger(void *context, unsigned worker, size_t index, struct tkl_error *err)
{
    (void)worker;
    struct tkl_totals *totals = context;
    struct tkl_share *share = &totals->shares.items[index];
    struct ledger *ledger = &totals->ledgers[index];
    tkl_map_deinit(&ledger->by_key);
    *ledger = (struct ledger){.totals = ledger->totals};
    ledger->totals.count = 0;
    while (share->next < share->end && ledger->totals.count < MAX_ROWS) {
        if (!tkl_share_advance(&totals->shares, share, err))
            return false;
        if (!add_page(ledger, share, totals->columns))
            return tkl_fail_memory(err);
    }
    return true;
}

static const struct total *take(struct tkl_totals *totals)
{
    for (; totals->ledger < totals->shares.count; totals->ledger++, totals->row = 0)
        if (totals->row < totals->ledgers[totals->ledger].totals.count)
            return &totals->ledgers[totals->ledger].totals.items[totals->row++];
    return NULL;
}

bool tkl_totals_next(struct tkl_totals *totals, struct tkl_batch *batch, struct tkl_error *err)
{
    const struct total *total = take(totals);
    if (!total) {
        if (!tkl_parallel_for(totals->shares.count, fill_ledger, totals, err))
            return false;
        totals->ledger = 0;
        total = take(totals);
    }
    static const uint32_t only_row = 0;
    *batch = (struct tkl_batch){totals->cells, &only_row, &only_row + (total != NULL)};
    if (!total)
        return true;

    int64_t *values = totals->values;
    values[TKL_SLICE_id] = total->id;
    values[TKL_SLICE_track_id] = total->key.track_id;
    values[TKL_SLICE_depth] = total->key.depth;
    values[TKL_SLICE_name] = total->key.name;
    values[TKL_SLICE_category] = total->key.category;
    values[TKL_SLICE__rows] = total->rows;
    values[TKL_SLICE__sum_dur] = total->sum_dur;
    values[TKL_SLICE__min_dur] = total->min_dur;
    values[TKL_SLICE__max_dur] = total->max_dur;
    values[TKL_SLICE__sum_self_dur] = total->max_self_dur < 0 ? TKL_NONE : total->sum_self_dur;
    values[TKL_SLICE__min_self_dur] = (int64_t)total->min_self_dur;
    values[TKL_SLICE__max_self_dur] = total->max_self_dur;
    return true;
}
