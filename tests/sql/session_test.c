// Statements, their errors and limits, and the functions that need no trace.
#include <sqlite3.h>

#include "model/zones.h"
#include "os/thread.h"
#include "support/queries.h"

#define UP_TO(n) "with recursive n(x) as (select 1 union all select x + 1 from n where x < " #n ") "

static struct tkl_trace *trace;
static struct tkl_sql *sql;

static int set_up(void **state)
{
    (void)state;
    trace = finish_builder(start_trace(0));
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

static void assert_error(struct tkl_sql *session, const char *query, const char *part)
{
    char *actual = answer(session, query);
    if (!strstr(actual, "error: ") || !strstr(actual, part))
        fail_msg("%s gives %s", query, actual);
    free(actual);
}

TEST(an_empty_trace_has_empty_tables)
{
    assert_answer(sql,
                  "select name from slice group by name; select * from slice where parent_id = 0;"
                  "select * from slice order by dur limit 1; select * from args;"
                  "select * from thread; select * from stack_profile_frame where id = 0",
                  "");
}

TEST(percentiles_are_by_nearest_rank)
{
    assert_answer(sql,
                  UP_TO(1000) "select percentile(x, 0), percentile(x, 0.1), percentile(x, 7),"
                              " median(x), percentile(x, 99.9), percentile(x, 99.91),"
                              " percentile(x, 100) from (select x from n order by x * 7919 % 1000)",
                  "1|1|70|500|999|1000|1000");
    assert_answer(sql, UP_TO(5) "select median(9007199254740990 + x), median(-x / 2.0) from n",
                  "9007199254740993|-1.50");
    assert_answer(sql,
                  "select percentile(column1, 25), median(column1), percentile(column1, 75)"
                  " from (values (3), (null), (2.5), (2), (7.5))",
                  "2|2.50|3");
    assert_answer(sql, UP_TO(100000) "select median(4), median(null) from n", "4|-");
    assert_answer(sql, "select median(1) where 0", "-");
}

TEST(percentiles_refuse_nonsense)
{
    assert_error(sql, "select percentile(1, 101)", "from 0 to 100");
    assert_error(sql, "select percentile(1, null)", "from 0 to 100");
    assert_error(sql, "select median('word')", "not text");
    assert_error(sql, UP_TO(2) "select percentile(x, x) from n", "the same percentage");
}

TEST(percentiles_keep_to_the_budget)
{
    struct tkl_trace *small = finish_builder(start_trace(64 << 10));
    struct tkl_sql *session = open_session(small, NULL);
    assert_error(session, UP_TO(10000000) "select median(x) from n", "memory budget");
    assert_answer(session, UP_TO(99) "select median(x) from n", "50");
    tkl_sql_destroy(session);
    tkl_trace_destroy(small);
}

TEST(totals_overflow_as_sqlites_do)
{
    struct tkl_builder *builder = start_trace(0);
    struct tkl_zone_writer *zones =
        tkl_builder_zones(builder, tkl_builder_add_track(builder, "", 0));
    for (int i = 0; i < 16; i++)
        tkl_zones_begin(zones, 0, 0);
    for (int i = 0; i < 16; i++)
        tkl_zones_end(zones, INT64_C(1) << 60);
    struct tkl_trace *vast = finish_builder(builder);
    struct tkl_sql *session = open_session(vast, NULL);
    assert_error(session, "select sum(dur) from slice", "integer overflow");
    assert_answer(session, "select count(*), avg(dur) = 1 << 60, max(dur) >> 60 from slice",
                  "16|1|1");
    tkl_sql_destroy(session);
    tkl_trace_destroy(vast);
}

TEST(errors_name_the_position)
{
    assert_answer(sql, "select 1;\n-- é\n  selec 2",
                  "1\nerror: line 3, column 3: near \"selec\": syntax error");
    assert_answer(sql, "select 1; /* */\n select abs(-9223372036854775807 - 1)",
                  "1\nerror: line 2, column 2: integer overflow");
#if SQLITE_VERSION_NUMBER >= 3038000
    assert_answer(sql, "select 'é',\n 'é', nmae from slice",
                  "error: line 2, column 7: no such column: nmae");
#endif
    assert_answer(sql, " ;; -- nothing\n/* at all", "");
}

TEST(a_statement_cut_at_any_byte_runs_or_fails_with_a_position)
{
    struct tkl_buffer text = {0};
    require(test_read_file("tests/fixtures/sql/totals.sql", &text));
    require(test_read_file("tests/fixtures/sql/ends.sql", &text));
    for (size_t size = 0; size <= text.size; size++) {
        char *cut = calloc(1, size + 1);
        require(cut);
        char *result = answer(sql, memcpy(cut, text.data, size));
        const char *error = strstr(result, "error: ");
        assert_true(!error || (size < text.size && strstr(error, "error: line ") == error));
        free(result);
        free(cut);
    }
    tkl_buffer_deinit(&text);
}

TEST(a_query_reaches_no_file)
{
    assert_error(sql, "attach 'other.db' as other", "cannot use files");
    assert_error(sql, "vacuum into 'copy.db'", "cannot use files");
    assert_error(sql, "pragma temp_store_directory = '.'", "cannot use files");
    assert_error(sql, "select load_extension('none')", "not authorized");
}

TEST(users_make_their_own_tables_but_cannot_change_the_trace)
{
    assert_answer(sql,
                  "create table mine as select 1 as x; create view twice as select 2 * x from mine;"
                  "insert into mine values (2); select * from twice",
                  "2\n4");
    assert_error(sql, "delete from slice", "may not be modified");
}

static void interrupt(void *session)
{
    tkl_sql_interrupt(session);
}

TEST(another_thread_interrupts_a_query)
{
    struct tkl_error err;
    struct tkl_statement *statement;
    assert_ok(tkl_sql_prepare(sql, UP_TO(1e18) "select x from n where x = 1", &(size_t){0},
                              &statement, &err));
    bool has_row;
    assert_ok(tkl_statement_step(statement, &has_row, &err));
    struct tkl_os_thread thread;
    require(tkl_os_thread_start(&thread, interrupt, sql));
    assert_false(tkl_statement_step(statement, &has_row, &err));
    tkl_os_thread_join(&thread);
    assert_string_equal(err.message, "interrupted");
    tkl_statement_destroy(statement);
    assert_answer(sql, "select count(*) from slice", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_trace_has_empty_tables),
        cmocka_unit_test(percentiles_are_by_nearest_rank),
        cmocka_unit_test(percentiles_refuse_nonsense),
        cmocka_unit_test(percentiles_keep_to_the_budget),
        cmocka_unit_test(totals_overflow_as_sqlites_do),
        cmocka_unit_test(errors_name_the_position),
        cmocka_unit_test(a_statement_cut_at_any_byte_runs_or_fails_with_a_position),
        cmocka_unit_test(a_query_reaches_no_file),
        cmocka_unit_test(users_make_their_own_tables_but_cannot_change_the_trace),
        cmocka_unit_test(another_thread_interrupts_a_query),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
