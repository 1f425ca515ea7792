// XPRESS, and .etl files that are cut short. tests/cli/test_etl_records.py has what records mean.
#include "readers/etl/xpress.h"
#include "readers/open.h"
#include "support/test.h"
#include "support/traces.h"

// In buffers with no more slack than is promised, for AddressSanitizer.
static void check_expansion(struct tkl_str packed, size_t room, struct tkl_str expected)
{
    uint8_t *in = calloc(packed.size + TKL_XPRESS_SLACK, 1), *out = malloc(room + TKL_XPRESS_SLACK);
    require(in && out);
    memcpy(in, packed.data, packed.size);
    assert_int_equal(tkl_xpress_expand(in, packed.size, out, room), expected.size);
    assert_memory_equal(out, expected.data, expected.size);
    free(in);
    free(out);
}

TEST(xpress_expands_every_form_of_length)
{
    char abc[70000];
    for (size_t i = 0; i < sizeof abc; i++)
        abc[i] = (char)('a' + i % 3);
#define ABC(match)             \
    TKL_STR("\xff\xff\xff\x1f" \
            "abc" match)
    const struct {
        struct tkl_str packed;
        size_t size;
    } cases[] = {
        {ABC("\x16\0"), 3 + 9},
        {ABC("\x17\0\x42\x17\0"), 3 + 12 + 14}, // two lengths share a byte
        {ABC("\x17\0\x0f\x05"), 3 + 30},
        {ABC("\x17\0\x0f\xff\x26\x01"), 300},
        {ABC("\x17\0\x0f\xff\0\0\x6a\x11\x01\0"), sizeof abc},
        {ABC("\x16\0\x5f\0\x0f\x05\xbf\0"), 3 + 9 + 30 + 10}, // from 12 and 24 bytes back
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++)
        check_expansion(cases[i].packed, cases[i].size, (struct tkl_str){abc, cases[i].size});
}

TEST(xpress_stops_at_damage)
{
    check_expansion(ABC("\x18\0"), 100, TKL_STR("abc"));               // from before the start
    check_expansion(ABC("\x16\0"), 11, TKL_STR("abc"));                // past the end
    check_expansion(ABC("\x17\0\x0f\xff\x15\0"), 100, TKL_STR("abc")); // too short for its form
    check_expansion(ABC("\x17\0\x0f"), 100, TKL_STR("abc"));
    check_expansion(TKL_STR("\0\0"), 100, TKL_STR(""));
}

// -1 if it is refused.
static int64_t count_records(struct tkl_str bytes, bool *has_loss)
{
    struct tkl_error err;
    struct tkl_input *input = tkl_input_open_memory(bytes, 0, &err);
    assert_ok(input);
    struct tkl_trace *trace = tkl_trace_read(input, NULL, &err);
    tkl_input_close(input);
    if (!trace)
        return -1;
    *has_loss = tells_of_loss(trace);
    int64_t records = record_count(trace);
    tkl_trace_destroy(trace);
    return records;
}

static void cut_everywhere(const char *path, int64_t all_records)
{
    enum {
        LOGFILE_HEADER_END = 412
    };
    struct tkl_buffer file = {0};
    require(test_read_file(path, &file));
    int64_t before = 1;
    for (size_t size = LOGFILE_HEADER_END; size <= file.size; size++) {
        bool has_loss = false;
        int64_t records = count_records((struct tkl_str){(char *)file.data, size}, &has_loss);
        assert_in_range(records, before, before + 1);
        assert_int_equal(has_loss, size < file.size);
        before = records;
    }
    assert_int_equal(before, all_records);
    for (size_t size = 80; size < LOGFILE_HEADER_END; size++)
        assert_int_equal(count_records((struct tkl_str){(char *)file.data, size}, &(bool){0}), -1);
    tkl_buffer_deinit(&file);
}

TEST(a_cut_file_gives_every_whole_record)
{
    cut_everywhere("tests/fixtures/etl/scheduling.etl", 16);      // compressed
    cut_everywhere("tests/fixtures/etl/compact_switches.etl", 4); // plain
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(xpress_expands_every_form_of_length),
        cmocka_unit_test(xpress_stops_at_damage),
        cmocka_unit_test(a_cut_file_gives_every_whole_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
