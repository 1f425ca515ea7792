#include "support/test.h"

#include "base/random.h"
#include "model/column.h"
#include "model/rows.h"
#include "model/slices.h"
#include "model/support/sample.h"
#include "model/zones.h"

TEST(columns_round_trip_whatever_the_mix_of_widths)
{
    static uint64_t values[300], unpacked[300], spare[300];
    struct tkl_payload payload = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        size_t count = tkl_random_below(&seed, 300);
        unsigned usual = (unsigned)tkl_random_below(&seed, 64),
                 rare = (unsigned)tkl_random_below(&seed, 64);
        for (size_t i = 0; i < count; i++) {
            values[i] = tkl_random(&seed) | (tkl_random_below(&seed, 8) ? 0 : UINT64_MAX);
            values[i] >>= tkl_random_below(&seed, 10) ? usual : rare;
        }
        tkl_payload_clear(&payload);
        tkl_column_pack(&payload, values, count);
        struct tkl_cursor in = tkl_cursor_of(tkl_buffer_str(&payload.bytes));
        tkl_column_unpack(&in, unpacked, spare, count);
        require(!in.failed && !tkl_cursor_left(&in));
        require(memcmp(values, unpacked, count * sizeof *values) == 0);
    }
    tkl_payload_deinit(&payload);
}

TEST(a_trace_equals_the_naive_model_in_any_budget)
{
    static const size_t budgets[] = {0, 1, 100 << 10};
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct sample sample;
        struct tkl_trace *trace =
            sample_trace(&sample, seed, seed ? 20000 : 300000, budgets[seed % 3]);
        sample_check(&sample, trace);
        sample_deinit(&sample);
        tkl_trace_destroy(trace);
    }
}

TEST(a_seek_by_time_finds_every_zone_open_then)
{
    struct sample sample;
    struct tkl_trace *trace = sample_trace(&sample, 9, 20000, 1);
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, 0);
    struct tkl_slices slices = {0};
    uint64_t seed = 9;
    for (int round = 0; round < 200; round++) {
        int64_t ts = (int64_t)tkl_random_below(&seed, (uint64_t)sample.end_ts) >> (round % 8);
        size_t expected = 0, found = 0;
        for (size_t i = 0; i < sample.zones[0].count; i++)
            expected += sample.zones[0].items[i].ts < ts && sample.zones[0].items[i].end_ts > ts;
        size_t block = tkl_stream_seek(trace, stream, 0, ts, ts);
        if (block < stream->block_count)
            require(tkl_slices_load(&slices, trace, stream, block));
        for (size_t row = 1; block < stream->block_count && row < slices.count; row++)
            found += slices.ts[row] < ts && slices.end_ts[row] > ts;
        assert_int_equal(found, expected);
    }
    tkl_slices_deinit(&slices);
    sample_deinit(&sample);
    tkl_trace_destroy(trace);
}

TEST(stray_ends_and_backward_times_are_counted_and_do_no_harm)
{
    struct tkl_builder *builder = new_builder();
    const int64_t times[] = {1, 10, 5, 20, 30, 31, 40, INT64_MAX};
    const tkl_name_id names[] = {TKL_ZONE_END, 0, 0,           TKL_ZONE_END, TKL_ZONE_END,
                                 TKL_ZONE_END, 0, TKL_ZONE_END};
    tkl_zones_append(tkl_builder_zones(builder, 0), times, names, TKL_COUNT_OF(times));
    struct tkl_trace *trace = finish_builder(builder);
    assert_int_equal(stat_value(trace, "unmatched_ends"), 2);
    assert_int_equal(stat_value(trace, "zone_times_adjusted"), 2);
    struct tkl_slices slices = {0};
    require(tkl_slices_load(&slices, trace, tkl_trace_stream(trace, TKL_KIND_ZONES, 0), 0));
    assert_int_equal(slices.count - slices.own, 3);
    assert_int_equal(tkl_slices_dur(&slices, 1), 20);
    assert_int_equal(tkl_slices_dur(&slices, 2), 10);
    tkl_slices_deinit(&slices);
    tkl_trace_destroy(trace);
}

TEST(nesting_past_the_limit_is_dropped_and_the_rest_pairs_up)
{
    struct tkl_builder *builder = new_builder();
    struct tkl_zone_writer *zones = tkl_builder_zones(builder, 0);
    const int64_t depth = TKL_MAX_DEPTH + 10;
    for (int64_t i = 0; i < 2 * depth; i++)
        tkl_zones_begin(zones, i, i < depth ? 0 : TKL_ZONE_END);
    struct tkl_trace *trace = finish_builder(builder);
    assert_int_equal(stat_value(trace, "zones_too_deep"), 10);
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, 0);
    assert_int_equal(stream->row_count, TKL_MAX_DEPTH);
    struct tkl_slices slices = {0};
    for (size_t block = 0; block < stream->block_count; block++) {
        require(tkl_slices_load(&slices, trace, stream, block));
        for (size_t row = 1; row < slices.count; row++)
            require(slices.ts[row] + slices.end_ts[row] == 2 * depth - 1);
    }
    tkl_slices_deinit(&slices);
    tkl_trace_destroy(trace);
}

TEST(rows_of_a_block_are_sorted_and_equals_keep_their_order)
{
    struct tkl_builder *builder = new_builder();
    uint64_t seed = 3;
    for (int i = 0; i < 1000; i++)
        tkl_builder_counter(builder, 0, (int64_t)tkl_random_below(&seed, 50), i);
    struct tkl_row_scan scan = {finish_builder(builder), TKL_KIND_COUNTER, INT64_MIN, INT64_MAX};
    struct tkl_counter last = {-1};
    size_t count = 0;
    for (const struct tkl_counter *row; (row = tkl_row_scan_next(&scan)); last = *row, count++)
        require(row->ts > last.ts || (row->ts == last.ts && row->value > last.value));
    assert_int_equal(count, 1000);
    tkl_trace_destroy(scan.trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_round_trip_whatever_the_mix_of_widths),
        cmocka_unit_test(a_trace_equals_the_naive_model_in_any_budget),
        cmocka_unit_test(a_seek_by_time_finds_every_zone_open_then),
        cmocka_unit_test(stray_ends_and_backward_times_are_counted_and_do_no_harm),
        cmocka_unit_test(nesting_past_the_limit_is_dropped_and_the_rest_pairs_up),
        cmocka_unit_test(rows_of_a_block_are_sorted_and_equals_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
