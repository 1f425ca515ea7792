#include <tickline/trace.h>

#include <stdio.h>

#include "base/random.h"
#include "model/zones.h"
#include "support/test.h"

#define FIXTURE TKL_SOURCE_DIR "/tests/fixtures/tkl/version-1.tkl"

// Two tracks of several blocks each, the second with zones left open.
static struct tkl_trace *nested_trace(void)
{
    struct tkl_error err;
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, &err);
    require(builder);
    uint64_t seed = 1;
    for (int64_t tid = 1; tid <= 2; tid++) {
        int64_t utid = tkl_builder_add_thread(builder, tkl_builder_add_process(builder, 9), tid),
                ts = 0;
        struct tkl_zone_writer *zones =
            tkl_builder_zones(builder, tkl_builder_thread_track(builder, utid));
        require(zones);
        for (int i = 0; i < 60000 || (tid == 1 && tkl_zones_depth(zones)); i++) {
            ts += (int64_t)tkl_random_below(&seed, 4);
            if (i >= 60000 || (tkl_zones_depth(zones) > 1 && tkl_random_below(&seed, 9) < 5))
                tkl_zones_end(zones, ts);
            else
                tkl_zones_begin(zones, ts, tkl_builder_intern_printf(builder, "zone %d", i % 7));
        }
    }
    struct tkl_trace *trace = tkl_builder_into_trace(builder, true, &err);
    assert_ok(trace);
    return trace;
}

static size_t compare_with_sql(struct tkl_trace *trace, int track_id, int from_ts, int to_ts)
{
    char sql[300];
    snprintf(
        sql, sizeof sql,
        "select id, ifnull(parent_id, -1), ts, dur, ifnull(self_dur, -1), depth, name from slice "
        "where track_id = %d and ts < %d and (end_ts > %d or ts >= %d) order by id",
        track_id, to_ts, from_ts, from_ts);
    struct tkl_error err;
    struct tkl_query *query = tkl_query_create(trace, sql, &err);
    struct tkl_slice_walk *walk = tkl_slice_walk_create(trace, track_id, from_ts, to_ts, &err);
    assert_ok(query && walk);
    size_t count = 0;
    for (struct tkl_slice_info slice; tkl_slice_walk_next(walk, &slice, &err); count++) {
        assert_ok(tkl_query_next(query, &err));
        int64_t numbers[] = {slice.id,  slice.parent_id, slice.ts,
                             slice.dur, slice.self_dur,  slice.depth};
        for (size_t i = 0; i < TKL_COUNT_OF(numbers); i++)
            assert_int_equal(tkl_query_datum(query, i).integer, numbers[i]);
        assert_string_equal(tkl_query_datum(query, 6).text, slice.name);
    }
    assert_int_equal(err.kind, TKL_ERROR_NONE);
    assert_false(tkl_query_next(query, &err));
    tkl_slice_walk_destroy(walk);
    tkl_query_destroy(query);
    return count;
}

TEST(a_walk_gives_what_sql_does)
{
    struct tkl_trace *trace = nested_trace();
    struct tkl_track_info track;
    int id = 0;
    for (uint64_t seed = 2; tkl_trace_track_info(trace, id, &track); id++) {
        assert_int_equal(track.tid, id + 1);
        assert_int_equal(track.pid, 9);
        assert_int_equal(compare_with_sql(trace, id, -1, INT32_MAX), track.slice_count);
        for (int i = 0; i < 20; i++) {
            int from_ts = (int)tkl_random_below(&seed, 80000);
            assert_true(compare_with_sql(trace, id, from_ts,
                                         from_ts + 1 + (int)tkl_random_below(&seed, 9000)));
        }
    }
    assert_int_equal(id, 2);
    struct tkl_error err;
    assert_null(tkl_slice_walk_create(trace, 2, 0, 1, &err));
    tkl_trace_destroy(trace);
}

TEST(a_query_runs_its_statements_and_ends_for_good)
{
    struct tkl_error err;
    struct tkl_trace *trace = tkl_trace_open(FIXTURE, NULL, &err);
    assert_ok(trace);
    struct tkl_query *query = tkl_query_create(
        trace, "create view v as select 1.5 as x, null; select * from v;; -- end", &err);
    assert_ok(query && tkl_query_next(query, &err));
    assert_string_equal(tkl_query_column_name(query, 0), "x");
    assert_true(tkl_query_datum(query, 0).real == 1.5);
    assert_int_equal(tkl_query_datum(query, 1).type, TKL_DATUM_NULL);
    assert_null(tkl_query_column_name(query, 2));
    assert_false(tkl_query_next(query, &err) || tkl_query_next(query, &err));
    assert_int_equal(err.kind, TKL_ERROR_NONE);
    tkl_query_destroy(query);

    assert_null(tkl_query_create(trace, "select nothing_of_the_kind", &err));
    assert_non_null(strstr(err.message, "no such column"));
    assert_ok(query = tkl_query_create(trace, "select count(*) from slice", &err));
    tkl_query_cancel(query);
    assert_false(tkl_query_next(query, &err));
    assert_int_not_equal(err.kind, TKL_ERROR_NONE);
    tkl_query_destroy(query);
    tkl_trace_destroy(trace);
}

TEST(a_piece_is_written_and_opens)
{
    const char *path = "api-piece.json";
    struct tkl_error err;
    struct tkl_trace *trace = nested_trace();
    struct tkl_write_options options = {
        .replace = true, .thread = "2", .from_ts = 1000, .to_ts = 2000};
    assert_ok(tkl_trace_write(trace, path, &options, &err));
    assert_false(tkl_trace_write(trace, path, NULL, &err));
    struct tkl_trace *piece = tkl_trace_open(path, NULL, &err);
    assert_ok(piece);
    struct tkl_track_info track;
    assert_true(tkl_trace_track_info(piece, 0, &track));
    assert_int_equal(track.tid, 2);
    assert_in_range(track.slice_count, compare_with_sql(trace, 1, 1000, 2000), 1000);
    tkl_trace_destroy(piece);
    tkl_trace_destroy(trace);
    assert_int_equal(remove(path), 0);
}

TEST(traces_merge_by_an_offset_and_never_by_a_guess)
{
    struct tkl_error err;
    struct tkl_merge_source sources[] = {{nested_trace(), "a"}, {nested_trace(), "b"}};
    assert_null(tkl_trace_open_merged(sources, 2, &err));
    sources[1].has_offset = true;
    sources[1].offset_ns = 1000000;
    struct tkl_trace *merged = tkl_trace_open_merged(sources, 2, &err);
    assert_ok(merged);
    assert_int_equal(tkl_trace_start_ts(merged), tkl_trace_start_ts(sources[0].trace));
    assert_int_equal(tkl_trace_end_ts(merged), tkl_trace_end_ts(sources[1].trace) + 1000000);
    tkl_trace_destroy(sources[0].trace);
    tkl_trace_destroy(sources[1].trace);
    struct tkl_track_info track;
    assert_true(tkl_trace_track_info(merged, 3, &track) && track.slice_count);
    tkl_trace_destroy(merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_gives_what_sql_does),
        cmocka_unit_test(a_query_runs_its_statements_and_ends_for_good),
        cmocka_unit_test(a_piece_is_written_and_opens),
        cmocka_unit_test(traces_merge_by_an_offset_and_never_by_a_guess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
