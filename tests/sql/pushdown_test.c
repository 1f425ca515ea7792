// Whatever the scans see to themselves must equal SQLite's own answer on a plain copy of the rows.
#include <inttypes.h>

#include "base/random.h"
#include "support/queries.h"

#define PICK(seed, choices) choices[tkl_random_below(seed, TKL_COUNT_OF(choices))]

static const struct table {
    const char *name;
    const char *columns[12];
} tables[] = {
    {"slice",
     {"id", "ts", "end_ts", "dur", "track_id", "name", "category", "depth", "parent_id",
      "arg_set_id", "self_dur", "source_line"}},
    {"slice", {"ts", "end_ts", "name", "track_id"}},
    {"args",
     {"id", "arg_set_id", "key", "flat_key", "int_value", "real_value", "string_value",
      "display_value"}},
    {"sched", {"id", "ts", "end_ts", "dur", "cpu", "utid", "end_state"}},
    {"thread_state", {"ts", "end_ts", "utid", "state", "cpu", "waker_utid"}},
    {"frame", {"id", "ts", "end_ts", "series", "upid"}},
    {"counter", {"id", "ts", "track_id", "value"}},
    {"log", {"ts", "utid", "level", "message"}},
    {"event", {"id", "ts", "name", "arg_set_id"}},
    {"flow", {"ts", "slice_out", "slice_in"}},
    {"thread", {"id", "utid", "tid", "name", "upid", "is_main_thread"}},
};

static const char *const odd_operands[] = {
    "null",
    "0",
    "-1",
    "1",
    "2",
    "5",
    "5.0",
    "1.5",
    "-0.5",
    "-1.0",
    "'2'",
    "' 2 '",
    "'2.5'",
    "'5'",
    "'draw'",
    "'DRAW'",
    "''",
    "'missing'",
    "x'35'",
    "9223372036854775807",
    "-9223372036854775808",
    "9223372036854775808.0",
    "-9223372036854775808.0",
    "1e300",
    "-1e300",
    "cast(5 as integer)",
    "cast(2 as text)",
    "'Draw' collate nocase",
    "'draw' collate rtrim",
    "(select 5)",
};

struct pair {
    struct tkl_trace *trace;
    struct tkl_sql *real, *plain;
    uint64_t seed;
    struct tkl_buffer query;
    size_t answers_with_rows;
};

// A table in `temp` hides the virtual one of the same name.
static struct pair open_pair(uint64_t seed, size_t memory_bytes)
{
    struct tkl_trace *trace = random_trace(seed, memory_bytes);
    struct pair pair = {trace, open_session(trace, NULL), open_session(trace, NULL), seed};
    for (size_t i = 0; i < TKL_COUNT_OF(tables); i++)
        tkl_buffer_printf(&pair.query, "create temp table if not exists %s as select * from %s;",
                          tables[i].name, tables[i].name);
    tkl_buffer_put_u8(&pair.query, 0);
    assert_answer(pair.plain, (const char *)pair.query.data, "");
    pair.query.size = 0;
    return pair;
}

static void close_pair(struct pair *pair, size_t least_answers_with_rows)
{
    assert_in_range(pair->answers_with_rows, least_answers_with_rows, SIZE_MAX);
    tkl_buffer_deinit(&pair->query);
    tkl_sql_destroy(pair->real);
    tkl_sql_destroy(pair->plain);
    tkl_trace_destroy(pair->trace);
}

#define say(pair, ...) tkl_buffer_printf(&(pair)->query, __VA_ARGS__)

static void compare(struct pair *pair)
{
    tkl_buffer_put_u8(&pair->query, 0);
    const char *query = (const char *)pair->query.data;
    char *real = answer(pair->real, query), *plain = answer(pair->plain, query);
    if (strcmp(real, plain) != 0 || strstr(real, "error: "))
        fail_msg("%s\ngives\n%.300s\nbut on a plain copy\n%.300s", query, real, plain);
    pair->answers_with_rows += real[0] && strncmp(real, "0|-", 3) != 0;
    pair->query.size = 0;
    free(real);
    free(plain);
}

static const char *pick_column(struct pair *pair, const struct table *table)
{
    const char *column = NULL;
    while (!column)
        column = PICK(&pair->seed, table->columns);
    return column;
}

// Mostly a value that the column has.
static void say_operand(struct pair *pair, const struct table *table, const char *column)
{
    if (tkl_random_below(&pair->seed, 3) == 0) {
        say(pair, "%s", PICK(&pair->seed, odd_operands));
        return;
    }
    struct tkl_buffer query = {0};
    tkl_buffer_printf(&query,
                      "select quote(%s) from %s where rowid = 1 + %" PRIu64
                      " %% (select max(rowid) from %s)%c",
                      column, table->name, tkl_random(&pair->seed) >> 1, table->name, 0);
    char *value = answer(pair->plain, (const char *)query.data);
    say(pair, "%s", value);
    free(value);
    tkl_buffer_deinit(&query);
}

static void say_condition(struct pair *pair, const struct table *table)
{
    static const char *const signs[] = {"=", "=", "<", "<=", ">", ">=", "is", "!=", "is not"};
    static const char *const whole[] = {"is null",   "is not null", "like 'D%'", "like '_'",
                                        "glob 'd*'", "glob '5*'",   "like 5"};
    const char *column = pick_column(pair, table);
    uint64_t form = tkl_random_below(&pair->seed, 8);
    if (form == 0) {
        say(pair, "a.%s %s", column, PICK(&pair->seed, whole));
    } else if (form == 1) {
        say(pair, "a.%s in (", column);
        for (int i = 0; i < 4; i++) {
            say_operand(pair, table, column);
            say(pair, i < 3 ? ", " : ")");
        }
    } else {
        say(pair, "a.%s %s ", column, PICK(&pair->seed, signs));
        say_operand(pair, table, column);
    }
}

static void say_conditions(struct pair *pair, const struct table *table, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        say(pair, "%s", i == 0 ? " where " : tkl_random_below(&pair->seed, 8) ? " and " : " or ");
        say_condition(pair, table);
    }
}

TEST(constraints_keep_the_same_rows)
{
    struct pair pair = open_pair(1, 0);
    for (int i = 0; i < 1500; i++) {
        const struct table *table = &PICK(&pair.seed, tables);
        say(&pair, "select count(*), sum(id), max(%s) from %s a", pick_column(&pair, table),
            table->name);
        say_conditions(&pair, table, 1 + tkl_random_below(&pair.seed, 3));
        compare(&pair);
    }
    close_pair(&pair, 600);
}

static void check_groups(uint64_t seed, size_t memory_bytes)
{
    static const char *const orders[] = {"", "order by 1, 2", "order by 1 desc, 2",
                                         "order by 2 desc, 1", "order by 1 nulls last, 2 limit 7"};
    struct pair pair = open_pair(seed, memory_bytes);
    for (int i = 0; i < 250; i++) {
        const struct table *table = &PICK(&pair.seed, tables);
        const char *first = pick_column(&pair, table);
        const char *second = i % 2 ? first : pick_column(&pair, table);
        if (i % 5 == 0)
            say(&pair, "select distinct %s, %s from %s a", first, second, table->name);
        else
            say(&pair, "select %s, %s, count(*), sum(id), min(%s) from %s a", first, second,
                pick_column(&pair, table), table->name);
        say_conditions(&pair, table, tkl_random_below(&pair.seed, 3));
        if (i % 5 == 0)
            say(&pair, " order by 1, 2");
        else
            say(&pair, " group by 1%s %s", i % 2 ? "" : ", 2", PICK(&pair.seed, orders));
        compare(&pair);
    }
    close_pair(&pair, 150);
}

TEST(groups_are_the_same_and_in_the_same_order)
{
    check_groups(2, 0);
}

TEST(groups_are_the_same_with_little_memory)
{
    check_groups(3, 256 << 10);
}

TEST(merged_rows_give_the_same_totals)
{
    static const struct table keys = {"slice", {"name", "category", "depth", "track_id"}};
    static const char *const aggregates[] = {
        "count(*)",
        "COUNT ( a.dur )",
        "sum(dur)",
        "1000 / avg(a.dur)",
        "min(dur)",
        "max(dur)",
        "sum(self_dur)",
        "min(self_dur)",
        "max(a.self_dur)",
        "-count(*)",
        "max(depth)",
        "round(sum(dur) /* ) */ / 3.0) as \"sum(dur)\"",
        "'count(*)'",
        "(min(max(dur), 5))",
        // These count rows in ways that merging would spoil.
        "count(a.name)",
        "sum(1)",
        "sum(dur + 1)",
        "avg(self_dur)",
        "median(depth)",
        "\"count\"(*)",
        "count(*) filter (where depth > 2)",
        "count(distinct a.rowid)",
        "length(group_concat(depth))",
        "count(*) over ()",
        "(select count(*) from thread)",
    };
    static const char *const sources[] = {
        "slice a",
        "slice a",
        "slice a join thread t on t.utid % 2 = a.track_id % 2",
        "thread t cross join slice a on a.track_id = t.utid",
        "thread t cross join slice a on a.name = t.name",
        "thread t left join slice a on a.track_id = t.utid + 1",
    };
    struct pair pair = open_pair(10, 0);
    for (int i = 0; i < 300; i++) {
        const char *key = pick_column(&pair, &keys);
        say(&pair, "select %s, ", PICK(&pair.seed, aggregates));
        say(&pair, "%s, sum(dur) from ", PICK(&pair.seed, aggregates));
        say(&pair, "%s", PICK(&pair.seed, sources));
        say_conditions(&pair, i % 4 ? &keys : &tables[0], tkl_random_below(&pair.seed, 3));
        if (i % 5)
            say(&pair, " group by a.%s%s having count(*) > 1 order by max(dur), 1, 2, 3", key,
                i % 2 ? ", depth" : "");
        compare(&pair);
    }
    static const char *const of_both_sides[] = {"sum(a.dur)", "sum(a.dur), max(b.dur)",
                                                "sum(a.dur), sum(b.dur)", "sum(b.dur), count(*)"};
    for (size_t i = 0; i < TKL_COUNT_OF(of_both_sides); i++) {
        say(&pair, "select %s from slice a join slice b using (name, track_id, depth)",
            of_both_sides[i]);
        compare(&pair);
    }
    // The hidden columns show that rows really are merged.
    assert_answer(pair.real, "select total(1) < 100, sum(_rows) > 5000 from slice", "1|1");
    close_pair(&pair, 200);
}

TEST(order_and_limit_give_the_same_rows)
{
    static const char *const directions[] = {"", "desc"};
    struct pair pair = open_pair(4, 0);
    for (int i = 0; i < 400; i++) {
        const struct table *table = &PICK(&pair.seed, tables);
        const char *column = pick_column(&pair, table);
        say(&pair, "select %s from %s a", column, table->name);
        say_conditions(&pair, table, tkl_random_below(&pair.seed, 3));
        say(&pair, " order by 1 %s limit %d offset %d", PICK(&pair.seed, directions), i % 40 - 1,
            i % 3 * 5);
        compare(&pair);
    }
    close_pair(&pair, 200);
}

// The outer side is a few dozen rows, enough for the inner one to earn an index.
static void check_joins(uint64_t seed, size_t memory_bytes)
{
    static const char *const joins[] = {"join", "left join", "cross join"};
    static const char *const signs[] = {"=", "=", "=", "is", "<", ">="};
    struct pair pair = open_pair(seed, memory_bytes);
    for (int i = 0; i < 150; i++) {
        const struct table *inner = &PICK(&pair.seed, tables);
        const struct table *outer = i % 3 ? inner : &PICK(&pair.seed, tables);
        say(&pair, "select count(a.id), sum(a.id %% 1000 * (b.id %% 1000)) from ");
        say(&pair, "(select * from %s where id %% 101 = 1 order by id limit 12) b %s %s a on ",
            outer->name, PICK(&pair.seed, joins), inner->name);
        for (int term = 0; term <= i % 2; term++) {
            const char *column = pick_column(&pair, inner);
            bool same = outer == inner && tkl_random_below(&pair.seed, 4);
            say(&pair, "%s a.%s %s b.", term ? " and" : "", column, PICK(&pair.seed, signs));
            say(&pair, "%s", same ? column : pick_column(&pair, outer));
        }
        say_conditions(&pair, inner, i % 4 == 0);
        compare(&pair);
    }
    close_pair(&pair, 60);
}

TEST(joins_are_the_same)
{
    check_joins(5, 0);
}

TEST(joins_are_the_same_with_little_memory)
{
    check_joins(6, 16 << 10);
}

TEST(joins_that_people_write_are_the_same)
{
    static const char *const joins[] = {
        "slice a left join slice b on b.parent_id = a.id",
        "slice a left join slice b on b.id = a.parent_id",
        "slice a join args b using (arg_set_id)",
        "args a left join slice b using (arg_set_id)",
        "args a left join event b using (arg_set_id)",
        "args a join args b using (key, int_value)",
        "slice a left join flow b on b.slice_in = a.id",
        "sched a left join slice b on b.ts < a.end_ts and b.end_ts > a.ts where a.id % 19 = 0",
        "slice a left join frame b on b.ts <= a.ts and b.end_ts > a.ts where a.id % 19 = 0",
        ("slice a left join slice b on b.ts <= a.ts and b.end_ts >= a.end_ts and b.name = a.name"
         " where a.id % 19 = 0"),
        "thread a left join sched b using (utid)",
    };
    struct pair pair = open_pair(7, 0);
    for (size_t i = 0; i < TKL_COUNT_OF(joins); i++) {
        say(&pair, "select count(b.id), sum(a.id %% 1000 * (b.id %% 1000)) from %s", joins[i]);
        compare(&pair);
    }
    close_pair(&pair, TKL_COUNT_OF(joins));
}

TEST(ts_plus_dur_is_the_same)
{
    static const char *const spans[] = {"slice", "sched", "frame", "thread_state"};
    static const char *const conditions[] = {
        "b.ts < a.ts + a.dur and b.ts + b.dur > a.ts",
        "b.ts >= a.ts and b.ts+b.dur <= a.ts+a.dur",
        "a.ts between b.ts and (B.TS /* */ + b.dur)",
        "b.ts + b.dur = a.ts + a.dur or b.ts + b.dur = a.ts - 1",
        "b.ts + b.dur < a.ts and b.dur < 0",
        "b.ts + b.dur * 2 > a.ts and 2 * b.ts + b.dur < a.ts + 9000",
        "0 - b.ts + b.dur > a.ts and b.ts + a.dur > 0",
        "b.ts + b.dur > '5' or b.ts + b.dur < a.ts + 0.5",
        "b.ts + b.dur < '5' and b.ts > a.ts",
        "exists (select 1 from (select 1 as ts, 2 as dur) where ts + dur = 3)",
        "exists (select 1 from (select 1 as ts, 2 as dur) b where b.ts + b.dur = 3)",
    };
    struct pair pair = open_pair(11, 0);
    for (size_t span = 0; span < TKL_COUNT_OF(spans); span++) {
        for (size_t i = 0; i < TKL_COUNT_OF(conditions); i++) {
            say(&pair,
                "with a as (select * from slice where id %% 97 = 0 or dur < 0 order by id limit 90)"
                " select count(*), sum(b.id) from a join %s b on %s",
                spans[span], conditions[i]);
            compare(&pair);
        }
        say(&pair, "select count(*), sum(id) from %s where ts + dur > 5000 and ts < 5100",
            spans[span]);
        compare(&pair);
    }
    close_pair(&pair, 40);
}

TEST(groups_give_their_rowids)
{
    struct pair pair = open_pair(9, 0);
    char *by_id =
        answer(pair.real, "select sum(case when dur > 99 then id end) from slice group by name");
    assert_answer(pair.real,
                  "select sum(case when dur > 99 then rowid end) from slice group by name", by_id);
    free(by_id);
    close_pair(&pair, 0);
}

TEST(extract_arg_agrees_with_args)
{
    struct pair pair = open_pair(8, 0);
    assert_answer(pair.real,
                  "select count(*) > 1000, sum(extract_arg(arg_set_id, key) is not"
                  " coalesce(int_value, real_value, string_value)) from args where key not null",
                  "1|0");
    close_pair(&pair, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constraints_keep_the_same_rows),
        cmocka_unit_test(groups_are_the_same_and_in_the_same_order),
        cmocka_unit_test(groups_are_the_same_with_little_memory),
        cmocka_unit_test(merged_rows_give_the_same_totals),
        cmocka_unit_test(order_and_limit_give_the_same_rows),
        cmocka_unit_test(joins_are_the_same),
        cmocka_unit_test(joins_are_the_same_with_little_memory),
        cmocka_unit_test(joins_that_people_write_are_the_same),
        cmocka_unit_test(ts_plus_dur_is_the_same),
        cmocka_unit_test(groups_give_their_rowids),
        cmocka_unit_test(extract_arg_agrees_with_args),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
