// percentile(value, p) and median(value): exact, by nearest rank.
#include <math.h>

#include "base/random.h"
#include "sql/session.h"

#define WHOLE UINT64_C(100000000000) // 100 percent, in billionths, which makes 99.9 exact

typedef TKL_ARRAY(int64_t) numbers;

struct sample {
    numbers integers;
    numbers reals; // as by tkl_flip_real_bits
    double percent;
};

static const char *add(struct tkl_sql *sql, numbers *to, int64_t number)
{
    if (sql->source.spare_bytes < sizeof number)
        return "too many values for an exact percentile within the memory budget; --memory raises "
               "it";
    if (!tkl_array_push(to, number))
        return "out of memory";
    sql->source.spare_bytes -= sizeof number;
    return NULL;
}

static const char *take(struct tkl_sql *sql, struct sample *sample, int argc, sqlite3_value **argv)
{
    double percent = 50;
    if (argc == 2) {
        int type = sqlite3_value_numeric_type(argv[1]);
        percent = sqlite3_value_double(argv[1]);
        if ((type != SQLITE_INTEGER && type != SQLITE_FLOAT) || percent < 0 || percent > 100)
            return "percentile takes a value, then a number from 0 to 100";
    }
    if (sample->integers.count + sample->reals.count > 0 && percent != sample->percent)
        return "percentile takes the same percentage in every row of a group";
    sample->percent = percent;

    switch (sqlite3_value_numeric_type(argv[0])) {
    case SQLITE_NULL:
        return NULL;
    case SQLITE_INTEGER:
        return add(sql, &sample->integers, sqlite3_value_int64(argv[0]));
    case SQLITE_FLOAT:
        return add(sql, &sample->reals,
                   tkl_flip_real_bits(tkl_real_bits(sqlite3_value_double(argv[0]))));
    default:
        return "percentile and median take numbers, not text";
    }
}

static void step(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    struct sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    const char *problem =
        sample ? take(sqlite3_user_data(context), sample, argc, argv) : "out of memory";
    if (problem)
        sqlite3_result_error(context, problem, -1);
}

// Moves the items below `limit`, or with `or_equal` up to it, to the front. Returns their count.
static size_t partition(int64_t *items, size_t count, int64_t limit, bool or_equal)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t item = items[i];
        items[i] = items[front];
        items[front] = item;
        front += (item < limit) | (or_equal & (item == limit));
    }
    return front;
}

// The item that sorting would put at `index`.
static int64_t select_item(int64_t *items, size_t count, size_t index)
{
    for (uint64_t seed = count;;) {
        int64_t pivot = items[tkl_random_below(&seed, count)];
        size_t below = partition(items, count, pivot, false);
        if (index < below) {
            count = below;
            continue;
        }
        size_t passed = below + partition(items + below, count - below, pivot, true);
        if (index < passed)
            return pivot;
        items += passed;
        count -= passed;
        index -= passed;
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return TKL_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static bool is_at_most(int64_t integer, int64_t flipped_real)
{
    double real = tkl_real_from_bits(tkl_flip_real_bits(flipped_real));
    return real >= 0x1p63 || (real >= -0x1p63 && integer <= (int64_t)floor(real));
}

// With both kinds of number: which kind has the one at `*index`, and where.
static numbers *merge(struct sample *sample, size_t *index)
{
    numbers *integers = &sample->integers, *reals = &sample->reals;
    tkl_array_sort(integers, compare_numbers);
    tkl_array_sort(reals, compare_numbers);
    for (size_t i = 0, r = 0;;) {
        bool is_integer = r == reals->count ||
                          (i < integers->count && is_at_most(integers->items[i], reals->items[r]));
        if (i + r == *index) {
            *index = is_integer ? i : r;
            return is_integer ? integers : reals;
        }
        ++*(is_integer ? &i : &r);
    }
}

static void finish(sqlite3_context *context)
{
    struct sample *sample = sqlite3_aggregate_context(context, 0);
    size_t count = sample ? sample->integers.count + sample->reals.count : 0;
    if (count == 0)
        return;
    uint64_t above = WHOLE - (uint64_t)llround(sample->percent * (WHOLE / 100.0));
    size_t rank = count - (size_t)tkl_scale((int64_t)count, above, WHOLE);
    size_t index = rank ? rank - 1 : 0;

    numbers *from = !sample->reals.count      ? &sample->integers
                    : !sample->integers.count ? &sample->reals
                                              : merge(sample, &index);
    int64_t found = select_item(from->items, from->count, index);
    if (from == &sample->integers)
        sqlite3_result_int64(context, found);
    else
        sqlite3_result_double(context, tkl_real_from_bits(tkl_flip_real_bits(found)));

    struct tkl_sql *sql = sqlite3_user_data(context);
    sql->source.spare_bytes += count * sizeof(int64_t);
    free(sample->integers.items);
    free(sample->reals.items);
}

int tkl_sql_add_percentiles(struct tkl_sql *sql)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    int status = sqlite3_create_function(sql->db, "percentile", 2, flags, sql, NULL, step, finish);
    return status ? status
                  : sqlite3_create_function(sql->db, "median", 1, flags, sql, NULL, step, finish);
}
