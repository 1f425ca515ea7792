// tickline why
#include <inttypes.h>
#include <math.h>

#include "analysis/why/why.h"
#include "base/units.h"
#include "cli/frame_report.h"

enum {
    SENTENCE_COLUMNS = 2000,
    NAME_COLUMNS = 100,
    GROUPS_FOR_PEOPLE = 20,
};

static const char *const activity_keys[] = {"running_ns", "runnable_ns", "blocked_ns", "other_ns"};

static void print_advice(struct tkl_trace *trace, unsigned lacks)
{
    for (unsigned lack = 1; lack <= lacks; lack *= 2)
        if (lacks & lack)
            printf("%s%s\n", lacks & (lack - 1) ? "" : "\n", tkl_advice_for(trace, lack));
}

static void put_advice(struct tkl_document *document, struct tkl_trace *trace, unsigned lacks)
{
    tkl_document_open_list(document, "advice");
    for (unsigned lack = 1; lack <= lacks; lack *= 2)
        if (lacks & lack)
            tkl_document_put(document, NULL, tkl_string_value(tkl_advice_for(trace, lack)));
    tkl_document_close(document);
}

static void print_headline(struct tkl_trace *trace, const struct tkl_verdict *verdict)
{
    const struct tkl_subject *subject = &verdict->subject;
    printf("%s", tkl_style(TKL_STYLE_BOLD));
    if (subject->name) {
        tkl_print_name(trace, subject->name, NAME_COLUMNS);
        printf(" (slice %" PRId64 ")", subject->number);
    } else {
        printf("Frame %" PRId64, subject->number);
    }
    printf(subject->is_unfinished ? " has no end, but took at least %s" : " took %s",
           tkl_label_duration(subject->dur).text);
    if (!verdict->compared_with)
        printf("; there is no other to compare it with.");
    else if (verdict->excess_ns)
        printf(", %s %s than usual.", tkl_label_duration(llabs(verdict->excess_ns)).text,
               verdict->excess_ns > 0 ? "more" : "less");
    else
        printf(", as usual.");
    printf("%s\n", tkl_style(TKL_STYLE_PLAIN));
}

static void print_part(int64_t ns, struct tkl_str text)
{
    struct tkl_label time = tkl_label_duration(ns);
    printf("%*s  ", strstr(time.text, "µ") ? 8 : 7, time.text);
    tkl_print_text(text, SENTENCE_COLUMNS);
    printf("\n");
}

static void print_activities(const struct tkl_verdict *verdict)
{
    const int64_t *ns = verdict->activity_ns;
    if (!ns[TKL_RUNNING] && !ns[TKL_RUNNABLE])
        return;
    printf("\nBy state: running %s, ready with no CPU %s, blocked %s, other %s.\n",
           tkl_label_duration(ns[TKL_RUNNING]).text, tkl_label_duration(ns[TKL_RUNNABLE]).text,
           tkl_label_duration(ns[TKL_BLOCKED]).text, tkl_label_duration(ns[TKL_ACTIVITIES]).text);
}

static void print_evidence(const struct tkl_verdict *verdict)
{
    static const char *const headers[] = {"extra", "took", "usually", "calls", "usually", ""};
    printf("\n");
    struct tkl_table table;
    tkl_section_begin(&table, headers, TKL_COUNT_OF(headers));
    table.max_text_columns = NAME_COLUMNS;
    struct tkl_buffer label = {0};
    for (const struct tkl_evidence *line = verdict->evidence;
         line < verdict->evidence + verdict->evidence_count; line++) {
        label.size = 0;
        tkl_buffer_printf(&label, "%*s%.*s", 2 * (int)line->depth, "", TKL_STR_ARGS(line->text));
        bool counted = line->calls != TKL_NONE;
        tkl_table_row(&table,
                      (struct tkl_value[]){
                          TKL_DURATION(line->ns - line->usual_ns), TKL_DURATION(line->ns),
                          line->usual_ns ? TKL_DURATION(line->usual_ns) : TKL_NULL,
                          counted ? TKL_COUNT(line->calls) : TKL_NULL,
                          counted && line->usual_calls >= .5 ? TKL_COUNT(llround(line->usual_calls))
                                                             : TKL_NULL,
                          tkl_text_value(tkl_output_text(&label))});
    }
    tkl_buffer_deinit(&label);
    tkl_table_end(&table);
}

static void print_verdict(struct tkl_trace *trace, const struct tkl_verdict *verdict)
{
    print_headline(trace, verdict);
    for (size_t i = 0; i < verdict->cause_count; i++)
        print_part(verdict->causes[i].ns, verdict->causes[i].text);
    if (fabs((double)verdict->rest_ns) >
        fabs((double)verdict->excess_ns) / 1000) // or rounding hides it
        print_part(verdict->rest_ns,
                   tkl_str_of(!verdict->cause_count  ? "in many small differences"
                              : verdict->rest_ns > 0 ? "in all else"
                                                     : "in all else, which took less than usual"));
    print_activities(verdict);
    if (verdict->evidence_count)
        print_evidence(verdict);
    print_advice(trace, verdict->lacks);
}

static void put_cause(struct tkl_document *document, const struct tkl_verdict *verdict,
                      const struct tkl_cause *cause)
{
    tkl_document_open(document, NULL);
    tkl_document_put(document, "excess_ns", TKL_DURATION(cause->ns));
    tkl_document_put(document, "kind", tkl_string_value(cause->kind));
    tkl_document_put(document, "text", tkl_text_value(cause->text));
    tkl_document_open_list(document, "chain");
    for (size_t i = 0; i < cause->turn_count; i++) {
        const struct tkl_turn *turn = &verdict->turns.items[cause->first_turn + i];
        tkl_document_put_item(document, (const char *[]){"utid", "ts", "dur_ns"},
                              (struct tkl_value[]){tkl_optional_value(turn->utid),
                                                   TKL_INT(turn->ts), TKL_DURATION(turn->dur)},
                              3);
    }
    tkl_document_close(document);
    tkl_document_close(document);
}

static void put_verdict(const struct tkl_report *report, const struct tkl_frame_times *times,
                        const struct tkl_verdict *verdict)
{
    static const char *const keys[] = {"depth",    "text",  "dur_ns",
                                       "usual_ns", "calls", "usual_calls"};
    const struct tkl_subject *subject = &verdict->subject;
    struct tkl_document document;
    tkl_document_begin(&document, report->format);
    tkl_document_put(&document, subject->name ? "slice" : "frame", TKL_INT(subject->number));
    if (subject->name)
        tkl_document_put(&document, "name", tkl_name_value(report->trace, subject->name));
    tkl_document_put(&document, "thread", tkl_text_value(verdict->thread));
    tkl_document_put(&document, "ts", TKL_INT(subject->ts));
    tkl_document_put(&document, "dur_ns", TKL_DURATION(subject->dur));
    tkl_document_put(&document, "usual_ns",
                     verdict->compared_with ? TKL_DURATION(verdict->usual_ns) : TKL_NULL);
    tkl_document_put(&document, "excess_ns", TKL_DURATION(verdict->excess_ns));
    for (size_t i = 0; i < TKL_COUNT_OF(activity_keys); i++)
        tkl_document_put(&document, activity_keys[i], TKL_DURATION(verdict->activity_ns[i]));
    tkl_document_open_list(&document, "causes");
    for (size_t i = 0; i < verdict->cause_count; i++)
        put_cause(&document, verdict, &verdict->causes[i]);
    tkl_document_close(&document);
    tkl_document_put(&document, "rest_ns", TKL_DURATION(verdict->rest_ns));
    tkl_document_open_list(&document, "evidence");
    for (const struct tkl_evidence *line = verdict->evidence;
         line < verdict->evidence + verdict->evidence_count; line++)
        tkl_document_put_item(
            &document, keys,
            (struct tkl_value[]){TKL_INT(line->depth), tkl_text_value(line->text),
                                 TKL_DURATION(line->ns), TKL_DURATION(line->usual_ns),
                                 tkl_optional_value(line->calls),
                                 line->calls == TKL_NONE ? TKL_NULL : TKL_REAL(line->usual_calls)},
            TKL_COUNT_OF(keys));
    tkl_document_close(&document);
    put_advice(&document, report->trace, verdict->lacks);
    tkl_frames_put_overdue(&document, times);
    tkl_document_end(&document);
}

static void show_groups(const struct tkl_report *report, const struct tkl_frame_times *times,
                        const struct tkl_hitch_groups *hitches)
{
    static const char *const for_people[] = {"lost", "share", "hitches", "worst frame", "cause"};
    static const char *const for_programs[] = {"lost_ns", "share", "hitches",     "worst_frame",
                                               "cause",   "kind",  "explained_ns"};
    bool people = report->format == TKL_FORMAT_TABLE;
    size_t count =
        people ? TKL_MIN(hitches->groups.count, GROUPS_FOR_PEOPLE) : hitches->groups.count;
    if (people && !count) {
        printf("No hitches: no frame is over %s.\n", tkl_label_duration(times->budget_ns).text);
        return;
    }
    struct tkl_table table;
    if (people && tkl_why_lone_overdue(times))
        printf("%sOnly frame %" PRId64 " is over %s. It has no end, but took at least %s.%s\n",
               tkl_style(TKL_STYLE_BOLD), times->unfinished.number,
               tkl_label_duration(times->budget_ns).text,
               tkl_label_duration(times->unfinished.dur).text, tkl_style(TKL_STYLE_PLAIN));
    else if (people)
        printf("%s%s of %s frames took over %s, and %s more than usual in all.%s\n",
               tkl_style(TKL_STYLE_BOLD), tkl_label_count((int64_t)hitches->hitch_count).text,
               tkl_label_count((int64_t)times->frames.count).text,
               tkl_label_duration(times->budget_ns).text, tkl_label_duration(hitches->lost_ns).text,
               tkl_style(TKL_STYLE_PLAIN));
    if (people) {
        tkl_section_begin(&table, for_people, TKL_COUNT_OF(for_people));
        table.max_text_columns = SENTENCE_COLUMNS;
    } else {
        tkl_table_begin(&table, report->format, for_programs, TKL_COUNT_OF(for_programs));
    }
    for (const struct tkl_hitch_group *group = hitches->groups.items; count--; group++)
        tkl_table_row(
            &table, (struct tkl_value[]){TKL_DURATION(group->lost_ns),
                                         tkl_percent_value(group->lost_ns, hitches->lost_ns),
                                         TKL_COUNT(group->count), TKL_INT(group->worst->number),
                                         tkl_text_value(group->text), tkl_string_value(group->kind),
                                         TKL_DURATION(group->explained_ns)});
    tkl_table_end(&table);
    if (people && hitches->groups.count > GROUPS_FOR_PEOPLE)
        printf("  %zu more causes; --format tsv lists them all.\n",
               hitches->groups.count - GROUPS_FOR_PEOPLE);
    if (people)
        print_advice(report->trace, hitches->lacks);
}

static bool explain_all(const struct tkl_report *report, const struct tkl_frame_times *times,
                        struct tkl_error *err)
{
    struct tkl_hitch_groups hitches;
    bool ok = tkl_why_hitches(&hitches, report->trace, &report->filter, times, false, err);
    if (ok)
        show_groups(report, times, &hitches);
    tkl_hitch_groups_deinit(&hitches);
    return ok;
}

// Where several processes have a frame of that number, the longest.
static const struct tkl_frame *find_frame(const struct tkl_frame_times *times, int64_t number,
                                          struct tkl_error *err)
{
    if (number == TKL_NONE)
        return tkl_why_lone_overdue(times) ? &times->unfinished : tkl_frame_times_worst(times, 0);
    const struct tkl_frame *found =
        times->has_unfinished && times->unfinished.number == number ? &times->unfinished : NULL;
    for (size_t rank = 0; rank < times->frames.count; rank++) {
        const struct tkl_frame *frame = tkl_frame_times_worst(times, rank);
        if (frame->number == number && (!found || frame->dur > found->dur))
            found = frame;
    }
    if (found)
        return found;
    tkl_error_set(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                  "has no finished frame %" PRId64 "; they run from %" PRId64 " to %" PRId64,
                  number, times->frames.items[0].number,
                  times->frames.items[times->frames.count - 1].number);
    return NULL;
}

static bool explain(struct tkl_report *report, const struct tkl_frame_options *options,
                    int64_t number, int64_t slice_id, struct tkl_error *err)
{
    struct tkl_frame_times times = {0};
    struct tkl_verdict verdict = {0};
    const struct tkl_frame *frame;
    bool all = tkl_option(report->args, "all");
    bool ok = slice_id != TKL_NONE
                  ? tkl_why_zone(&verdict, report->trace, &report->filter, slice_id, err)
                  : tkl_frame_times_init(&times, report->trace, &report->filter, options, err) &&
                        tkl_frames_require(report, &times, err) &&
                        (all ? explain_all(report, &times, err)
                             : (frame = find_frame(&times, number, err)) &&
                                   tkl_why_frame(&verdict, report->trace, &times, frame, err));
    if (ok && !all && report->format == TKL_FORMAT_TABLE)
        print_verdict(report->trace, &verdict);
    else if (ok && !all)
        put_verdict(report, &times, &verdict);
    if (ok && report->format == TKL_FORMAT_TABLE && number == TKL_NONE &&
        !tkl_why_lone_overdue(&times))
        tkl_frames_print_overdue(&times, "\n");
    tkl_verdict_deinit(&verdict);
    tkl_frame_times_deinit(&times);
    return ok;
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct tkl_frame_options options;
    int64_t number = TKL_NONE, slice_id = TKL_NONE;
    if (!tkl_frame_options_read(args, &options, &err) ||
        !tkl_option_count(args, "frame", &number, &err) ||
        !tkl_option_count(args, "slice", &slice_id, &err) ||
        ((number != TKL_NONE) + (slice_id != TKL_NONE) + (tkl_option(args, "all") != NULL) > 1 &&
         !tkl_fail_usage(&err, "give one of --frame, --slice and --all")))
        return tkl_command_fail(args, &err);
    struct tkl_report report;
    bool ok =
        tkl_report_open(&report, args, &err) && explain(&report, &options, number, slice_id, &err);
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"frame", "N", "this frame, instead of the worst"},
    {"slice", "ID", "this zone, against others of its name; `sql` gives ids"},
    {"all", NULL, "all hitches, grouped by cause"},
    {0},
};

const struct tkl_command tkl_why_command = {
    .name = "why",
    .operands = "TRACE",
    .purpose = "why a frame was slow",
    .details =
        "Accounts for a frame's time beyond a usual one: which zones ran longer, who took the\n"
        "CPU, and whom its thread waited for, from thread to thread down to the root.\n",
    .examples = "  tickline why run.tkl\n"
                "  tickline why game.utrace --frame 137\n"
                "  tickline why run.tkl --all --budget 16.6ms\n",
    .options = {options, tkl_frame_choice_options, tkl_format_options, tkl_filter_options,
                tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
