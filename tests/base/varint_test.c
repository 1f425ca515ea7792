// Both ways of reading runs of varint records must agree with the cursor.
#include "base/random.h"
#include "base/varint.h"
#include "support/test.h"

typedef void read_fn(struct tkl_cursor *in, uint8_t stop_bits, struct tkl_varint_run *run);

// Returns how many records came from runs.
static size_t compare_with_cursor(read_fn *read, struct tkl_str bytes, uint8_t stop_bits)
{
    struct tkl_cursor in = tkl_cursor_of(bytes), expected = in;
    size_t taken = 0;
    while (tkl_cursor_left(&in)) {
        struct tkl_varint_run run;
        read(&in, stop_bits, &run);
        for (size_t i = 0; i < run.count; i++) {
            assert_int_equal(run.heads[i], tkl_cursor_varint(&expected));
            assert_int_equal(run.operands[i], run.heads[i] & 1 ? tkl_cursor_varint(&expected) : 0);
            assert_false(run.heads[i] & stop_bits);
        }
        assert_false(expected.failed);
        assert_ptr_equal(in.at, expected.at);
        if (!run.count && (tkl_cursor_varint(&in) & 1))
            tkl_cursor_varint(&in);
        expected = in;
        taken += run.count;
    }
    return taken;
}

static void check(read_fn *read)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 2000; round++) {
        struct tkl_buffer bytes = {0};
        unsigned max_bits = 1 + round % 64;
        size_t count = tkl_random_below(&seed, 700);
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = 1 + tkl_random_below(&seed, max_bits);
            uint64_t value = tkl_random(&seed) >> (64 - bits);
            tkl_buffer_put_varint(&bytes, value);
            if (value & 1)
                tkl_buffer_put_varint(&bytes, tkl_random(&seed) >> (64 - bits));
        }
        struct tkl_str all = {NULL, bytes.size};
        tkl_buffer_put_uint(&bytes, 0, TKL_VARINT_PADDING);
        all.data = (const char *)bytes.data;

        size_t taken = compare_with_cursor(read, all, 0);
        if (max_bits <= 28)
            assert_int_equal(taken, count);
        compare_with_cursor(read, all, 2);
        all.size = tkl_random_below(&seed, all.size);
        compare_with_cursor(read, all, 0);
        tkl_buffer_deinit(&bytes);
    }
}

TEST(this_cpu_agrees_with_the_cursor)
{
    check(tkl_varint_read_run);
}

TEST(the_portable_way_agrees_with_the_cursor)
{
    check(tkl_varint_read_run_portably);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(this_cpu_agrees_with_the_cursor),
        cmocka_unit_test(the_portable_way_agrees_with_the_cursor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
