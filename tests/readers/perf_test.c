// perf.data cut at every byte, and arriving in pieces. cli/test_perf.py tests what it means.
#include "readers/open.h"
#include "support/test.h"

enum {
    SAMPLES = 2
}; // in each fixture

// The number of samples, or -1 if it is refused.
static int64_t count_samples(struct tkl_str bytes, size_t piece_bytes)
{
    struct tkl_error err = {0};
    struct tkl_input *input = tkl_input_open_memory(bytes, piece_bytes, &err);
    require(input);
    struct tkl_trace *trace = tkl_trace_read(input, NULL, &err);
    tkl_input_close(input);
    require(trace || err.message[0]);
    int64_t count = trace ? tkl_trace_row_count(trace, TKL_KIND_SAMPLE) : -1;
    tkl_trace_destroy(trace);
    return count;
}

static void check_fixture(const char *path)
{
    struct tkl_buffer file = {0};
    require(test_read_file(path, &file));
    struct tkl_str bytes = tkl_buffer_str(&file);
    int64_t kept = -1;
    for (size_t size = 0; size <= bytes.size; size++) {
        int64_t count = count_samples((struct tkl_str){bytes.data, size}, 0);
        require(count >= kept);
        kept = count;
    }
    assert_int_equal(kept, SAMPLES);
    for (size_t piece_bytes = 1; piece_bytes < 20; piece_bytes++)
        assert_int_equal(count_samples(bytes, piece_bytes), SAMPLES);
    tkl_buffer_deinit(&file);
}

TEST(a_longer_part_of_a_file_never_has_less)
{
    check_fixture("tests/fixtures/perf/file.data");
}

TEST(nor_has_one_of_a_pipe)
{
    check_fixture("tests/fixtures/perf/pipe.data");
    check_fixture("tests/fixtures/perf/compressed.data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_longer_part_of_a_file_never_has_less),
        cmocka_unit_test(nor_has_one_of_a_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
