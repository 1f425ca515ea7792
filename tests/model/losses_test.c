#include "support/test.h"

#include "model/losses.h"
#include "model/recent.h"
#include "model/rows.h"
#include "model/support/sample.h"

static const struct tkl_stat dropped = {"dropped", TKL_DATA_LOSS, "things"};

typedef TKL_ARRAY(struct tkl_loss) losses;

static losses losses_of(struct tkl_trace *trace)
{
    losses all = {0};
    struct tkl_rows rows = {0};
    size_t count;
    const struct tkl_stream *stream = tkl_trace_streams(trace, TKL_KIND_LOSS, &count);
    for (size_t block = 0; count && block < stream->block_count; block++) {
        assert_true(tkl_rows_load(&rows, trace, stream, block));
        for (size_t i = 0; i < rows.count; i++)
            assert_true(tkl_array_push(&all, *(const struct tkl_loss *)tkl_rows_at(&rows, i)));
    }
    tkl_rows_deinit(&rows);
    return all;
}

TEST(a_loss_is_counted_and_marked_but_leaves_the_bounds_alone)
{
    struct tkl_builder *builder = new_builder();
    tkl_builder_cover(builder, 100, 200);
    tkl_builder_lose(builder, &dropped, 3, tkl_gap_of_cpu(2, 50, 900));
    tkl_builder_lose(builder, &dropped, 4, TKL_UNTIMED_GAP);
    tkl_builder_lose(builder, &dropped, 0, tkl_gap_of_cpu(2, 950, 950));
    struct tkl_trace *trace = finish_builder(builder);
    losses all = losses_of(trace);
    assert_int_equal(all.count, 1);
    struct tkl_loss expected = {50, 850, all.items[0].name, 3, TKL_NONE, 2};
    assert_memory_equal(all.items, &expected, sizeof expected);
    assert_string_equal(tkl_trace_name(trace, expected.name)->text, "dropped");
    assert_int_equal(stat_value(trace, "dropped"), 7);
    assert_int_equal(tkl_trace_bounds(trace).start_ts, 100);
    assert_int_equal(tkl_trace_bounds(trace).end_ts, 200);
    free(all.items);
    tkl_trace_destroy(trace);
}

// Two bursts, a long calm apart, shared among this many threads.
static void check_storm(int64_t threads, bool keeps_threads)
{
    const int64_t count = 100000, calm_ts = 1000 * count, second_ts = 1000 * calm_ts;
    struct tkl_builder *builder = new_builder();
    for (int64_t i = 0; i < count; i++) {
        int64_t ts = i * 7919 % count * 1000 + (i / threads % 2 ? second_ts : 0);
        tkl_builder_lose(builder, &dropped, 2, tkl_gap_of_thread(1 + i % threads, ts, ts + 10));
    }
    struct tkl_trace *trace = finish_builder(builder);
    losses all = losses_of(trace);
    assert_in_range(all.count, 1, TKL_MOST_LOSSES);
    int64_t sum = 0;
    for (const struct tkl_loss *loss = all.items; loss < all.items + all.count; loss++) {
        sum += loss->count;
        if (keeps_threads)
            assert_true(loss->utid != TKL_NONE &&
                        (loss->ts + loss->dur < calm_ts || loss->ts >= second_ts));
    }
    assert_int_equal(sum, 2 * count);
    free(all.items);
    tkl_trace_destroy(trace);
}

TEST(a_storm_keeps_its_total_and_its_calms_in_few_rows)
{
    check_storm(3, true);
    check_storm(3 * (int64_t)TKL_MOST_LOSSES, false);
}

TEST(a_builder_that_forgets_keeps_the_recent_ones)
{
    struct tkl_error err;
    struct tkl_builder *builder =
        tkl_builder_create(&(struct tkl_builder_options){.forgets = true}, &err);
    for (int64_t ts = 100; ts <= 300; ts += 100) {
        tkl_builder_cover(builder, ts, ts);
        tkl_builder_lose(builder, &dropped, ts, tkl_gap_of_cpu(0, ts, ts + 1));
        if (ts < 300)
            tkl_builder_forget(builder, ts - 50, ts - 50, SIZE_MAX);
    }
    struct tkl_trace *trace = finish_builder(tkl_builder_fork(builder, &err));
    losses all = losses_of(trace);
    require(all.count == 2);
    assert_int_equal(all.items[0].count, 200);
    assert_int_equal(all.items[1].count, 300);
    free(all.items);
    tkl_trace_destroy(trace);
    tkl_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loss_is_counted_and_marked_but_leaves_the_bounds_alone),
        cmocka_unit_test(a_storm_keeps_its_total_and_its_calms_in_few_rows),
        cmocka_unit_test(a_builder_that_forgets_keeps_the_recent_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
