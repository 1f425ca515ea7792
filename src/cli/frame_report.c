#include "cli/frame_report.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/threads.h"
#include "base/units.h"

enum {
    STRIP_COLUMNS = 72,
};

const struct tkl_option tkl_frame_choice_options[] = {
    {"series", "NAME", "which frames (default: game, else the series with most)"},
    {"budget", "TIME", "a longer frame is a hitch (default: twice the median)"},
    {0},
};

bool tkl_frame_options_read(const struct tkl_arguments *args, struct tkl_frame_options *options,
                            struct tkl_error *err)
{
    *options = (struct tkl_frame_options){tkl_option(args, "series")};
    if (!tkl_option_duration(args, "budget", &options->budget_ns, err))
        return false;
    return options->budget_ns || !tkl_option(args, "budget") ||
           tkl_fail_usage(err, "--budget must be more than 0");
}

bool tkl_frames_require(const struct tkl_report *report, const struct tkl_frame_times *times,
                        struct tkl_error *err)
{
    if (!times->frames.count)
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "%s",
                        tkl_trace_row_count(report->trace, TKL_KIND_FRAME)
                            ? "no finished frame is in the part that was selected"
                            : "has no frames; --frame-zone NAME treats a zone as the frame");
    return true;
}

static void print_heading(const struct tkl_report *report, const struct tkl_frame_times *times)
{
    printf("%sFrames%s  %s in series ", tkl_style(TKL_STYLE_BOLD), tkl_style(TKL_STYLE_PLAIN),
           tkl_label_count((int64_t)times->frames.count).text);
    tkl_print_name(report->trace, times->series, 40);
    printf(", %.1f a second", times->per_second);
    if (times->process_count > 1)
        printf(" over %zu processes (--process picks one)", times->process_count);
    if (times->all_series.count > 1)
        printf(" (one of %zu series)", times->all_series.count);
    printf("\n");
}

// Each column is the longest of its frames. The median is low on the scale and a hitch is high.
static void print_strip(const struct tkl_frame_times *times)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = times->frames.count, columns = TKL_MIN(count, STRIP_COLUMNS);
    printf("  ");
    for (size_t column = 0; column < columns; column++) {
        int64_t longest = 0;
        for (size_t i = column * count / columns; i < (column + 1) * count / columns; i++)
            longest = TKL_MAX(longest, times->frames.items[i].dur);
        size_t height = (size_t)tkl_scale(longest, 4, (uint64_t)TKL_MAX(times->budget_ns, 1));
        height = TKL_MIN(height, TKL_COUNT_OF(bars) - 2);
        bool hitch = longest > times->budget_ns;
        printf("%s%s%s", hitch ? tkl_style(TKL_STYLE_ALERT) : "",
               bars[hitch ? height + 1 : height - (height > 0)],
               hitch ? tkl_style(TKL_STYLE_PLAIN) : "");
    }
    printf("\n");
}

void tkl_frames_print_overview(const struct tkl_report *report, const struct tkl_frame_times *times)
{
    print_heading(report, times);
    printf("  median %s   p90 %s   p99 %s   worst %s\n",
           tkl_label_duration(tkl_frame_times_percentile(times, 50)).text,
           tkl_label_duration(tkl_frame_times_percentile(times, 90)).text,
           tkl_label_duration(tkl_frame_times_percentile(times, 99)).text,
           tkl_label_duration(tkl_frame_times_percentile(times, 100)).text);
    print_strip(times);
    const char *basis = tkl_option(report->args, "budget") ? "the budget" : "twice the median";
    if (!times->hitch_count) {
        printf("  No hitches: no frame is over %s (%s).\n",
               tkl_label_duration(times->budget_ns).text, basis);
        return;
    }
    printf("  %s%s hitch%s%s over %s (%s), by %s in all\n", tkl_style(TKL_STYLE_ALERT),
           tkl_label_count((int64_t)times->hitch_count).text, times->hitch_count == 1 ? "" : "es",
           tkl_style(TKL_STYLE_PLAIN), tkl_label_duration(times->budget_ns).text, basis,
           tkl_label_duration(times->hitch_cost_ns).text);
}

void tkl_activity_values(struct tkl_value values[TKL_ACTIVITIES], struct tkl_activity_times times)
{
    bool off_cpu = times.ns[TKL_RUNNABLE] || times.ns[TKL_BLOCKED];
    for (size_t i = 0; i < TKL_ACTIVITIES; i++)
        values[i] = off_cpu || times.ns[i] ? TKL_DURATION(times.ns[i]) : TKL_NULL;
}

static struct tkl_filter filter_of_frame(const struct tkl_report *report,
                                         const struct tkl_frame *frame)
{
    struct tkl_filter filter = tkl_filter_of_thread(
        tkl_frame_thread(report->trace, frame), frame->ts, tkl_add_clamped(frame->ts, frame->dur));
    if (!filter.by_thread)
        filter.to_ts = filter.from_ts = INT64_MIN; // other threads' work would explain nothing
    return filter;
}

static bool find_activity(const struct tkl_report *report, const struct tkl_frame *frame,
                          struct tkl_value values[TKL_ACTIVITIES], struct tkl_error *err)
{
    struct tkl_filter filter = filter_of_frame(report, frame);
    struct tkl_scheduling scheduling;
    bool ok = tkl_scheduling_init(&scheduling, report->trace, &filter, false, err);
    tkl_activity_values(values, tkl_scheduling_of(&scheduling, filter.only_utid));
    tkl_scheduling_deinit(&scheduling);
    return ok;
}

// Its self time, and its name.
static bool find_hottest(const struct tkl_report *report, const struct tkl_frame *frame,
                         struct tkl_value values[2], struct tkl_error *err)
{
    struct tkl_filter filter = filter_of_frame(report, frame);
    struct tkl_profile profile;
    bool ok =
        tkl_profile_zones(&profile, report->trace, &filter,
                          &(struct tkl_profile_options){.limit = 1, .threads_first = true}, err);
    bool found = profile.rows.count && profile.rows.items[0].self_ns > 0;
    values[0] = found ? TKL_DURATION(profile.rows.items[0].self_ns) : TKL_NULL;
    values[1] = found ? tkl_name_value(report->trace, profile.rows.items[0].name) : TKL_NULL;
    tkl_profile_deinit(&profile);
    return ok;
}

bool tkl_frames_print_worst(const struct tkl_report *report, const struct tkl_frame_times *times,
                            size_t count, struct tkl_error *err)
{
    static const char *const headers[] = {"frame",   "at",   "took",    "running", "runnable",
                                          "blocked", "jank", "most in", "zone"};
    struct tkl_table table;
    tkl_section_begin(&table, headers, TKL_COUNT_OF(headers));
    int64_t start_ts = tkl_trace_bounds(report->trace).start_ts;
    bool ok = true;
    for (size_t rank = 0; ok && rank < TKL_MIN(count, times->frames.count); rank++) {
        const struct tkl_frame *frame = tkl_frame_times_worst(times, rank);
        struct tkl_value values[TKL_COUNT_OF(headers)] = {
            TKL_INT(frame->number), TKL_SECONDS(frame->ts - start_ts), TKL_DURATION(frame->dur)};
        ok = find_activity(report, frame, values + 3, err) &&
             find_hottest(report, frame, values + 7, err);
        if (!tkl_str_is(tkl_name_text(tkl_trace_name(report->trace, frame->jank_type)), "None"))
            values[6] = tkl_name_value(report->trace, frame->jank_type);
        tkl_table_row(&table, values);
    }
    tkl_table_end(&table);
    return ok;
}

void tkl_frames_put_overview(struct tkl_document *document, const struct tkl_report *report,
                             const struct tkl_frame_times *times)
{
    static const struct {
        const char *key;
        unsigned percent;
    } percentiles[] = {{"min_ns", 0},  {"p50_ns", 50}, {"p90_ns", 90},
                       {"p95_ns", 95}, {"p99_ns", 99}, {"max_ns", 100}};
    tkl_document_put(document, "series", tkl_name_value(report->trace, times->series));
    tkl_document_put(document, "count", TKL_COUNT(times->frames.count));
    tkl_document_put(document, "per_second", TKL_REAL(round(times->per_second * 1000) / 1000));
    tkl_document_put(document, "total_ns", TKL_DURATION(times->total_ns));
    tkl_document_put(document, "mean_ns",
                     TKL_DURATION(times->total_ns / (int64_t)times->frames.count));
    for (size_t i = 0; i < TKL_COUNT_OF(percentiles); i++)
        tkl_document_put(document, percentiles[i].key,
                         TKL_DURATION(tkl_frame_times_percentile(times, percentiles[i].percent)));
    tkl_document_put(document, "budget_ns", TKL_DURATION(times->budget_ns));
    tkl_document_put(document, "hitch_count", TKL_COUNT(times->hitch_count));
    tkl_document_put(document, "over_budget_ns", TKL_DURATION(times->hitch_cost_ns));
}

bool tkl_frames_put_worst(struct tkl_document *document, const char *key,
                          const struct tkl_report *report, const struct tkl_frame_times *times,
                          size_t count, struct tkl_error *err)
{
    static const char *const keys[] = {"number",     "ts",          "dur_ns",
                                       "running_ns", "runnable_ns", "blocked_ns"};
    bool scheduled = tkl_trace_row_count(report->trace, TKL_KIND_THREAD_STATE) > 0, ok = true;
    tkl_document_open_list(document, key);
    for (size_t rank = 0; ok && rank < TKL_MIN(count, times->frames.count); rank++) {
        const struct tkl_frame *frame = tkl_frame_times_worst(times, rank);
        struct tkl_value values[TKL_COUNT_OF(keys)] = {TKL_INT(frame->number), TKL_INT(frame->ts),
                                                       TKL_DURATION(frame->dur)};
        ok = !scheduled || find_activity(report, frame, values + 3, err);
        tkl_document_put_item(document, keys, values, scheduled ? 6 : 3);
    }
    tkl_document_close(document);
    return ok;
}

void tkl_frames_print_overdue(const struct tkl_frame_times *times, const char *prefix)
{
    const struct tkl_frame *frame = tkl_frame_times_overdue(times);
    if (frame)
        printf("%sNot counted: frame %" PRId64
               " had lasted %s when the trace ended; `why --frame %" PRId64 "` explains it.\n",
               prefix, frame->number, tkl_label_duration(frame->dur).text, frame->number);
}

void tkl_frames_put_overdue(struct tkl_document *document, const struct tkl_frame_times *times)
{
    const struct tkl_frame *frame = tkl_frame_times_overdue(times);
    if (!frame)
        return;
    tkl_document_put(document, "unfinished_frame", TKL_INT(frame->number));
    tkl_document_put(document, "unfinished_ns", TKL_DURATION(frame->dur));
}
