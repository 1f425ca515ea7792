#include "readers/ring_sample.h"

#include "model/slices.h"
#include "support/test.h"
#include "support/traces.h"

// A thread's start, and then each kind of record at least once.
#define SAMPLE "tests/fixtures/ring/every-record"

TEST(reads_every_record)
{
    struct tkl_buffer sample = {0}, text = {0};
    require(test_read_file(SAMPLE, &sample));
    struct tkl_trace *trace = read_ring_sample(sample.data, sample.size);
    size_t count;
    struct tkl_slices slices = {0};
    require(tkl_slices_load(&slices, trace, tkl_trace_streams(trace, TKL_KIND_ZONES, &count), 0));
    for (size_t row = slices.own; row < slices.count; row++)
        tkl_buffer_printf(&text, "%s %lld %lld %u\n", tkl_trace_name(trace, slices.name[row])->text,
                          (long long)slices.ts[row], (long long)tkl_slices_dur(&slices, row),
                          slices.depth[row]);
    assert_text(tkl_buffer_str(&text), "update 100 -1 0\n"
                                       "made at run time 200 100 1\n"
                                       "draw 400 0 1\n"
                                       "tickline: stall 700 100 1\n"
                                       "tickline: name lost 1000 21474835480 0\n");
    assert_int_equal(tkl_trace_row_count(trace, TKL_KIND_FRAME), 1);
    assert_int_equal(tkl_trace_row_count(trace, TKL_KIND_COUNTER), 1);
    assert_int_equal(stat_value(trace, tkl_stat_damaged.name), 0);
    tkl_slices_deinit(&slices);
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&text);
    tkl_buffer_deinit(&sample);
}

TEST(a_cut_keeps_what_precedes_it)
{
    struct tkl_buffer sample = {0};
    require(test_read_file(SAMPLE, &sample));
    int64_t zones = 0, damaged = 0;
    for (size_t size = 0; size <= sample.size; size++) {
        struct tkl_trace *trace = read_ring_sample(sample.data, size);
        assert_true(tkl_trace_row_count(trace, TKL_KIND_ZONES) >= zones);
        zones = tkl_trace_row_count(trace, TKL_KIND_ZONES);
        damaged += stat_value(trace, tkl_stat_damaged.name);
        tkl_trace_destroy(trace);
    }
    assert_int_equal(zones, 5);
    assert_true(damaged > 0);
    tkl_buffer_deinit(&sample);
}

#define RECORD(kind, argument, ticks) \
    ((uint64_t)((kind) << TKL_WIRE_ARGUMENT_BITS | (argument)) << 32 | (ticks))
#define FRAME(ticks) RECORD(TKL_WIRE_TEXT, 0, 0), RECORD(TKL_WIRE_FRAME, TKL_WIRE_NO_SITE, ticks)

TEST(a_frame_that_spans_damage_is_left_out)
{
    // Three words are written between reads, so the damage takes one mark with it.
    const uint64_t words[] = {RECORD(TKL_WIRE_THREAD_START, 0, 0),
                              100,
                              RECORD(TKL_WIRE_EPOCH, 0, 0),
                              FRAME(10),
                              RECORD(TKL_WIRE_EPOCH, 0, 0),
                              UINT64_MAX,
                              FRAME(20),
                              FRAME(30),
                              RECORD(TKL_WIRE_EPOCH, 0, 0),
                              FRAME(40)};
    uint8_t sample[1 + SAMPLE_SITE_BYTES + sizeof words] = {1};
    memcpy(sample + 1 + SAMPLE_SITE_BYTES, words, sizeof words);
    struct tkl_trace *trace = read_ring_sample(sample, sizeof sample);
    assert_int_equal(stat_value(trace, tkl_stat_damaged.name), 1);
    assert_int_equal(tkl_trace_row_count(trace, TKL_KIND_FRAME), 1);
    tkl_trace_destroy(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_record),
        cmocka_unit_test(a_cut_keeps_what_precedes_it),
        cmocka_unit_test(a_frame_that_spans_damage_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
