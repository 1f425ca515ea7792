#include "model/clocks.h"
#include "support/test.h"

enum {
    A = 1,
    B,
    C,
    D
};

static void join(struct tkl_clocks *clocks, uint64_t a, int64_t a_ns, uint64_t b, int64_t b_ns)
{
    const struct tkl_clock_reading readings[] = {{a, a_ns}, {b, b_ns}};
    assert_true(tkl_clocks_add_snapshot(clocks, readings, 2));
}

static struct tkl_clock_cache cache; // shared, so that a stale answer shows

static int64_t convert(const struct tkl_clocks *clocks, uint64_t from, uint64_t to, int64_t ns)
{
    return tkl_clocks_convert(clocks, &cache, from, to, &ns) ? ns : -1;
}

TEST(each_step_of_the_shortest_chain_takes_the_latest_snapshot)
{
    struct tkl_clocks clocks = {0};
    join(&clocks, A, 0, B, 100);
    assert_int_equal(convert(&clocks, A, C, 5), -1);
    join(&clocks, B, 200, C, 5000);
    join(&clocks, B, 110, C, 1000); // out of order
    assert_int_equal(convert(&clocks, A, C, 5), 995);
    assert_int_equal(convert(&clocks, A, C, 99), 1089);
    assert_int_equal(convert(&clocks, A, C, 100), 5000);
    assert_int_equal(convert(&clocks, A, C, 99), 1089);
    assert_int_equal(convert(&clocks, C, A, 5001), 101);
    assert_int_equal(convert(&clocks, A, D, 5), -1);
    join(&clocks, A, 0, C, 7);
    assert_int_equal(convert(&clocks, A, C, 5), 12);
    tkl_clocks_deinit(&clocks);
}

TEST(a_clock_that_ran_backwards_is_no_source)
{
    struct tkl_clocks clocks = {0};
    join(&clocks, A, 500, B, 10);
    join(&clocks, A, 400, B, 20);
    assert_int_equal(convert(&clocks, A, B, 450), -1);
    tkl_clocks_deinit(&clocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_of_the_shortest_chain_takes_the_latest_snapshot),
        cmocka_unit_test(a_clock_that_ran_backwards_is_no_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
