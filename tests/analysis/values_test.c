// Exact selection against a sort, in memory and through the scratch file.
#include "support/test.h"

#include "analysis/check/values.h"
#include "base/random.h"

enum {
    COUNT = 60000,
    STORES = 2,
};

static int compare(const void *a, const void *b)
{
    return TKL_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t any_value(uint64_t *seed)
{
    uint64_t bits = 1 + tkl_random_below(seed, 62);
    int64_t value = (int64_t)tkl_random_below(seed, UINT64_C(1) << bits);
    return tkl_random_below(seed, 4) ? value : -value;
}

static void compare_with_sort(size_t budget_bytes, bool spills, bool counts)
{
    static int64_t values[COUNT];
    struct tkl_error err;
    struct tkl_value_store stores[STORES];
    for (size_t i = 0; i < STORES; i++)
        require(tkl_value_store_init(&stores[i], 3, budget_bytes));
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        struct tkl_value_store *store = &stores[i % STORES];
        values[i] = i == 0 ? INT64_MIN : i == 1 ? INT64_MAX : any_value(&seed);
        assert_ok(tkl_value_store_add(store, 1 + (i % 7 == 0), values[i], &err));
        assert_ok(i % 9 || tkl_value_store_add(store, 0, 5, &err)); // outside the view
        require(store->listed_bytes + store->small_bytes <= budget_bytes);
    }
    assert_int_equal(stores[0].scratch_bytes > 0, spills);
    assert_int_equal(stores[0].small_bytes > 0, counts);
    qsort(values, COUNT, sizeof *values, compare);
    struct tkl_value_view view = {stores, STORES, 1, 2, INT64_MIN, INT64_MAX};
    for (size_t step = 0; step <= 40; step++) {
        size_t index = step * (COUNT - 1) / 40;
        int64_t value, above;
        assert_ok(tkl_values_select(view, index, &value, &err));
        assert_int_equal(value, values[index]);
        assert_ok(tkl_values_count_above(view, value, &above, &err));
        TKL_BISECT(first_above, COUNT, values[at] > value)
        assert_int_equal(above, COUNT - first_above);
    }
    for (size_t i = 0; i < STORES; i++)
        tkl_value_store_deinit(&stores[i]);
}

TEST(in_memory)
{
    compare_with_sort(16 << 20, false, true);
}

TEST(spilled)
{
    compare_with_sort(16 << 10, true, false);
}

TEST(counted_and_spilled)
{
    compare_with_sort(256 << 10, true, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_memory), cmocka_unit_test(spilled),
                                       cmocka_unit_test(counted_and_spilled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
