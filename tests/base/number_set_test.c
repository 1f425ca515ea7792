#include "support/test.h"

#include "base/number_set.h"
#include "base/random.h"

enum {
    CANDIDATES = 64
};

TEST(the_floor_agrees_with_a_plain_search)
{
    uint64_t seed = 1, numbers[CANDIDATES] = {0, UINT64_MAX};
    for (size_t i = 2; i < CANDIDATES; i++) // neighbours at every distance
        numbers[i] = numbers[i - 1] ^ UINT64_C(1) << (i * 29 % 64);
    bool present[CANDIDATES] = {0};
    struct tkl_number_set set = {0};
    for (int round = 0; round < 20000; round++) {
        size_t chosen = tkl_random_below(&seed, CANDIDATES);
        present[chosen] = tkl_random_below(&seed, 4) == 0;
        if (present[chosen])
            require(tkl_number_set_add(&set, numbers[chosen]));
        else
            tkl_number_set_remove(&set, numbers[chosen]);

        uint64_t limit = numbers[tkl_random_below(&seed, CANDIDATES)] + (uint64_t)(round % 3 - 1);
        uint64_t expected = 0, found = 0;
        bool any = false;
        for (size_t i = 0; i < CANDIDATES; i++) {
            if (present[i] && numbers[i] <= limit) {
                expected = TKL_MAX(expected, numbers[i]);
                any = true;
            }
        }
        assert_int_equal(tkl_number_set_floor(&set, limit, &found), any);
        assert_int_equal(found, expected);
    }
    tkl_number_set_deinit(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_floor_agrees_with_a_plain_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
