// tickline diff
#include <limits.h>
#include <math.h>

#include "analysis/diff/diff.h"
#include "base/units.h"
#include "cli/frame_report.h"

enum {
    ROWS_FOR_PEOPLE = 20,
};

// Figures are sums over the side's runs.
struct side {
    char **paths;
    int64_t frame_count, duration_ns, p50_ns, p99_ns;
};

struct comparison {
    const struct tkl_arguments *args;
    enum tkl_format format;
    struct tkl_diff_options options;
    int64_t limit;
    struct side sides[2];
    const char *series; // the first run's, and so every run's; NULL if it has no frames
    struct tkl_diff diff;
};

static bool read_sides(struct comparison *comparison, struct tkl_error *err)
{
    char **words = comparison->args->operands;
    size_t count = (size_t)comparison->args->operand_count, before = 1, dividers = 0, piped = 0;
    for (size_t i = 0; i < count; i++) {
        piped += strcmp(words[i], "-") == 0;
        if (strcmp(words[i], "vs") == 0) {
            before = i;
            dividers++;
        }
    }
    if (dividers ? dividers > 1 || before == 0 || before + 1 == count : count != 2)
        return tkl_fail_usage(err, "give two traces, or several with one \"vs\" between the sides");
    comparison->sides[TKL_BEFORE].paths = words;
    comparison->sides[TKL_AFTER].paths = words + before + dividers;
    comparison->diff.run_counts[TKL_BEFORE] = before;
    comparison->diff.run_counts[TKL_AFTER] = count - before - dividers;
    return piped < 2 || tkl_fail_usage(err, "only one trace can be standard input");
}

static bool read_percentage(const struct tkl_arguments *args, const char *name, double *share,
                            struct tkl_error *err)
{
    const char *text = tkl_option(args, name);
    if (!text)
        return true;
    char *end;
    *share = strtod(text, &end) / 100;
    return (end > text && strcmp(end, "%") == 0 && *share >= 0 && *share <= 100) ||
           tkl_fail_usage(err, "--%s takes a percentage such as 5%%, not \"%s\"", name, text);
}

static bool read_options(struct comparison *comparison, struct tkl_error *err)
{
    const struct tkl_arguments *args = comparison->args;
    if (!tkl_option_format(args, &comparison->format, err))
        return false;
    comparison->options = TKL_DIFF_DEFAULTS;
    comparison->limit = comparison->format == TKL_FORMAT_TABLE ? ROWS_FOR_PEOPLE : 0;
    return read_sides(comparison, err) &&
           tkl_option_count(args, "limit", &comparison->limit, err) &&
           read_percentage(args, "threshold", &comparison->options.threshold, err) &&
           read_percentage(args, "noise", &comparison->options.run_noise, err);
}

// A thread with no frames of its own is measured by those of the others.
static bool find_frames(struct comparison *comparison, struct tkl_report *report,
                        struct tkl_frame_times *times, struct tkl_error *err)
{
    struct tkl_frame_options options = {comparison->series ? comparison->series
                                                           : tkl_option(report->args, "series")};
    struct tkl_filter filter = report->filter;
    bool ok = tkl_frame_times_init(times, report->trace, &filter, &options, err);
    if (times->frames.count || !filter.by_thread)
        return ok;
    filter = (struct tkl_filter){filter.from_ts, filter.to_ts};
    if (!tkl_filter_select(&filter, report->trace, NULL, tkl_option(report->args, "process"),
                           &report->arena, err))
        return false;
    tkl_frame_times_deinit(times);
    return tkl_frame_times_init(times, report->trace, &filter, &options, err);
}

static bool keep_series(struct comparison *comparison, struct tkl_trace *trace,
                        const struct tkl_frame_times *times, struct tkl_error *err)
{
    if (comparison->series || !times->frames.count)
        return true;
    if (comparison->diff.runs.count)
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                        "has frames, but %s has none; --frame-zone NAME gives both the same",
                        comparison->sides[TKL_BEFORE].paths[0]);
    comparison->series = tkl_arena_copy(&comparison->diff.arena,
                                        tkl_name_text(tkl_trace_name(trace, times->series)));
    return comparison->series || tkl_fail_memory(err);
}

static void add_to_side(struct side *side, const struct tkl_report *report,
                        const struct tkl_frame_times *times)
{
    struct tkl_bounds bounds = tkl_trace_bounds(report->trace);
    int64_t duration_ns = tkl_sub_clamped(TKL_MIN(bounds.end_ts, report->filter.to_ts),
                                          TKL_MAX(bounds.start_ts, report->filter.from_ts));
    side->duration_ns = tkl_add_clamped(side->duration_ns, TKL_MAX(duration_ns, 0));
    side->frame_count += (int64_t)times->frames.count;
    if (times->frames.count) {
        side->p50_ns = tkl_add_clamped(side->p50_ns, tkl_frame_times_percentile(times, 50));
        side->p99_ns = tkl_add_clamped(side->p99_ns, tkl_frame_times_percentile(times, 99));
    }
}

// Returns the exit status.
static int add_run(struct comparison *comparison, struct side *side, const char *path)
{
    struct tkl_error err;
    struct tkl_report report;
    struct tkl_frame_times times = {0};
    bool ok = tkl_report_open_path(&report, comparison->args, path, &err) &&
              find_frames(comparison, &report, &times, &err) &&
              keep_series(comparison, report.trace, &times, &err) &&
              tkl_diff_add_trace(&comparison->diff, report.trace, &report.filter, &times, &err);
    if (ok)
        add_to_side(side, &report, &times);
    tkl_frame_times_deinit(&times);
    return tkl_report_close(&report, ok, &err);
}

static const char *verdict_of(const struct tkl_change *change)
{
    static const char *const words[][2] = {
        [TKL_CHANGE_MEDIAN] = {"faster", "slower"},
        [TKL_CHANGE_LOW] = {"faster", "slower"},
        [TKL_CHANGE_MEAN] = {"faster", "slower"},
        [TKL_CHANGE_CALLS] = {"fewer calls", "more calls"},
        [TKL_CHANGE_PRESENCE] = {"vanished", "appeared"},
    };
    bool more = change->measure == TKL_CHANGE_PRESENCE ? change->values[TKL_AFTER] > 0
                                                       : change->ratio.estimate > 0;
    return words[change->measure][more];
}

static struct tkl_value measure_value(const struct tkl_change *change)
{
    static const char *const names[] = {"median", "p10", "mean", "calls", "calls"};
    return tkl_string_value(names[change->measure]);
}

static int64_t whole_ns(double ns)
{
    return llround(fmax(fmin(ns, 9e18), -9e18));
}

static struct tkl_value measured_value(const struct tkl_change *change, enum tkl_side side)
{
    double value = change->values[side], scale = value >= 1 ? 1e2 : 1e4;
    return change->subject == TKL_CHANGE_ALL_ZONES ? TKL_NULL
           : change->measure <= TKL_CHANGE_MEAN    ? TKL_DURATION(whole_ns(value))
                                                   : TKL_REAL(round(value * scale) / scale);
}

static struct tkl_value cost_value(const struct tkl_change *change)
{
    return change->subject == TKL_CHANGE_ALL_ZONES ? TKL_NULL
                                                   : TKL_DURATION(whole_ns(change->cost_ns));
}

static size_t rows_to_show(const struct comparison *comparison, size_t count)
{
    return comparison->limit ? TKL_MIN(count, (size_t)comparison->limit) : count;
}

static void print_for_programs(const struct comparison *comparison)
{
    static const char *const subjects[] = {"frame", "all zones", "zone"};
    static const char *const headers[] = {"subject", "name",        "place",        "change",
                                          "measure", "before",      "after",        "cost_ns",
                                          "percent", "low_percent", "high_percent", "part_percent"};
    struct tkl_table table;
    tkl_table_begin(&table, comparison->format, headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < rows_to_show(comparison, comparison->diff.changes.count); i++) {
        const struct tkl_change *change = &comparison->diff.changes.items[i];
        struct tkl_value values[TKL_COUNT_OF(headers)] = {
            tkl_string_value(subjects[change->subject]),
            tkl_text_value(change->subject == TKL_CHANGE_FRAME ? tkl_str_of(comparison->series)
                                                               : change->name),
            tkl_text_value(change->place),
            tkl_string_value(verdict_of(change)),
            measure_value(change),
            measured_value(change, TKL_BEFORE),
            measured_value(change, TKL_AFTER),
            cost_value(change)};
        const double ratios[] = {change->ratio.estimate, change->ratio.low, change->ratio.high};
        for (size_t j = 0; change->measure != TKL_CHANGE_PRESENCE && j < 3; j++)
            values[8 + j] = TKL_REAL(round(1e4 * expm1(ratios[j])) / 100);
        if (change->part > 0)
            values[11] = TKL_REAL(round(100 * change->part));
        tkl_table_row(&table, values);
    }
    tkl_table_end(&table);
    if (comparison->diff.doubts.count)
        fprintf(stderr,
                "tickline: large changes that these runs cannot tell from noise: %zu; "
                "--format table names them\n",
                comparison->diff.doubts.count);
}

static struct tkl_label label_ratio(double ratio)
{
    struct tkl_label label;
    double percent = 100 * expm1(ratio);
    if (percent >= 900)
        snprintf(label.text, sizeof label.text, "x%.3g", exp(ratio));
    else
        snprintf(label.text, sizeof label.text, "%+.*f%%", fabs(percent) < 9.95, percent);
    return label;
}

static struct tkl_label label_interval(struct tkl_interval ratio)
{
    struct tkl_label label;
    snprintf(label.text, sizeof label.text, "%.16s to %.16s", label_ratio(ratio.low).text,
             label_ratio(ratio.high).text);
    return label;
}

static void print_side(const struct comparison *comparison, enum tkl_side which)
{
    const struct side *side = &comparison->sides[which];
    int64_t runs = TKL_MAX((int64_t)comparison->diff.run_counts[which], 1);
    printf("%s%s%s  ", tkl_style(TKL_STYLE_BOLD), which == TKL_BEFORE ? "Before" : "After ",
           tkl_style(TKL_STYLE_PLAIN));
    tkl_print_text(tkl_str_of(side->paths[0]), 60);
    if (runs > 1)
        printf(" and %lld more", (long long)runs - 1);
    if (comparison->series) {
        printf(": %s frames of ", tkl_label_count(side->frame_count).text);
        tkl_print_text(tkl_str_of(comparison->series), 40);
        printf(", median %s, p99 %s\n", tkl_label_duration(side->p50_ns / runs).text,
               tkl_label_duration(side->p99_ns / runs).text);
    } else {
        printf(": %s a run, with no frames\n", tkl_label_duration(side->duration_ns / runs).text);
    }
}

static void print_changes(const struct comparison *comparison, const struct tkl_change *changes,
                          size_t count, bool are_sure)
{
    const char *cost = comparison->series ? "a frame" : "a run";
    const char *const headers[] = {cost,     "change", "by", "interval", "measure",
                                   "before", "after",  "in", "where",    "zone"};
    struct tkl_table table;
    tkl_section_begin(&table, headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < rows_to_show(comparison, count); i++) {
        const struct tkl_change *change = &changes[i];
        struct tkl_label part;
        snprintf(part.text, sizeof part.text, "%.0f%% of a run", 100 * change->part);
        struct tkl_label by = label_ratio(change->ratio.estimate);
        struct tkl_label interval = label_interval(change->ratio);
        bool has_ratio = change->measure != TKL_CHANGE_PRESENCE;
        const struct tkl_str names[] = {TKL_STR("(the frame)"), TKL_STR("(all zones)"),
                                        change->name};
        struct tkl_value values[] = {cost_value(change),
                                     tkl_string_value(verdict_of(change)),
                                     tkl_string_value(has_ratio ? by.text : NULL),
                                     tkl_string_value(has_ratio && are_sure ? interval.text : NULL),
                                     measure_value(change),
                                     measured_value(change, TKL_BEFORE),
                                     measured_value(change, TKL_AFTER),
                                     tkl_string_value(change->part > 0 ? part.text : NULL),
                                     tkl_text_value(change->place),
                                     tkl_text_value(names[change->subject])};
        tkl_table_row(&table, values);
    }
    tkl_table_end(&table);
    size_t hidden = count - rows_to_show(comparison, count);
    if (hidden)
        printf("  and %s more; --limit 0 shows all\n", tkl_label_count((int64_t)hidden).text);
}

static void print_for_people(const struct comparison *comparison)
{
    const struct tkl_diff *diff = &comparison->diff;
    print_side(comparison, TKL_BEFORE);
    print_side(comparison, TKL_AFTER);
    printf("\n");
    if (diff->changes.count)
        print_changes(comparison, diff->changes.items, diff->changes.count, true);
    else if (!diff->doubts.count && diff->zone_count > diff->rare_count)
        puts("Nothing changed by more than noise.");
    else if (diff->zone_count == diff->rare_count)
        puts("There is too little here to compare.");
    if (diff->doubts.count) {
        printf("%sLarge as measured, but these runs cannot tell it from noise:\n",
               diff->changes.count ? "\n" : "");
        print_changes(comparison, diff->doubts.items, diff->doubts.count, false);
    }
    printf("\nZones compared: %s.",
           tkl_label_count((int64_t)(diff->zone_count - diff->rare_count)).text);
    if (diff->usual_margin > 0)
        printf(" In half of them, a change of %s would show.",
               label_ratio(fmax(diff->usual_margin, log1p(comparison->options.threshold))).text);
    if (diff->rare_count)
        printf(" Too rare to judge: %s.", tkl_label_count((int64_t)diff->rare_count).text);
    printf("\n");
    struct tkl_interval overall = diff->overall;
    if (!diff->has_overall || fabs(expm1(overall.estimate)) < 0.02)
        return;
    printf("Together they moved by %s (%s), which is left out of each one's change.\n",
           label_ratio(overall.estimate).text, label_interval(overall).text);
    if (overall.low <= 0 && overall.high >= 0)
        puts("The machine may have done that. More runs a side can tell: A1 A2 A3 vs B1 B2 B3.");
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct comparison comparison = {args};
    if (!read_options(&comparison, &err))
        return tkl_command_fail(args, &err);
    int status = TKL_EXIT_DONE;
    for (size_t which = 0; which < 2; which++) {
        struct side *side = &comparison.sides[which];
        for (size_t i = 0; status == TKL_EXIT_DONE && i < comparison.diff.run_counts[which]; i++)
            status = add_run(&comparison, side, side->paths[i]);
    }
    if (status == TKL_EXIT_DONE && !tkl_diff_compare(&comparison.diff, &comparison.options, &err))
        status = tkl_command_fail(args, &err);
    if (status == TKL_EXIT_DONE)
        (comparison.format == TKL_FORMAT_TABLE ? print_for_people
                                               : print_for_programs)(&comparison);
    tkl_diff_deinit(&comparison.diff);
    return status;
}

static const struct tkl_option options[] = {
    {"threshold", "N%", "list no smaller change (default 5%)"},
    {"noise", "N%", "how far whole runs stray on this machine (default 5%)"},
    {"limit", "N", "at most N rows; 0 for all (the default, except in a table)", 'n'},
    {"series", "NAME", "which frames (default: game, else the series with most)"},
    {0},
};

const struct tkl_command tkl_diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .purpose = "what got slower or faster, beyond noise",
    .details =
        "Compares frame times, and each zone's self time and calls in a frame. Lists the changes\n"
        "that are more than noise, largest first, and zones that appeared or vanished. For\n"
        "several runs a side, which shows smaller changes, put \"vs\" between the sides.\n",
    .examples = "  tickline diff old.tkl new.tkl\n"
                "  tickline diff old-*.tkl vs new-*.tkl\n"
                "  tickline diff old.utrace new.utrace --from 10s --thread GameThread\n",
    .options = {options, tkl_format_options, tkl_filter_options, tkl_reading_options},
    .min_operands = 2,
    .max_operands = INT_MAX,
    .run = run,
};
