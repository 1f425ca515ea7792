#include "support/test.h"

#include "base/random.h"
#include "base/text_marks.h"

#define BLOCKS 64
#define SIZE (BLOCKS * TKL_MARK_BLOCK)

static void check(size_t (*mark)(const uint8_t *, size_t, struct tkl_text_marks))
{
    for (uint64_t round = 0, seed = 1; round < 20; round++) {
        uint8_t text[SIZE];
        size_t lines = 0;
        for (size_t i = 0; i < SIZE; i++) { // in odd rounds, with long runs of blanks
            bool is_blank = round % 2 && tkl_random_below(&seed, 100);
            text[i] = is_blank ? ' ' : (uint8_t)tkl_random(&seed);
            lines += i < SIZE - 1 && text[i] == '\n';
        }
        text[SIZE - 1] = '"';
        uint64_t quotes[BLOCKS + 1] = {0}, solids[BLOCKS + 1] = {0};
        assert_int_equal(mark(text, BLOCKS, (struct tkl_text_marks){quotes, solids}), lines);
        for (size_t i = SIZE, quote = 0, solid = 0; i--;) {
            quote = text[i] == '"' || text[i] == '\\' ? i : quote;
            solid = text[i] > ' ' ? i : solid;
            require(tkl_text_next_mark(quotes, i) == quote);
            require(tkl_text_next_mark(solids, i) == solid);
        }
    }
}

TEST(this_cpu_agrees_with_a_plain_loop)
{
    check(tkl_text_mark);
}

TEST(the_portable_way_agrees_with_a_plain_loop)
{
    check(tkl_text_mark_portably);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(this_cpu_agrees_with_a_plain_loop),
        cmocka_unit_test(the_portable_way_agrees_with_a_plain_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
