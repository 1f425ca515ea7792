// What each table shows of a small trace whose every value is known.
#include "model/args.h"
#include "model/zones.h"
#include "support/queries.h"

// Odd, and past what a double can hold.
#define T0 INT64_C(1700000000000000001)

static struct tkl_trace *trace;
static struct tkl_sql *sql;

static tkl_name_id name(struct tkl_builder *builder, const char *text)
{
    return tkl_builder_intern_text(builder, text);
}

static void give(struct tkl_zone_writer *zones, struct tkl_arg arg)
{
    struct tkl_buffer set = {0};
    tkl_args_put(&set, arg);
    tkl_zones_add_args(zones, tkl_buffer_str(&set));
    tkl_buffer_deinit(&set);
}

static void add_zones(struct tkl_builder *b, int64_t main_track, int64_t loader_track)
{
    struct tkl_zone_writer *zones = tkl_builder_zones(b, main_track);
    tkl_zones_begin(zones, T0, name(b, "frame"));
    give(zones, (struct tkl_arg){name(b, "n"), TKL_ARG_TYPE_INT, .integer = 1});
    struct tkl_site site = {name(b, "draw"), name(b, "gfx"), name(b, "draw.c"), 7};
    tkl_zones_begin(zones, T0 + 10, tkl_builder_site(b, site));
    give(zones, (struct tkl_arg){name(b, "a[12].b"), TKL_ARG_TYPE_REAL, .real = 2});
    give(zones, (struct tkl_arg){name(b, "p"), TKL_ARG_TYPE_POINTER, .integer = 255});
    give(zones, (struct tkl_arg){name(b, "u"), TKL_ARG_TYPE_UINT, .integer = -1});
    give(zones, (struct tkl_arg){name(b, "t"), TKL_ARG_TYPE_TEXT, .text = TKL_STR("x")});
    give(zones, (struct tkl_arg){name(b, "yes"), TKL_ARG_TYPE_BOOL, .integer = 1});
    give(zones, (struct tkl_arg){name(b, "none"), TKL_ARG_TYPE_NULL});
    tkl_zones_end(zones, T0 + 40);
    tkl_zones_flush(zones);
    give(zones, (struct tkl_arg){name(b, "n"), TKL_ARG_TYPE_INT, .integer = 2});
    tkl_zones_end(zones, T0 + 100);

    zones = tkl_builder_zones(b, loader_track);
    tkl_zones_begin(zones, T0 + 20, name(b, "load"));
    tkl_zones_instant(zones, T0 + 30, name(b, "draw"), TKL_STR(""));
}

static void append(struct tkl_builder *b, enum tkl_kind kind, int64_t owner, const void *row)
{
    tkl_builder_append(b, kind, owner, row, TKL_STR(""));
}

static void add_system_rows(struct tkl_builder *b)
{
    append(b, TKL_KIND_SCHED, 0, &(struct tkl_sched){T0, 50, 0, 1, name(b, "S"), 120});
    append(b, TKL_KIND_SCHED, 0, &(struct tkl_sched){T0 + 50, 10, 0, TKL_IDLE, name(b, "R"), 120});
    append(b, TKL_KIND_SCHED, 1, &(struct tkl_sched){T0 + 20, 30, 1, 2, name(b, "D"), 120});
    append(b, TKL_KIND_THREAD_STATE, 2,
           &(struct tkl_thread_state){T0 + 50, 25, 2, name(b, "D"), -1, -1, 1, name(b, "io")});
    append(b, TKL_KIND_THREAD_STATE, 2,
           &(struct tkl_thread_state){T0 + 75, TKL_UNFINISHED, 2, name(b, "R"), -1, 1, -1});
    for (int64_t i = 0; i < 2; i++) {
        int64_t id = tkl_builder_add(b, TKL_KIND_STACK_FRAME);
        *(struct tkl_stack_frame *)tkl_builder_row(b, TKL_KIND_STACK_FRAME, id) =
            (struct tkl_stack_frame){name(b, i ? "work" : "main"), TKL_NONE};
        id = tkl_builder_add(b, TKL_KIND_CALLSITE);
        *(struct tkl_callsite *)tkl_builder_row(b, TKL_KIND_CALLSITE, id) =
            (struct tkl_callsite){i, i - 1, i};
    }
    for (int64_t i = 0; i < 3; i++)
        append(b, TKL_KIND_SAMPLE, 0, &(struct tkl_sample){T0 + i, 1, .callsite_id = i > 0});
}

static int set_up(void **state)
{
    (void)state;
    struct tkl_builder *b = start_trace(0);
    int64_t upid = tkl_builder_add_process(b, 100), tracks[2];
    tkl_builder_process(b, upid)->name = name(b, "game");
    for (int64_t i = 0; i < 2; i++) {
        int64_t utid = tkl_builder_add_thread(b, upid, 100 + i);
        tkl_builder_thread(b, utid)->name = name(b, i ? "loader" : "main");
        tracks[i] = tkl_builder_thread_track(b, utid);
    }
    add_zones(b, tracks[0], tracks[1]);
    add_system_rows(b);
    int64_t memory = tkl_builder_counter_track(b, upid, name(b, "memory"));
    tkl_builder_counter(b, memory, T0, 1.5);
    tkl_builder_counter(b, memory, T0 + 60, 4);
    tkl_builder_track(b, tkl_builder_add_track(b, "gpu", name(b, "queue")))->upid = upid;

    append(b, TKL_KIND_FLOW, 0, &(struct tkl_flow){T0 + 20, tracks[0], 1, tracks[1], 0, 9});
    append(b, TKL_KIND_FRAME, 0, &(struct tkl_frame){T0, 100, name(b, "game"), 0, 1, upid});
    tkl_builder_append(b, TKL_KIND_LOG, 0, &(struct tkl_log){T0 + 5, 2, name(b, "info")},
                       TKL_STR("hello"));
    struct tkl_buffer set = {0};
    tkl_args_put(&set, (struct tkl_arg){name(b, "n"), TKL_ARG_TYPE_NAME, .integer = name(b, "io")});
    append(b, TKL_KIND_EVENT, 0, &(struct tkl_event){T0 + 1, name(b, "bare"), -1, -1});
    tkl_builder_append(b, TKL_KIND_EVENT, 0, &(struct tkl_event){T0 + 2, name(b, "irq"), 0, -1},
                       tkl_buffer_str(&set));
    tkl_buffer_deinit(&set);
    trace = finish_builder(b);
    sql = open_session(trace, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    tkl_sql_destroy(sql);
    tkl_trace_destroy(trace);
    return 0;
}

TEST(slices)
{
    assert_answer(sql,
                  "select id, ts - start_ts, dur, name, category, depth, parent_id, arg_set_id,"
                  " self_dur, slice.end_ts - start_ts, source_file, source_line"
                  " from slice, trace_bounds",
                  "0|0|100|frame|-|0|-|0|70|100|-|-\n"
                  "1|10|30|draw|gfx|1|0|1|30|40|draw.c|7\n"
                  "2|20|-1|load|-|0|-|-|-|100|-|-\n"
                  "3|30|0|draw|-|1|2|-|0|30|-|-");
    assert_answer(sql, "select * from trace_bounds", "1700000000000000001|1700000000000000101");
    assert_answer(sql, "select name from slice where ts = 1700000000000000011", "draw");
    assert_answer(sql,
                  "select name from slice where ts < 1700000000000000090"
                  " and end_ts > 1700000000000000080",
                  "frame\nload");
}

TEST(arguments)
{
    assert_answer(sql,
                  "select arg_set_id, key, flat_key, int_value, real_value, string_value,"
                  " value_type, display_value from args",
                  "0|n|n|2|-|-|int|2\n"
                  "1|a[12].b|a.b|-|2.00|-|real|2.0\n"
                  "1|p|p|255|-|-|pointer|0xff\n"
                  "1|u|u|-1|-|-|uint|18446744073709551615\n"
                  "1|t|t|-|-|x|string|x\n"
                  "1|yes|yes|1|-|-|bool|true\n"
                  "1|none|none|-|-|-|null|-\n"
                  "5|n|n|-|-|io|string|io");
    assert_answer(sql, "select count(distinct id) from args", "8");
    assert_answer(sql,
                  "select EXTRACT_ARG(arg_set_id, 'n'), extract_arg(arg_set_id, 'a[12].b'),"
                  " extract_arg(arg_set_id, 'unheard of') from slice limit 3",
                  "2|-|-\n-|2.00|-\n-|-|-");
    assert_answer(sql, "select name, extract_arg(arg_set_id, 'n') from event", "bare|-\nirq|io");
}

TEST(other_tables)
{
    assert_answer(sql, "select id, utid, tid, is_main_thread, is_idle from thread",
                  "1|1|100|1|0\n2|2|101|0|0");
    assert_answer(sql, "select id, upid, pid, name from process", "1|1|100|game");
    assert_answer(sql, "select utid from thread_track", "1\n2");
    assert_answer(sql, "select name, upid from process_track", "queue|1");
    assert_answer(sql, "select name from counter_track", "memory");
    assert_answer(sql, "select slice_out, slice_in, trace_id from flow", "1|2|9");
    assert_answer(sql, "select utid, level, category, message from log", "2|info|-|hello");
    assert_answer(sql, "select dur, end_ts - ts from thread_state", "25|25\n-1|25");
}

TEST(perfettos_common_queries)
{
    assert_answer(sql,
                  "select thread.name, process.name, count(*), avg(dur), percentile(dur, 95)"
                  " from slice join thread_track on slice.track_id = thread_track.id"
                  " join thread using (utid) join process using (upid)"
                  " where slice.name like 'DR%' group by utid",
                  "main|game|1|30.00|30\nloader|game|1|0.00|0");
    assert_answer(sql,
                  "select process.name, sum(dur) from sched_slice join thread using (utid)"
                  " join process using (upid) where not is_idle group by upid",
                  "game|80");
    assert_answer(sql,
                  "select blocked_function, sum(dur) from thread_state join thread using (utid)"
                  " where state = 'D' and thread.name = 'loader' group by blocked_function",
                  "io|25");
    assert_answer(sql,
                  "select max(value) from counter c join process_counter_track t"
                  " on c.track_id = t.id join process p using (upid)"
                  " where t.name = 'memory' and p.name = 'game'",
                  "4.00");
    assert_answer(
        sql,
        "with recursive stack(id, self) as (select callsite_id, 1 from perf_sample"
        " union all select parent_id, 0 from stack join stack_profile_callsite using (id))"
        " select name, sum(self), count(*) from stack"
        " join stack_profile_callsite c using (id)"
        " join stack_profile_frame f on f.id = c.frame_id group by name",
        "main|1|3\nwork|2|2");
}

static void assert_counts(struct tkl_filter filter, const char *expected)
{
    struct tkl_sql *filtered = open_session(trace, &filter);
    assert_answer(filtered,
                  "select (select group_concat(id) from slice), (select count(*) from sched),"
                  " (select count(*) from counter), (select count(*) from log),"
                  " (select count(*) from frame), (select count(*) from flow),"
                  " (select count(*) from thread)",
                  expected);
    tkl_sql_destroy(filtered);
}

TEST(a_filter_leaves_out_timed_rows)
{
    assert_counts(TKL_FILTER_ALL, "0,1,2,3|3|2|1|1|1|2");
    assert_counts((struct tkl_filter){T0 + 40, T0 + 60}, "0,2|3|0|0|1|0|2");
    assert_counts((struct tkl_filter){T0 + 30, T0 + 31}, "0,1,2,3|2|0|0|1|0|2");
    assert_counts((struct tkl_filter){T0, T0 + 20}, "0,1|1|1|1|1|0|2");

    struct tkl_error err;
    struct tkl_arena arena = {0};
    struct tkl_filter filter = TKL_FILTER_ALL;
    assert_ok(tkl_filter_select(&filter, trace, "loader", NULL, &arena, &err));
    assert_counts(filter, "2,3|1|0|1|0|1|2");
    tkl_arena_deinit(&arena);
}

// The manual has a row "| `table` | column, column |" for every table and view, and no others.
TEST(the_manual_lists_every_column)
{
    struct tkl_buffer manual = {0};
    require(test_read_file("docs/sql.md", &manual));
    tkl_buffer_put_u8(&manual, 0);
    const char *start = strstr((const char *)manual.data, "| Table | Columns |\n| --- | --- |\n");
    require(start);
    start = strstr(start, "| `");
    char *schema = answer(sql, "select printf('| `%s` | %s |', t.name, (select group_concat(name,"
                               " ', ') from pragma_table_info(t.name))) from sqlite_master t"
                               " order by t.name");
    assert_text(((struct tkl_str){start, (size_t)(strstr(start, "\n\n") - start)}), schema);
    free(schema);
    tkl_buffer_deinit(&manual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices),
        cmocka_unit_test(arguments),
        cmocka_unit_test(other_tables),
        cmocka_unit_test(perfettos_common_queries),
        cmocka_unit_test(a_filter_leaves_out_timed_rows),
        cmocka_unit_test(the_manual_lists_every_column),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
