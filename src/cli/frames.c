// tickline frames
#include "base/units.h"
#include "cli/frame_report.h"

enum {
    HITCHES_FOR_PEOPLE = 10,
    BAR_COLUMNS = 48,
};

static void print_histogram(const struct tkl_frame_times *times)
{
    static const char *const headers[] = {"from", "to", "frames", ""};
    struct tkl_frame_bin bins[TKL_MAX_FRAME_BINS];
    size_t count = tkl_frame_times_histogram(times, bins), most = 1;
    for (size_t i = 0; i < count; i++)
        most = TKL_MAX(most, bins[i].count);
    struct tkl_table table;
    tkl_section_begin(&table, headers, TKL_COUNT_OF(headers));
    struct tkl_buffer bar = {0};
    for (size_t i = 0; i < count; i++) {
        bar.size = 0;
        for (size_t left = (bins[i].count * BAR_COLUMNS + most - 1) / most; left; left--)
            tkl_buffer_put_str(&bar, TKL_STR("■"));
        tkl_table_row(&table, (struct tkl_value[]){
                                  TKL_DURATION(bins[i].from_ns), TKL_DURATION(bins[i].to_ns),
                                  TKL_COUNT(bins[i].count), tkl_text_value(tkl_output_text(&bar))});
    }
    tkl_buffer_deinit(&bar);
    tkl_table_end(&table);
}

static void print_series(const struct tkl_report *report, const struct tkl_frame_times *times)
{
    tkl_print_heading("Series, for --series");
    struct tkl_table table;
    tkl_section_begin(&table, (const char *[]){"frames", "name"}, 2);
    table.max_text_columns = 0;
    for (size_t i = 0; i < times->all_series.count; i++) {
        const struct tkl_frame_series *series = &times->all_series.items[i];
        tkl_table_row(&table, (struct tkl_value[]){TKL_COUNT(series->count),
                                                   tkl_name_value(report->trace, series->name)});
    }
    tkl_table_end(&table);
}

static bool print_for_people(const struct tkl_report *report, const struct tkl_frame_times *times,
                             size_t limit, struct tkl_error *err)
{
    tkl_frames_print_overview(report, times);
    tkl_frames_print_overdue(times, "  ");
    if (times->all_series.count > 1)
        print_series(report, times);
    tkl_print_heading("Histogram");
    print_histogram(times);
    if (!times->hitch_count)
        return true;
    tkl_print_heading("Hitches");
    if (!tkl_frames_print_worst(report, times, limit, err))
        return false;
    if (limit < times->hitch_count)
        printf("  %s more; --limit 0 lists them all.\n",
               tkl_label_count((int64_t)(times->hitch_count - limit)).text);
    return true;
}

static bool print_for_programs(const struct tkl_report *report, const struct tkl_frame_times *times,
                               size_t limit, struct tkl_error *err)
{
    struct tkl_document document;
    tkl_document_begin(&document, report->format);
    tkl_frames_put_overview(&document, report, times);
    tkl_frames_put_overdue(&document, times);
    struct tkl_frame_bin bins[TKL_MAX_FRAME_BINS];
    tkl_document_open_list(&document, "histogram");
    for (size_t i = 0, count = tkl_frame_times_histogram(times, bins); i < count; i++)
        tkl_document_put_item(&document, (const char *[]){"from_ns", "to_ns", "count"},
                              (struct tkl_value[]){TKL_DURATION(bins[i].from_ns),
                                                   TKL_DURATION(bins[i].to_ns),
                                                   TKL_COUNT(bins[i].count)},
                              3);
    tkl_document_close(&document);
    bool ok = tkl_frames_put_worst(&document, "hitches", report, times, limit, err);
    tkl_document_end(&document);
    return ok;
}

static void list_frames(const struct tkl_report *report, const struct tkl_frame_times *times,
                        size_t limit)
{
    static const char *const for_people[] = {"series", "frame", "at", "took", "hitch"};
    static const char *const for_programs[] = {"series", "number", "ts", "dur_ns", "hitch"};
    bool people = report->format == TKL_FORMAT_TABLE;
    int64_t origin = people ? tkl_trace_bounds(report->trace).start_ts : 0;
    struct tkl_table table;
    tkl_table_begin(&table, report->format, people ? for_people : for_programs,
                    TKL_COUNT_OF(for_people));
    for (size_t i = 0; i < TKL_MIN(times->frames.count, limit); i++) {
        const struct tkl_frame *frame = &times->frames.items[i];
        bool hitch = frame->dur > times->budget_ns;
        tkl_table_row(&table,
                      (struct tkl_value[]){
                          tkl_name_value(report->trace, times->series), TKL_INT(frame->number),
                          TKL_SECONDS(frame->ts - origin), TKL_DURATION(frame->dur),
                          people ? tkl_string_value(hitch ? "yes" : "") : TKL_INT(hitch)});
    }
    tkl_table_end(&table);
}

static bool show(const struct tkl_report *report, const struct tkl_frame_times *times,
                 int64_t limit, struct tkl_error *err)
{
    if (!tkl_frames_require(report, times, err))
        return false;
    if (tkl_option(report->args, "list")) {
        list_frames(report, times, limit > 0 ? (size_t)limit : SIZE_MAX);
        return true;
    }
    if (limit < 0)
        limit = report->format == TKL_FORMAT_TABLE ? HITCHES_FOR_PEOPLE : 0;
    size_t hitches = limit ? TKL_MIN((size_t)limit, times->hitch_count) : times->hitch_count;
    return (report->format == TKL_FORMAT_TABLE ? print_for_people
                                               : print_for_programs)(report, times, hitches, err);
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct tkl_frame_options options;
    int64_t limit = -1;
    if (!tkl_frame_options_read(args, &options, &err) ||
        !tkl_option_count(args, "limit", &limit, &err))
        return tkl_command_fail(args, &err);
    struct tkl_report report;
    struct tkl_frame_times times = {0};
    bool ok = tkl_report_open(&report, args, &err) &&
              tkl_frame_times_init(&times, report.trace, &report.filter, &options, &err) &&
              show(&report, &times, limit, &err);
    tkl_frame_times_deinit(&times);
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"list", NULL, "a row for every frame instead, or for the first --limit"},
    {"limit", "N", "at most N hitches; 0 for all (the default, except in a table)", 'n'},
    {0},
};

const struct tkl_command tkl_frames_command = {
    .name = "frames",
    .operands = "TRACE",
    .purpose = "frame-time percentiles, a histogram and the hitches",
    .details =
        "Shows how long frames took: exact percentiles, a histogram, and the hitches, worst\n"
        "first, each with the zone that took most of it.\n",
    .examples = "  tickline frames run.tkl --budget 16.6ms\n"
                "  tickline frames game.utrace --series render\n"
                "  tickline frames server.tkl --frame-zone Tick --list --format csv\n",
    .options = {options, tkl_frame_choice_options, tkl_format_options, tkl_filter_options,
                tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
