// tickline summary
#include "cli/summary.h"

#include "cli/message.h"
#include "os/pool.h"

enum {
    ITEMS_FOR_PROGRAMS = 10
};

static bool find_longest(struct tkl_summary *summary, struct tkl_error *err)
{
    if (summary->frames.frames.count || !summary->zones.rows.count)
        return true;
    struct tkl_filter filter = summary->report.filter;
    filter.by_place = summary->zones.rows.items[0].place == 0; // as for the hottest zones
    return tkl_find_longest_zones(&summary->longest, summary->report.trace, &filter, err);
}

static bool add_up(struct tkl_summary *summary, struct tkl_error *err)
{
    struct tkl_trace *trace = summary->report.trace;
    const struct tkl_filter *filter = &summary->report.filter;
    struct tkl_profile_options options = {.limit = ITEMS_FOR_PROGRAMS, .threads_first = true};
    summary->functions.limit = ITEMS_FOR_PROGRAMS;
    return tkl_profile_zones(&summary->zones, trace, filter, &options, err) &&
           find_longest(summary, err) && tkl_count_samples(&summary->samples, trace, filter, err) &&
           tkl_scheduling_init(&summary->scheduling, trace, filter, true, err) &&
           tkl_measure_rings(&summary->rings, trace, filter, err) &&
           tkl_thread_times_init(&summary->threads, trace, filter, &summary->zones,
                                 &summary->scheduling, err) &&
           (tkl_rank_functions(&summary->functions, &summary->samples, false) ||
            tkl_fail_memory(err));
}

// The search for causes has only one thread, so it goes on beside the rest.
static bool gather_part(void *context, unsigned worker, size_t part, struct tkl_error *err)
{
    (void)worker;
    struct tkl_summary *summary = context;
    return part == 0 ? add_up(summary, err)
                     : tkl_why_hitches(&summary->hitches, summary->report.trace,
                                       &summary->report.filter, &summary->frames, true, err);
}

static bool gather(struct tkl_summary *summary, const struct tkl_frame_options *frame_options,
                   struct tkl_error *err)
{
    struct tkl_trace *trace = summary->report.trace;
    const struct tkl_filter *filter = &summary->report.filter;
    struct tkl_bounds whole = tkl_trace_bounds(trace);
    summary->bounds.start_ts = TKL_MAX(whole.start_ts, filter->from_ts);
    summary->bounds.end_ts =
        TKL_MAX(summary->bounds.start_ts, TKL_MIN(whole.end_ts, filter->to_ts));
    if (!tkl_frame_times_init(&summary->frames, trace, filter, frame_options, err) ||
        !tkl_parallel_for(summary->frames.hitch_count ? 2 : 1, gather_part, summary, err))
        return false;
    // "Nothing was lost" is a claim about the whole file, unless only a stretch was asked for.
    if (!tkl_filter_narrows_time(filter, trace))
        tkl_trace_verify(trace);
    return tkl_trace_check(trace, err);
}

static void put_zones(struct tkl_document *document, const struct tkl_summary *summary)
{
    static const char *const keys[] = {"name", "count", "self_ns", "total_ns", "max_ns"};
    tkl_document_open_list(document, "zones");
    for (size_t i = 0; i < summary->zones.rows.count; i++) {
        const struct tkl_profile_row *row = &summary->zones.rows.items[i];
        struct tkl_value values[] = {tkl_name_value(summary->report.trace, row->name),
                                     TKL_COUNT(row->count), TKL_DURATION(row->self_ns),
                                     TKL_DURATION(row->total_ns), TKL_DURATION(row->max_ns)};
        tkl_document_put_item(document, keys, values, TKL_COUNT_OF(keys));
    }
    tkl_document_close(document);
}

static void put_threads(struct tkl_document *document, const struct tkl_summary *summary)
{
    static const char *const keys[] = {"utid",        "tid",        "name",        "zone_count",
                                       "in_zones_ns", "running_ns", "runnable_ns", "blocked_ns"};
    struct tkl_trace *trace = summary->report.trace;
    tkl_document_open_list(document, "threads");
    for (size_t i = 0; i < summary->threads.count; i++) {
        const struct tkl_thread_time *time = &summary->threads.items[i];
        const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, time->utid);
        struct tkl_value values[TKL_COUNT_OF(keys)] = {
            TKL_INT(time->utid), tkl_optional_value(thread->tid),
            tkl_name_value(trace, thread->name), TKL_COUNT(time->zone_count),
            TKL_DURATION(time->busy_ns)};
        tkl_activity_values(values + 5, time->activity);
        tkl_document_put_item(document, keys, values, TKL_COUNT_OF(keys));
    }
    tkl_document_close(document);
}

static void put_longest(struct tkl_document *document, const struct tkl_summary *summary)
{
    static const char *const keys[] = {"slice_id", "name", "ts", "dur_ns", "self_ns"};
    struct tkl_trace *trace = summary->report.trace;
    tkl_document_open_list(document, "longest_zones");
    for (size_t i = 0; i < summary->longest.count; i++) {
        const struct tkl_long_zone *zone = &summary->longest.zones[i];
        struct tkl_value values[] = {
            TKL_INT(tkl_trace_slice_id(trace, zone->track_id, zone->ordinal)),
            tkl_name_value(trace, zone->name), TKL_INT(zone->ts), TKL_DURATION(zone->dur),
            TKL_DURATION(zone->self_dur)};
        tkl_document_put_item(document, keys, values, TKL_COUNT_OF(keys));
    }
    tkl_document_close(document);
}

static void put_functions(struct tkl_document *document, const struct tkl_summary *summary)
{
    static const char *const keys[] = {"name", "self_samples", "total_samples"};
    tkl_document_open_list(document, "functions");
    for (size_t i = 0; i < summary->functions.count; i++) {
        const struct tkl_sampled_function *function =
            &summary->samples.functions.items[summary->functions.items[i].id];
        struct tkl_value values[] = {tkl_name_value(summary->report.trace, function->name),
                                     TKL_COUNT(function->self), TKL_COUNT(function->total)};
        tkl_document_put_item(document, keys, values, TKL_COUNT_OF(keys));
    }
    tkl_document_close(document);
}

static void put_cpus(struct tkl_document *document, const struct tkl_scheduling *scheduling)
{
    tkl_document_open_list(document, "cpus");
    for (const struct tkl_cpu_load *load = scheduling->cpus.items;
         load && load < scheduling->cpus.items + scheduling->cpus.count; load++)
        tkl_document_put_item(document, (const char *[]){"cpu", "busy_ns"},
                              (struct tkl_value[]){TKL_INT(load->cpu), TKL_DURATION(load->busy_ns)},
                              2);
    tkl_document_close(document);
}

static void put_rings(struct tkl_document *document, const struct tkl_summary *summary)
{
    static const char *const keys[] = {"name", "job_count", "busy_ns"};
    tkl_document_open_list(document, "gpu_rings");
    for (size_t i = 0; i < summary->rings.count; i++) {
        const struct tkl_ring_load *ring = &summary->rings.items[i];
        struct tkl_value values[] = {tkl_name_value(summary->report.trace, ring->name),
                                     TKL_COUNT(ring->job_count), TKL_DURATION(ring->busy_ns)};
        tkl_document_put_item(document, keys, values, TKL_COUNT_OF(keys));
    }
    tkl_document_close(document);
}

static void put_losses(struct tkl_document *document, struct tkl_trace *trace)
{
    static const char *const keys[] = {"name", "severity", "value", "description"};
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    tkl_document_open_list(document, "losses");
    for (size_t i = 0; i < count; i++) {
        struct tkl_value values[] = {
            tkl_name_value(trace, stats[i].name), tkl_name_value(trace, stats[i].severity),
            TKL_COUNT(stats[i].value), tkl_name_value(trace, stats[i].description)};
        if (tkl_is_loss(trace, &stats[i]))
            tkl_document_put_item(document, keys, values, TKL_COUNT_OF(keys));
    }
    tkl_document_close(document);
}

static bool print_for_programs(const struct tkl_summary *summary, struct tkl_error *err)
{
    const struct tkl_report *report = &summary->report;
    struct tkl_document document;
    tkl_document_begin(&document, report->format);
    tkl_document_put(&document, "file", tkl_string_value(report->file));
    tkl_document_put(&document, "format",
                     tkl_string_value(tkl_trace_metadata(report->trace, "format")));
    tkl_document_put(&document, "start_ts", TKL_INT(summary->bounds.start_ts));
    tkl_document_put(&document, "duration_ns",
                     TKL_DURATION(summary->bounds.end_ts - summary->bounds.start_ts));
    tkl_document_put(&document, "process_count", TKL_COUNT(summary->threads.process_count));
    tkl_document_put(&document, "thread_count", TKL_COUNT(summary->threads.count));
    tkl_document_put(&document, "zone_count", TKL_COUNT(summary->zones.zone_count));
    tkl_document_put(&document, "unfinished_zone_count", TKL_COUNT(summary->zones.unfinished));
    tkl_document_open(&document, "frames");
    bool ok = true;
    if (summary->frames.frames.count) {
        tkl_frames_put_overview(&document, report, &summary->frames);
        tkl_frames_put_overdue(&document, &summary->frames);
        if (summary->hitches.groups.count)
            tkl_document_put(&document, "leading_cause",
                             tkl_text_value(summary->hitches.groups.items[0].text));
        ok = tkl_frames_put_worst(&document, "worst", report, &summary->frames, ITEMS_FOR_PROGRAMS,
                                  err);
    } else {
        tkl_document_put(&document, "count", TKL_COUNT(0));
    }
    tkl_document_close(&document);
    put_zones(&document, summary);
    put_longest(&document, summary);
    put_functions(&document, summary);
    put_threads(&document, summary);
    put_cpus(&document, &summary->scheduling);
    put_rings(&document, summary);
    put_losses(&document, report->trace);
    tkl_document_end(&document);
    return ok;
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct tkl_frame_options options;
    if (!tkl_frame_options_read(args, &options, &err))
        return tkl_command_fail(args, &err);
    struct tkl_summary summary = {0};
    bool ok = tkl_report_open(&summary.report, args, &err) && gather(&summary, &options, &err);
    ok = ok && (summary.report.format == TKL_FORMAT_TABLE ? tkl_summary_print
                                                          : print_for_programs)(&summary, &err);
    tkl_sample_counts_deinit(&summary.samples);
    free(summary.functions.items);
    tkl_scheduling_deinit(&summary.scheduling);
    tkl_hitch_groups_deinit(&summary.hitches);
    tkl_frame_times_deinit(&summary.frames);
    tkl_profile_deinit(&summary.zones);
    free(summary.rings.items);
    free(summary.threads.items);
    return tkl_report_close(&summary.report, ok, &err);
}

const struct tkl_command tkl_summary_command = {
    .name = "summary",
    .operands = "TRACE",
    .purpose = "one screen: frame times, worst frames, hottest zones, what was lost",
    .details =
        "Shows a trace on one screen: its length, frame times and worst frames, the zones and\n"
        "threads that took most time, and anything that was lost. TRACE is a file in any\n"
        "format that tickline reads, or - for standard input.\n",
    .examples = "  tickline summary run.tkl\n"
                "  tickline summary game.utrace --from 12s --budget 16.6ms\n"
                "  tickline summary game.utrace --format json\n",
    .options = {tkl_frame_choice_options, tkl_format_options, tkl_filter_options,
                tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
