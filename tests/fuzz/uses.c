// Any bytes as a trace, which is then put to one of the uses that other fuzzers leave out. Its size
// picks which. What tickline writes, it must be able to read.
#include "analysis/check/figure.h"
#include "analysis/diff/diff.h"
#include "analysis/frame_zone.h"
#include "export/convert.h"
#include "export/merge.h"
#include "readers/open.h"
#include "sql/sql.h"
#include "support/exercise.h"

static struct tkl_error err;

static void write_as(const char *format, struct tkl_export export, bool is_trace)
{
    const char *path = fuzz_file(NULL, 0);
    struct tkl_file file;
    fuzz_require(tkl_file_open_shared(&file, path, true, &err));
    export.file = &file;
    bool written = tkl_convert(tkl_exporter_find(format, NULL, &err), export, &err);
    tkl_file_close(&file);
    if (!written || !is_trace || !tkl_trace_row_count(export.trace, TKL_KIND_ZONES))
        return;
    struct tkl_trace *again = tkl_trace_open(path, NULL, &err);
    fuzz_require(again || tkl_filter_limits_time(&export.filter));
    tkl_trace_destroy(again);
}

static void write_tkl(struct tkl_trace *trace)
{
    write_as("tkl", (struct tkl_export){trace, TKL_FILTER_ALL}, true);
}

static void write_json(struct tkl_trace *trace)
{
    write_as("json", (struct tkl_export){trace, TKL_FILTER_ALL}, true);
}

static void write_perfetto(struct tkl_trace *trace)
{
    write_as("perfetto", (struct tkl_export){trace, TKL_FILTER_ALL}, true);
}

static void write_flames(struct tkl_trace *trace)
{
    for (int of_samples = 0; of_samples < 2; of_samples++) {
        write_as("folded", (struct tkl_export){trace, TKL_FILTER_ALL, of_samples}, false);
        write_as("svg", (struct tkl_export){trace, TKL_FILTER_ALL, of_samples}, false);
    }
}

static void cut(struct tkl_trace *trace)
{
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    int64_t third = bounds.end_ts / 3 - bounds.start_ts / 3;
    struct tkl_filter middle =
        tkl_filter_of_thread(TKL_NONE, bounds.start_ts + third, bounds.end_ts - third);
    if (middle.from_ts < middle.to_ts)
        write_as("tkl", (struct tkl_export){trace, middle}, true);
}

static void merge(struct tkl_trace *trace)
{
    struct tkl_merge_input inputs[] = {{trace, "a", ""}, {trace, "b", "", true, 1000}};
    struct tkl_trace *both =
        tkl_merge_align(inputs, 2, &err) ? tkl_merge(inputs, 2, NULL, &err) : NULL;
    if (both)
        write_tkl(both);
    tkl_trace_destroy(both);
}

static void query(struct tkl_trace *trace)
{
    static const char text[] =
        "select * from slice; select * from args; select * from counter; select * from flow;"
        "select * from sched; select * from thread_state; select * from log; select * from event;"
        "select * from perf_sample; select * from stack_profile_frame; select * from thread_track;"
        "select name, sum(self_dur), percentile(dur, 90) from slice group by 1;"
        "select extract_arg(arg_set_id, 'n') from slice order by dur desc limit 3;"
        "select count(*) from slice s join slice p on p.id = s.parent_id;"
        "select count(*) from frame f join slice s on s.ts between f.ts and f.ts + f.dur";
    struct tkl_sql *sql = tkl_sql_create(trace, NULL, &err);
    struct tkl_statement *statement;
    for (size_t offset = 0; sql && offset < sizeof text - 1;) {
        fuzz_require(tkl_sql_prepare(sql, text, &offset, &statement, &err));
        for (bool has_row; tkl_statement_step(statement, &has_row, &err) && has_row;)
            continue;
        tkl_statement_destroy(statement);
    }
    tkl_sql_destroy(sql);
}

static void compare(struct tkl_trace *trace)
{
    struct tkl_diff diff = {{1, 1}};
    struct tkl_frame_times times;
    if (tkl_frame_times_init(&times, trace, &TKL_FILTER_ALL, &(struct tkl_frame_options){0},
                             &err) &&
        tkl_diff_add_trace(&diff, trace, &TKL_FILTER_ALL, &times, &err) &&
        tkl_diff_add_trace(&diff, trace, &TKL_FILTER_ALL, &times, &err))
        tkl_diff_compare(&diff, &TKL_DIFF_DEFAULTS, &err);
    tkl_frame_times_deinit(&times);
    tkl_diff_deinit(&diff);
}

static void check(struct tkl_trace *trace)
{
    static const char *const texts[] = {"frame.p90 < 1ms", "hitches == 0", "zone:Draw.p50 < 1ms",
                                        "zone:Update.total < 1ms", "counter:heap.mean < 1"};
    struct tkl_rule rules[TKL_COUNT_OF(texts)];
    struct tkl_figure figures[TKL_COUNT_OF(texts)] = {0};
    for (size_t i = 0; i < TKL_COUNT_OF(texts); i++)
        fuzz_require(tkl_rule_parse(&rules[i], tkl_str_of(texts[i]), &err));
    struct tkl_arena arena = {0};
    tkl_measure_rules(figures, rules, TKL_COUNT_OF(rules), trace, &TKL_FILTER_ALL,
                      &(struct tkl_figure_options){0}, &arena, &err);
    tkl_arena_deinit(&arena);
    if (tkl_use_zone_as_frame(trace, &TKL_FILTER_ALL, "Update", &err))
        compare(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const uses[])(struct tkl_trace *) = {
        write_tkl, write_json, write_perfetto, write_flames, cut, merge, query, compare, check};
    struct tkl_buffer mended = fuzz_mend_checksums(data, size);
    struct tkl_input *input = tkl_input_open_memory(tkl_buffer_str(&mended), 0, &err);
    struct tkl_trace *trace = input ? tkl_trace_read(input, NULL, &err) : NULL;
    tkl_input_close(input);
    if (trace)
        uses[size % TKL_COUNT_OF(uses)](trace);
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&mended);
    return 0;
}
