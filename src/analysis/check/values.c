#include "analysis/check/values.h"

#include <assert.h>

#define SMALL_BYTES sizeof(struct tkl_small_counts)

enum {
    BUCKET_BITS = 12,
    VALUES_TO_READ = 8192,
};

bool tkl_value_store_init(struct tkl_value_store *store, size_t set_count, size_t budget_bytes)
{
    *store = (struct tkl_value_store){calloc(set_count, sizeof *store->sets),
                                      .budget_bytes = budget_bytes};
    store->set_count = store->sets ? set_count : 0;
    return store->sets != NULL;
}

void tkl_value_store_deinit(struct tkl_value_store *store)
{
    for (size_t i = 0; i < store->set_count; i++) {
        free(store->sets[i].small);
        free(store->sets[i].listed.items);
        free(store->sets[i].spilled.items);
    }
    free(store->sets);
    tkl_file_close(&store->scratch);
}

static bool spill(struct tkl_value_store *store, struct tkl_error *err)
{
    if (!store->scratch.path && !tkl_file_create_scratch(&store->scratch, err))
        return false;
    for (struct tkl_value_set *set = store->sets; set < store->sets + store->set_count; set++) {
        struct tkl_value_run run = {store->scratch_bytes, set->listed.count};
        size_t size = run.count * sizeof(int64_t);
        if (!size)
            continue;
        if (!tkl_file_write_at(&store->scratch, run.offset, set->listed.items, size, err))
            return false;
        if (!tkl_array_push(&set->spilled, run))
            return tkl_fail_memory(err);
        store->scratch_bytes += (int64_t)size;
        free(set->listed.items);
        set->listed.items = NULL;
        set->listed.count = set->listed.capacity = 0;
    }
    store->listed_bytes = 0;
    return true;
}

// Half of the budget is for counts, and half for lists.
bool tkl_value_set_make_room(struct tkl_value_set *set, struct tkl_value_store *store,
                             struct tkl_error *err)
{
    if (!set->small && set->listed.count >= TKL_SMALL_VALUES / 4 &&
        store->small_bytes + SMALL_BYTES <= store->budget_bytes / 2) {
        set->small = calloc(1, SMALL_BYTES);
        store->small_bytes += SMALL_BYTES;
    }
    if (store->listed_bytes + set->listed.capacity * sizeof(int64_t) > store->budget_bytes / 2 &&
        !spill(store, err))
        return false;
    size_t before = set->listed.capacity;
    if (!tkl_array_reserve(&set->listed, before + 1))
        return tkl_fail_memory(err);
    store->listed_bytes += (set->listed.capacity - before) * sizeof(int64_t);
    return true;
}

// Of the values from `min` to `min + span`.
struct histogram {
    uint64_t min, span;
    unsigned shift;
    uint64_t counts[1 << BUCKET_BITS];
};

static inline void count_value(struct histogram *histogram, int64_t value, uint64_t times)
{
    uint64_t distance = (uint64_t)value - histogram->min;
    if (distance <= histogram->span)
        histogram->counts[distance >> histogram->shift] += times;
}

static bool count_run(struct histogram *histogram, const struct tkl_file *file,
                      struct tkl_value_run run, struct tkl_error *err)
{
    int64_t values[VALUES_TO_READ];
    while (run.count) {
        size_t count = TKL_MIN(run.count, VALUES_TO_READ), size = count * sizeof *values, got;
        if (!tkl_file_read_at(file, run.offset, values, size, &got, err))
            return false;
        if (got < size)
            return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "the scratch file has shrunk");
        for (size_t i = 0; i < count; i++)
            count_value(histogram, values[i], 1);
        run.offset += (int64_t)size;
        run.count -= count;
    }
    return true;
}

static bool count_set(struct histogram *histogram, const struct tkl_value_store *store,
                      const struct tkl_value_set *set, struct tkl_error *err)
{
    for (int64_t value = 0; set->small && value < TKL_SMALL_VALUES; value++)
        count_value(histogram, value, tkl_small_count(set->small, value));
    for (size_t i = 0; i < set->listed.count; i++)
        count_value(histogram, set->listed.items[i], 1);
    bool ok = true;
    for (size_t i = 0; ok && i < set->spilled.count; i++)
        ok = count_run(histogram, &store->scratch, set->spilled.items[i], err);
    return ok;
}

static bool fill(struct histogram *histogram, const struct tkl_value_view *view,
                 struct tkl_error *err)
{
    *histogram = (struct histogram){(uint64_t)view->min, (uint64_t)view->max - (uint64_t)view->min};
    while (histogram->span >> histogram->shift >> BUCKET_BITS)
        histogram->shift++;
    bool ok = true;
    for (size_t i = 0; i < view->store_count; i++) {
        const struct tkl_value_store *store = &view->stores[i];
        for (size_t set = 0; ok && set < view->set_count; set++)
            ok = count_set(histogram, store, &store->sets[view->first_set + set], err);
    }
    return ok;
}

// Each round narrows the range to the bucket that holds the value.
bool tkl_values_select(struct tkl_value_view view, uint64_t index, int64_t *value,
                       struct tkl_error *err)
{
    struct histogram histogram;
    while (view.min < view.max) {
        if (!fill(&histogram, &view, err))
            return false;
        uint64_t bucket = 0;
        for (; index >= histogram.counts[bucket]; bucket++) {
            assert(bucket + 1 < TKL_COUNT_OF(histogram.counts));
            index -= histogram.counts[bucket];
        }
        uint64_t first = bucket << histogram.shift;
        uint64_t last = first + ((UINT64_C(1) << histogram.shift) - 1);
        view.min = (int64_t)(histogram.min + first);
        view.max = (int64_t)(histogram.min + TKL_MIN(last, histogram.span));
    }
    *value = view.min;
    return true;
}

bool tkl_values_count_above(struct tkl_value_view view, int64_t limit, int64_t *count,
                            struct tkl_error *err)
{
    *count = 0;
    if (limit >= view.max)
        return true;
    view.min = limit + 1;
    struct histogram histogram;
    bool ok = fill(&histogram, &view, err);
    for (size_t i = 0; i < TKL_COUNT_OF(histogram.counts); i++)
        *count += (int64_t)histogram.counts[i];
    return ok;
}
