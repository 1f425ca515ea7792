// The summary as people see it.
#include "base/units.h"
#include "cli/message.h"
#include "cli/summary.h"

enum {
    CAUSE_COLUMNS = 96,
    WORST_FRAMES = 3,
    HOTTEST_ZONES = 8,
    HOTTEST_FUNCTIONS = 4,
    BUSIEST_THREADS = 5,
    CPUS_A_LINE = 8,
    NAME_COLUMNS = 48,
};

static void print_amount(int64_t count, const char *one, const char *many)
{
    if (count)
        printf(", %s %s", tkl_label_count(count).text, count == 1 ? one : many);
}

static void print_title(const struct tkl_summary *summary)
{
    struct tkl_trace *trace = summary->report.trace;
    printf("%s", tkl_style(TKL_STYLE_BOLD));
    tkl_print_text(tkl_str_of(summary->report.file), SIZE_MAX);
    printf("%s  %s", tkl_style(TKL_STYLE_PLAIN),
           tkl_label_duration(summary->bounds.end_ts - summary->bounds.start_ts).text);
    if (summary->threads.process_count == 1) {
        const struct tkl_thread *thread =
            tkl_trace_row(trace, TKL_KIND_THREAD, summary->threads.items[0].utid);
        const struct tkl_process *process = tkl_trace_row(trace, TKL_KIND_PROCESS, thread->upid);
        if (process && process->name) {
            printf(" of ");
            tkl_print_name(trace, process->name, NAME_COLUMNS);
        }
    } else {
        print_amount((int64_t)summary->threads.process_count, "process", "processes");
    }
    print_amount((int64_t)summary->threads.count, "thread", "threads");
    print_amount(summary->zones.zone_count, "zone", "zones");
    if (summary->zones.unfinished)
        printf(" (%s unfinished)", tkl_label_count(summary->zones.unfinished).text);
    printf("\n");
}

// What the rest of the screen does not show, so that nobody overlooks it.
static void print_other_tables(struct tkl_trace *trace)
{
    static const enum tkl_kind kinds[] = {TKL_KIND_COUNTER, TKL_KIND_SAMPLE, TKL_KIND_LOG,
                                          TKL_KIND_FLOW, TKL_KIND_EVENT};
    size_t listed = 0;
    for (size_t i = 0; i < TKL_COUNT_OF(kinds); i++) {
        int64_t count = tkl_trace_row_count(trace, kinds[i]);
        if (count)
            printf("%s%s %s",
                   listed++ ? ", " : "More rows for 'tickline sql': ", tkl_label_count(count).text,
                   tkl_schema_of(kinds[i])->name);
    }
    if (listed)
        printf("\n");
}

static void print_leading_cause(const struct tkl_summary *summary)
{
    const struct tkl_hitch_group *leading = summary->hitches.groups.items;
    if (!leading)
        return;
    printf("  Leading cause, of %s more than usual in %zu",
           tkl_label_duration(leading->lost_ns).text, leading->count);
    if (summary->hitches.hitch_count < summary->frames.hitch_count)
        printf(" of the worst %zu", summary->hitches.hitch_count);
    else
        printf(" of them");
    printf(" ('tickline why' has more):\n    ");
    struct tkl_buffer line = {0};
    tkl_abridge(&line, leading->text, CAUSE_COLUMNS - 1);
    tkl_print_text(tkl_output_text(&line), CAUSE_COLUMNS);
    tkl_buffer_deinit(&line);
    printf("\n");
}

static bool print_frames(const struct tkl_summary *summary, struct tkl_error *err)
{
    printf("\n");
    if (!summary->frames.frames.count) {
        printf("%sFrames%s  none; --frame-zone NAME treats a zone as the frame\n",
               tkl_style(TKL_STYLE_BOLD), tkl_style(TKL_STYLE_PLAIN));
        return true;
    }
    tkl_frames_print_overview(&summary->report, &summary->frames);
    print_leading_cause(summary);
    tkl_frames_print_overdue(&summary->frames, "  ");
    tkl_print_heading("Worst frames");
    return tkl_frames_print_worst(&summary->report, &summary->frames, WORST_FRAMES, err);
}

static void begin_section(struct tkl_table *table, const char *heading, const char *const *headers,
                          size_t count)
{
    tkl_print_heading(heading);
    tkl_section_begin(table, headers, count);
}

static void print_zones(const struct tkl_summary *summary)
{
    static const char *const headers[] = {"self",    "share", "total", "count",
                                          "longest", "track", "zone"};
    const struct tkl_profile *zones = &summary->zones;
    if (zones->zone_count == zones->unfinished)
        return;
    struct tkl_table table;
    begin_section(&table, "Hottest zones", headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < TKL_MIN(zones->rows.count, HOTTEST_ZONES); i++) {
        const struct tkl_profile_row *row = &zones->rows.items[i];
        if (row->count && (row->total_ns || !zones->rows.items[0].total_ns))
            tkl_table_row(&table,
                          (struct tkl_value[]){TKL_DURATION(row->self_ns),
                                               tkl_percent_value(row->self_ns, row->place_self_ns),
                                               TKL_DURATION(row->total_ns), TKL_COUNT(row->count),
                                               TKL_DURATION(row->max_ns),
                                               tkl_name_value(summary->report.trace, row->place),
                                               tkl_name_value(summary->report.trace, row->name)});
    }
    tkl_table_end(&table);
}

// A long path loses its first folders rather than its file's name.
static struct tkl_str shorten_path(struct tkl_str text)
{
    for (size_t i = text.size > NAME_COLUMNS ? text.size - NAME_COLUMNS : text.size; i < text.size;
         i++) {
        if (text.data[i] == '/' || text.data[i] == '\\')
            return tkl_str_skip(text, i + 1);
    }
    return text;
}

static void print_longest(const struct tkl_summary *summary)
{
    static const char *const headers[] = {"self", "total", "at", "zone", "on"};
    struct tkl_trace *trace = summary->report.trace;
    if (!summary->longest.count)
        return;
    struct tkl_table table;
    begin_section(&table, "Longest single zones", headers, TKL_COUNT_OF(headers));
    struct tkl_buffer subject = {0};
    for (size_t i = 0; i < summary->longest.count; i++) {
        const struct tkl_long_zone *zone = &summary->longest.zones[i];
        subject.size = 0;
        tkl_describe_zone(&subject, trace, zone->track_id, zone->ordinal);
        tkl_table_row(
            &table, (struct tkl_value[]){TKL_DURATION(zone->self_dur), TKL_DURATION(zone->dur),
                                         TKL_SECONDS(zone->ts - tkl_trace_bounds(trace).start_ts),
                                         tkl_name_value(trace, zone->name),
                                         tkl_text_value(shorten_path(tkl_output_text(&subject)))});
    }
    tkl_buffer_deinit(&subject);
    tkl_table_end(&table);
}

static void print_functions(const struct tkl_summary *summary)
{
    static const char *const headers[] = {"samples", "share", "function"};
    if (!summary->functions.count)
        return;
    struct tkl_table table;
    begin_section(&table, "Hottest functions", headers, TKL_COUNT_OF(headers));
    table.max_text_columns = 80;
    size_t limit = HOTTEST_FUNCTIONS + (summary->zones.zone_count ? 0 : HOTTEST_ZONES);
    for (size_t i = 0; i < TKL_MIN(summary->functions.count, limit); i++) {
        const struct tkl_ranked *function = &summary->functions.items[i];
        int64_t name = summary->samples.functions.items[function->id].name;
        struct tkl_buffer label = {0};
        if (function->measure)
            tkl_table_row(&table,
                          (struct tkl_value[]){
                              TKL_COUNT(function->measure),
                              tkl_percent_value(function->measure, summary->samples.with_stack),
                              tkl_function_label(&label, summary->report.trace, name)});
        tkl_buffer_deinit(&label);
    }
    tkl_table_end(&table);
}

static bool did_something(const struct tkl_thread_time *time)
{
    return time->zone_count || time->activity.ns[TKL_RUNNING];
}

static void print_threads(const struct tkl_summary *summary)
{
    static const char *const headers[] = {"running", "runnable", "blocked", "in zones",
                                          "zones",   "tid",      "thread",  "process"};
    struct tkl_trace *trace = summary->report.trace;
    if (!summary->threads.count || !did_something(&summary->threads.items[0]))
        return;
    struct tkl_table table;
    begin_section(&table, "Busiest threads", headers, TKL_COUNT_OF(headers));
    table.max_text_columns = summary->threads.process_count > 1 ? NAME_COLUMNS / 2 : NAME_COLUMNS;
    for (size_t i = 0; i < TKL_MIN(summary->threads.count, BUSIEST_THREADS) &&
                       did_something(&summary->threads.items[i]);
         i++) {
        const struct tkl_thread_time *time = &summary->threads.items[i];
        const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, time->utid);
        const struct tkl_process *process = tkl_trace_row(trace, TKL_KIND_PROCESS, thread->upid);
        struct tkl_value values[] = {
            [TKL_ACTIVITIES] = time->zone_count ? TKL_DURATION(time->busy_ns) : TKL_NULL,
            time->zone_count ? TKL_COUNT(time->zone_count) : TKL_NULL,
            tkl_optional_value(thread->tid),
            tkl_name_value(trace, thread->name),
            tkl_name_value(trace,
                           process && summary->threads.process_count > 1 ? process->name : 0)};
        tkl_activity_values(values, time->activity);
        tkl_table_row(&table, values);
    }
    tkl_table_end(&table);
}

static void print_cpus(const struct tkl_summary *summary)
{
    const struct tkl_cpu_load *loads = summary->scheduling.cpus.items;
    size_t count = summary->scheduling.cpus.count;
    double length_ns = (double)(summary->bounds.end_ts - summary->bounds.start_ts), busy_ns = 0;
    if (!count || length_ns <= 0)
        return;
    for (size_t i = 0; i < count; i++)
        busy_ns += (double)loads[i].busy_ns;
    // A recording of one program knows only of the CPUs that it ran on.
    printf("\n%sCPUs%s  %.1f busy on average, across the %zu in the trace",
           tkl_style(TKL_STYLE_BOLD), tkl_style(TKL_STYLE_PLAIN), busy_ns / length_ns, count);
    for (size_t i = 0; i < count; i++)
        printf("%s%4lld:%3.0f%%", i % CPUS_A_LINE ? " " : "\n", (long long)loads[i].cpu,
               100 * (double)loads[i].busy_ns / length_ns);
    printf("\n");
}

static void print_rings(const struct tkl_summary *summary)
{
    static const char *const headers[] = {"busy", "share", "jobs", "ring"};
    int64_t length_ns = summary->bounds.end_ts - summary->bounds.start_ts;
    if (!summary->rings.count)
        return;
    struct tkl_table table;
    begin_section(&table, "GPU rings", headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < summary->rings.count; i++) {
        const struct tkl_ring_load *ring = &summary->rings.items[i];
        tkl_table_row(&table,
                      (struct tkl_value[]){TKL_DURATION(ring->busy_ns),
                                           tkl_percent_value(ring->busy_ns, length_ns),
                                           TKL_COUNT(ring->job_count),
                                           tkl_name_value(summary->report.trace, ring->name)});
    }
    tkl_table_end(&table);
}

// For a trace that has nothing richer to show.
static void print_records(struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_event_type *types = tkl_trace_table(trace, TKL_KIND_EVENT_TYPE, &count);
    struct tkl_ranking ranking = {.limit = HOTTEST_ZONES};
    for (size_t i = 0; i < count; i++)
        tkl_output_allocated(tkl_ranking_add(
            &ranking, types[i].count, tkl_name_text(tkl_trace_name(trace, types[i].name)), i));
    tkl_ranking_finish(&ranking);
    if (ranking.count) {
        struct tkl_table table;
        begin_section(&table, "Most frequent records", (const char *[]){"count", "record"}, 2);
        table.max_text_columns = 80;
        for (size_t i = 0; i < ranking.count; i++)
            tkl_table_row(&table, (struct tkl_value[]){TKL_COUNT(ranking.items[i].measure),
                                                       tkl_text_value(ranking.items[i].text)});
        tkl_table_end(&table);
    }
    free(ranking.items);
}

static void print_losses(struct tkl_trace *trace)
{
    static const char *const headers[] = {"count", "what"};
    size_t count, losses = 0;
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    struct tkl_table table;
    for (size_t i = 0; i < count; i++) {
        if (!tkl_is_loss(trace, &stats[i]))
            continue;
        if (!losses++)
            begin_section(&table, "Lost or damaged", headers, TKL_COUNT_OF(headers));
        table.max_text_columns = 0;
        tkl_table_row(&table, (struct tkl_value[]){TKL_COUNT(stats[i].value),
                                                   tkl_name_value(trace, stats[i].description)});
    }
    if (losses)
        tkl_table_end(&table);
    else
        printf("\nNothing was lost.\n");
}

bool tkl_summary_print(const struct tkl_summary *summary, struct tkl_error *err)
{
    print_title(summary);
    if (!print_frames(summary, err))
        return false;
    // Sampled functions say more than zones that belong to no thread.
    if (!summary->functions.count ||
        (summary->zones.rows.count && !summary->zones.rows.items[0].place)) {
        print_zones(summary);
        print_longest(summary);
    }
    print_functions(summary);
    print_threads(summary);
    print_cpus(summary);
    print_rings(summary);
    if (!tkl_trace_row_count(summary->report.trace, TKL_KIND_ZONES) && !summary->functions.count &&
        !summary->scheduling.threads.count)
        print_records(summary->report.trace);
    print_losses(summary->report.trace);
    print_other_tables(summary->report.trace);
    return true;
}
