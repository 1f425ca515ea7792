#include "support/test.h"

#include "base/arena.h"
#include "base/heap.h"
#include "base/map.h"
#include "base/random.h"

TEST(map_agrees_with_an_array_under_sets_and_removals)
{
    uint64_t expected[32][16] = {0};
    struct tkl_map map = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        uint64_t a = tkl_random_below(&seed, 32);
        uint64_t b = tkl_random_below(&seed, 16);
        assert_int_equal(tkl_map_get(&map, a, b), expected[a][b]);
        expected[a][b] = tkl_random_below(&seed, 3);
        assert_true(tkl_map_set(&map, a, b, expected[a][b]));
    }
    tkl_map_deinit(&map);
}

TEST(heap_yields_keys_in_order_and_ties_by_source)
{
    struct tkl_heap heap = {0};
    uint64_t seed = 2;
    for (size_t i = 0; i < 1000; i++)
        require(tkl_heap_push(&heap, (int64_t)tkl_random_below(&seed, 100) - 50, i));
    size_t count = 0;
    for (struct tkl_heap_item last = {INT64_MIN, 0}; heap.count; tkl_heap_pop(&heap), count++) {
        assert_true(tkl_heap_before(last, heap.items[0]));
        last = heap.items[0];
    }
    assert_int_equal(count, 1000);
    free(heap.items);
}

TEST(arena_refuses_a_size_that_overflows)
{
    struct tkl_arena arena = {0};
    assert_null(tkl_arena_alloc(&arena, SIZE_MAX / 2, 4));
    assert_string_equal(tkl_arena_copy(&arena, (struct tkl_str){"abcdef", 3}), "abc");
    tkl_arena_deinit(&arena);
}

static int compare_keys(const void *a, const void *b)
{
    return TKL_ORDER(*(const uint32_t *)a >> 16, *(const uint32_t *)b >> 16);
}

TEST(sorting_keeps_equal_items_in_order)
{
    uint64_t seed = 1;
    for (uint32_t count = 0, items[200]; count < TKL_COUNT_OF(items); count++) {
        for (uint32_t i = 0; i < count; i++)
            items[i] = (uint32_t)tkl_random_below(&seed, 9) << 16 | i;
        tkl_sort(items, count, sizeof *items, compare_keys);
        for (uint32_t i = 1; i < count; i++)
            assert_true(items[i - 1] < items[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array_under_sets_and_removals),
        cmocka_unit_test(heap_yields_keys_in_order_and_ties_by_source),
        cmocka_unit_test(sorting_keeps_equal_items_in_order),
        cmocka_unit_test(arena_refuses_a_size_that_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
