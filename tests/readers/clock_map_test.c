#include "readers/ring/clock_map.h"

#include "base/random.h"
#include "support/test.h"

static int64_t time_at(const struct tkl_clock_map *map, uint64_t ticks)
{
    struct tkl_clock_line line = tkl_clock_map_line(map, ticks);
    assert_true(tkl_clock_line_holds(&line, ticks));
    return tkl_clock_line_time(&line, ticks);
}

TEST(lines_join_the_readings)
{
    static struct tkl_clock_map map;
    const int64_t day = INT64_C(86400000000000);
    tkl_clock_map_add(&map, (struct tkl_tick_reading){1000, 50});
    tkl_clock_map_add(&map, (struct tkl_tick_reading){1400, 150});
    tkl_clock_map_add(&map, (struct tkl_tick_reading){1400 + 2 * day, 150 + day});
    assert_int_equal(time_at(&map, 0), 50);
    assert_int_equal(time_at(&map, 1200), 100);
    assert_int_equal(time_at(&map, 1400), 150);
    assert_int_equal(time_at(&map, 1400 + day), 150 + day / 2);
    assert_int_equal(time_at(&map, UINT64_MAX), 150 + day);

    tkl_clock_map_add(&map, (struct tkl_tick_reading){10, 2 * day}); // the counter is reset
    tkl_clock_map_add(&map, (struct tkl_tick_reading){30, 2 * day + 10});
    assert_int_equal(time_at(&map, 20), 2 * day + 5);
}

TEST(a_long_run_stays_monotonic_and_close)
{
    static struct tkl_clock_map map;
    uint64_t seed = 1, ticks = 0;
    for (int i = 0; i < 100000; i++) {
        int64_t noise = (int64_t)tkl_random_below(&seed, 20);
        tkl_clock_map_add(&map, (struct tkl_tick_reading){ticks, (int64_t)ticks / 3 + noise});
        ticks += 1000 + tkl_random_below(&seed, 100000);
    }
    int64_t previous = 0;
    for (uint64_t at = 0; at < map.readings[map.count - 1].ticks; at += 9973) {
        int64_t time = time_at(&map, at);
        assert_true(time >= previous && llabs(time - (int64_t)at / 3) <= 21);
        previous = time;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_join_the_readings),
        cmocka_unit_test(a_long_run_stays_monotonic_and_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
