#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/random.h"
#include "readers/json/import.h"
#include "readers/json/piece.h"
#include "readers/json/preamble.h"
#include "readers/support/digest.h"
#include "support/traces.h"

#define OUT_OF_RANGE INT64_MIN

static const char *const samples[] = {
    "tests/fixtures/json/phases.json", "tests/fixtures/json/lenient.json",
    "tests/fixtures/json/damaged.json", "tests/fixtures/json/lines.json"};

struct padded {
    char text[96];
};

static int64_t nanoseconds(struct padded us)
{
    struct tkl_json_number number = tkl_json_number_at(us.text);
    assert_int_equal(number.text.size, strlen(us.text));
    int64_t ns;
    return tkl_json_number_ns(&number, &ns) ? ns : OUT_OF_RANGE;
}

TEST(times_round_to_the_nearest_nanosecond_within_their_range)
{
    static const struct {
        struct padded us;
        int64_t ns;
    } cases[] = {
        {{"0.0004999"}, 0},
        {{"0.0005"}, 1},
        {{"-0.0005"}, -1},
        {{"0.30000000000000004"}, 300},
        {{"1.9999999999999999999999"}, 2000},
        {{"5e-4"}, 1},
        {{"1e-99999999999999999999"}, 0},
        {{"0e99999999999999999999"}, 0},
        {{"0.000000000000000000000000000001E+30"}, 1000},
        {{"9223372036854775.807"}, INT64_MAX},
        {{"-9223372036854775.807"}, -INT64_MAX},
        {{"9223372036854775.8075"}, OUT_OF_RANGE},
        {{"18446744073709551616"}, OUT_OF_RANGE},
        {{"1e16"}, OUT_OF_RANGE},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++)
        assert_int_equal(nanoseconds(cases[i].us), cases[i].ns);
}

TEST(any_time_survives_any_spelling)
{
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        int64_t ns = (int64_t)(tkl_random(&seed) >> (1 + round % 63));
        struct padded us = {""};
        snprintf(us.text, sizeof us.text, "%" PRId64 ".%03" PRId64 "%.*s", ns / 1000, ns % 1000,
                 (int)tkl_random_below(&seed, 16), "499999999999999");
        assert_int_equal(nanoseconds(us), ns);
        snprintf(us.text, sizeof us.text, "-%" PRId64 "e-3", ns);
        assert_int_equal(nanoseconds(us), -ns);
        snprintf(us.text, sizeof us.text, "0.%019" PRId64 "E16", ns);
        assert_int_equal(nanoseconds(us), ns);
    }
}

static struct tkl_arg value_of(struct padded written)
{
    struct tkl_json_number number = tkl_json_number_at(written.text);
    return tkl_json_number_value(&number);
}

TEST(values_are_those_of_the_c_library)
{
    for (uint64_t round = 0, seed = 2; round < 20000; round++) {
        uint64_t whole = tkl_random(&seed) >> round % 64;
        struct padded written = {""};
        snprintf(written.text, sizeof written.text, "%" PRIu64, whole);
        struct tkl_arg value = value_of(written);
        require(value.type == (whole > INT64_MAX ? TKL_ARG_TYPE_UINT : TKL_ARG_TYPE_INT));
        assert_int_equal(value.integer, whole);
        snprintf(written.text, sizeof written.text, "-%" PRIu64 ".%" PRIu64, whole,
                 tkl_random(&seed) >> tkl_random_below(&seed, 64));
        value = value_of(written);
        require(value.type == TKL_ARG_TYPE_REAL && value.real == strtod(written.text, NULL));
    }
    require(value_of((struct padded){"-9223372036854775808"}).integer == INT64_MIN);
    require(value_of((struct padded){"-9223372036854775809"}).type == TKL_ARG_TYPE_REAL);
    require(value_of((struct padded){"18446744073709551616"}).real == 0x1p64);
}

TEST(json_is_told_from_other_text)
{
    static const struct {
        const char *head;
        int start; // or -1
    } cases[] = {
        {"[", 0},
        {"\xef\xbb\xbf\r\n{ \"a\"", 5},
        {"banner\n[{\"ph\"", 7},
        {"banner\n[{\"a\":1}]", -1},
        {"[1.5] booting", -1},
        {"\n{\"\x08\x01", -1},
        {"\n\n", -1},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++) {
        size_t start;
        bool found = tkl_json_find_start(tkl_str_of(cases[i].head), &start);
        assert_int_equal(found ? (int)start : -1, cases[i].start);
    }
}

static int64_t event_count(struct tkl_trace *trace)
{
    size_t count = 0;
    const struct tkl_event_type *types =
        trace ? tkl_trace_table(trace, TKL_KIND_EVENT_TYPE, &count) : NULL;
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += types[i].count;
    return total;
}

TEST(a_cut_at_any_byte_keeps_every_whole_event_and_is_reported)
{
    struct tkl_buffer sample = {0};
    require(test_read_file(samples[0], &sample));
    const char *text = (const char *)sample.data;
    int64_t whole_events = 0;
    for (size_t size = 1, depth = 0, arrays = 0; size + 1 < sample.size; size++) {
        char last = text[size - 1];
        depth += (size_t)((last == '{') - (last == '}'));
        arrays += (size_t)((last == '[') - (last == ']'));
        whole_events += last == '}' && depth == 1 && arrays == 1;
        struct tkl_error err;
        struct tkl_trace *trace =
            import_in_pieces(tkl_json_import, (struct tkl_str){text, size}, 4096, &err);
        assert_int_equal(event_count(trace), whole_events);
        if (trace) {
            assert_true(stat_value(trace, "truncated_bytes") ||
                        stat_value(trace, "json_unclosed_object"));
            assert_int_equal(stat_value(trace, "json_malformed_events"), 0);
        } else {
            assert_int_equal(err.kind, TKL_ERROR_TRUNCATED);
        }
        tkl_trace_destroy(trace);
    }
    assert_int_equal(whole_events, 26);
    tkl_buffer_deinit(&sample);
}

TEST(where_pieces_fall_changes_nothing_even_in_damage)
{
    static const char syntax[] = "{}[]\",:\\\n-.e0";
    for (uint64_t round = 0, seed = 3; round < 400; round++) {
        struct tkl_buffer sample = {0};
        require(test_read_file(samples[round % TKL_COUNT_OF(samples)], &sample));
        for (uint64_t left = round / TKL_COUNT_OF(samples) % 8; left; left--) {
            size_t at = tkl_random_below(&seed, sample.size);
            sample.data[at] = (uint8_t)syntax[tkl_random_below(&seed, sizeof syntax)];
        }
        struct tkl_str text = tkl_buffer_str(&sample);
        assert_int_equal(digest_of(tkl_json_import, text, 1 + tkl_random_below(&seed, 300)),
                         digest_of(tkl_json_import, text, text.size + 1));
        tkl_buffer_deinit(&sample);
    }
}

TEST(one_wrong_byte_costs_at_most_its_own_event)
{
    static const char syntax[] = "{}[]\",:\\x";
    static const char event[] = "{\"name\":\"a\",\"args\":{\"b\":[1,{}]},\"ph\":\"X\",\"ts\":1.5}";
    for (size_t at = 0; at < strlen(event); at++) {
        for (const char *wrong = syntax; *wrong; wrong++) {
            struct tkl_buffer text = {0};
            tkl_buffer_printf(&text, "{\"traceEvents\":[%s,%.*s%c%s,%s,%s]}", event, (int)at, event,
                              *wrong, event + at + 1, event, event);
            struct tkl_error err;
            struct tkl_trace *trace =
                import_in_pieces(tkl_json_import, tkl_buffer_str(&text), 4096, &err);
            assert_ok(trace);
            if (event_count(trace) != 4 &&
                (event_count(trace) != 3 || !stat_value(trace, "json_malformed_events")))
                fail_msg("%.*s", TKL_STR_ARGS(tkl_buffer_str(&text)));
            tkl_trace_destroy(trace);
            tkl_buffer_deinit(&text);
        }
    }
}

TEST(more_names_than_a_worker_keeps_have_the_same_ids_in_any_pieces)
{
    enum {
        EVENTS = 150000
    };
    struct tkl_buffer text = {0};
    for (uint64_t i = 0, seed = 4; i < EVENTS; i++)
        tkl_buffer_printf(&text, "{\"ph\":\"i\",\"ts\":%d,\"name\":\"%d\"}", (int)i,
                          (int)tkl_random_below(&seed, EVENTS));
    assert_int_equal(digest_of(tkl_json_import, tkl_buffer_str(&text), 50000),
                     digest_of(tkl_json_import, tkl_buffer_str(&text), text.size + 1));
    tkl_buffer_deinit(&text);
}

TEST(reading_resumes_after_long_damage_and_a_long_member)
{
    struct tkl_buffer text = {0};
    int filler = 2 * TKL_JSON_LOOKAHEAD_BYTES;
    tkl_buffer_printf(&text,
                      "{\"big\":\"%*s\",\"traceEvents\":[{\"ph\":?%*s{\"ph\":\"i\",\"ts\":1}]}",
                      filler, "]", filler, "[");
    struct tkl_error err;
    struct tkl_trace *trace =
        import_in_pieces(tkl_json_import, tkl_buffer_str(&text), 100000, &err);
    assert_ok(trace);
    assert_int_equal(event_count(trace), 1);
    assert_int_equal(stat_value(trace, "json_malformed_events"), 1);
    assert_int_equal(stat_value(trace, "json_skipped_metadata_bytes"), filler + 2);
    assert_int_equal(stat_value(trace, "json_unclosed_object"), 0);
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_round_to_the_nearest_nanosecond_within_their_range),
        cmocka_unit_test(any_time_survives_any_spelling),
        cmocka_unit_test(values_are_those_of_the_c_library),
        cmocka_unit_test(json_is_told_from_other_text),
        cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_event_and_is_reported),
        cmocka_unit_test(where_pieces_fall_changes_nothing_even_in_damage),
        cmocka_unit_test(one_wrong_byte_costs_at_most_its_own_event),
        cmocka_unit_test(more_names_than_a_worker_keeps_have_the_same_ids_in_any_pieces),
        cmocka_unit_test(reading_resumes_after_long_damage_and_a_long_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
