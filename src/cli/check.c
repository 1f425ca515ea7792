// tickline check
#include "cli/check.h"

#include <limits.h>

#include "cli/frame_report.h"
#include "cli/message.h"
#include "os/escape.h"

static const struct {
    const char *option;
    void (*put)(struct tkl_buffer *out, const struct tkl_check_results *results);
} outputs[] = {{"junit", tkl_check_put_junit}, {"markdown", tkl_check_put_markdown}};

#define OUTPUTS TKL_COUNT_OF(outputs)

struct check {
    const struct tkl_arguments *args;
    enum tkl_format format;
    struct tkl_figure_options options;
    struct tkl_rule_list list;
    struct tkl_figure *figures, *baselines;
    struct tkl_check_results results;
    struct tkl_file files[OUTPUTS];
    struct tkl_arena arena;
};

static bool is_same(const char *a, const char *b)
{
    return a && b && (strcmp(a, b) == 0 || tkl_file_same(a, b));
}

static int uses_as_input(struct check *check, const char *path)
{
    int uses = is_same(check->args->operands[0], path) +
               is_same(tkl_option(check->args, "baseline"), path);
    for (struct tkl_str files = tkl_str_of(tkl_option(check->args, "rules")); files.size;)
        uses += is_same(tkl_check_take_rule_file(&files, &check->arena), path);
    return uses;
}

static bool create_outputs(struct check *check, struct tkl_error *err)
{
    const struct tkl_arguments *args = check->args;
    if (is_same(tkl_option(args, "junit"), tkl_option(args, "markdown")))
        return tkl_fail_usage(err, "--junit and --markdown each need a file of their own");
    for (size_t i = 0; i < OUTPUTS; i++) {
        const char *path = tkl_option(args, outputs[i].option);
        if (!path)
            continue;
        if (strcmp(path, "-") == 0)
            return tkl_fail_usage(err, "--%s needs a file, not standard output", outputs[i].option);
        if (uses_as_input(check, path))
            return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                            "%s is an input, which is never replaced", path);
        if (!tkl_file_create_unpublished(&check->files[i], path, tkl_option(args, "force") != NULL,
                                         err))
            return false;
    }
    return true;
}

// All that can be refused before a trace is read.
static bool prepare(struct check *check, struct tkl_error *err)
{
    const struct tkl_arguments *args = check->args;
    struct tkl_frame_options frames;
    if (uses_as_input(check, "-") > 1)
        return tkl_fail_usage(err, "standard input can be read only once");
    if (!tkl_option_format(args, &check->format, err) ||
        !tkl_frame_options_read(args, &frames, err) ||
        !tkl_check_read_rules(&check->list, args, err))
        return false;
    check->options = (struct tkl_figure_options){frames.series, frames.budget_ns,
                                                 tkl_option(args, "frame-zone") != NULL,
                                                 tkl_option(args, "allow-loss")};
    if (check->options.allowed && !check->options.allowed[0])
        return tkl_fail_usage(err, "--allow-loss needs the names of the losses");
    size_t count = check->results.count = check->list.rules.count;
    check->figures = calloc(count, sizeof *check->figures);
    check->baselines = calloc(count, sizeof *check->baselines);
    check->results.rows = calloc(count, sizeof *check->results.rows);
    if (!check->figures || !check->baselines || !check->results.rows)
        return tkl_fail_memory(err);
    return create_outputs(check, err);
}

// Returns the exit status. Each trace is closed before the next is opened.
static int measure(struct check *check, const char *path, struct tkl_figure *figures,
                   const char **file)
{
    struct tkl_error err;
    struct tkl_report report;
    bool ok = tkl_report_open_path(&report, check->args, path, &err) &&
              tkl_measure_rules(figures, check->list.rules.items, check->list.rules.count,
                                report.trace, &report.filter, &check->options, &check->arena, &err);
    *file = report.file;
    return tkl_report_close(&report, ok, &err);
}

static int measure_both(struct check *check)
{
    struct tkl_check_results *results = &check->results;
    int status = measure(check, check->args->operands[0], check->figures, &results->trace);
    const char *baseline = tkl_option(check->args, "baseline");
    if (status != TKL_EXIT_DONE)
        return status;
    for (size_t i = 0; i < results->count; i++) {
        const struct tkl_rule *rule = &check->list.rules.items[i];
        check->options.is_baseline |= rule->limit_kind != TKL_LIMIT_FIXED;
        if (!rule->subject.name.size && check->figures[i].found)
            results->series = check->options.series = check->figures[i].name; // in both traces
    }
    if (check->options.is_baseline)
        return measure(check, baseline, check->baselines, &results->baseline);
    if (baseline)
        tkl_message("tickline: warning: %s was not read, as no rule has a limit such as +5%%",
                    baseline);
    return status;
}

static bool judge(struct check *check, struct tkl_error *err)
{
    struct tkl_check_results *results = &check->results;
    for (size_t i = 0; i < results->count; i++) {
        if (!tkl_check_describe(&results->rows[i], &check->list.rules.items[i], &check->figures[i],
                                &check->baselines[i], &check->arena))
            return tkl_fail_memory(err);
        results->broken += results->rows[i].finding != TKL_RULE_HOLDS;
    }
    return true;
}

static void print_for_people(const struct tkl_check_results *results)
{
    static const char *const headers[] = {"result", "rule", "value", "limit", "baseline", "note"};
    struct tkl_table table;
    tkl_table_begin(&table, TKL_FORMAT_TABLE, headers, TKL_COUNT_OF(headers));
    table.hides_empty_columns = true;
    for (size_t i = 0; i < results->count; i++) {
        const struct tkl_check_row *row = &results->rows[i];
        tkl_table_row(
            &table,
            (struct tkl_value[]){tkl_string_value(row->finding == TKL_RULE_HOLDS ? "ok" : "BROKEN"),
                                 tkl_text_value(row->rule->text), row->value, row->limit,
                                 row->baseline, row->note});
    }
    tkl_table_end(&table);
    struct tkl_buffer out = {0};
    tkl_buffer_printf(&out, "\n%s", tkl_style(results->broken ? TKL_STYLE_ALERT : TKL_STYLE_BOLD));
    tkl_check_put_tally(&out, results);
    tkl_buffer_printf(&out, ".%s", tkl_style(TKL_STYLE_PLAIN));
    if (results->series) {
        tkl_buffer_printf(&out, " Frames are of series ");
        tkl_escape_terminal(&out, tkl_str_of(results->series), SIZE_MAX);
        tkl_buffer_put_u8(&out, '.');
    }
    tkl_buffer_put_u8(&out, '\n');
    tkl_output_send(&out, TKL_FORMAT_TABLE);
    tkl_buffer_deinit(&out);
}

static void print_for_programs(const struct tkl_check_results *results, enum tkl_format format)
{
    static const char *const headers[] = {"rule",  "result", "cause",    "name", "unit",
                                          "value", "limit",  "baseline", "note"};
    static const char *const units[] = {"ns", "count", NULL};
    struct tkl_table table;
    tkl_table_begin(&table, format, headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < results->count; i++) {
        const struct tkl_check_row *row = &results->rows[i];
        tkl_table_row(
            &table,
            (struct tkl_value[]){tkl_text_value(row->rule->text),
                                 tkl_string_value(row->finding == TKL_RULE_HOLDS ? "ok" : "broken"),
                                 tkl_string_value(tkl_check_finding_name(row->finding)), row->name,
                                 tkl_string_value(units[tkl_rule_unit(row->rule)]), row->value,
                                 row->limit, row->baseline, row->note});
    }
    tkl_table_end(&table);
}

static bool write_outputs(struct check *check, struct tkl_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < OUTPUTS; i++) {
        if (!check->files[i].path)
            continue;
        struct tkl_buffer text = {0};
        outputs[i].put(&text, &check->results);
        ok = text.failed ? tkl_fail_memory(err)
                         : tkl_file_write_at(&check->files[i], 0, text.data, text.size, err);
        tkl_buffer_deinit(&text);
    }
    for (size_t i = 0; ok && i < OUTPUTS; i++)
        ok = !check->files[i].path || tkl_file_publish(&check->files[i], err);
    return ok;
}

static int conclude(struct check *check)
{
    struct tkl_error err;
    if (!judge(check, &err))
        return tkl_command_fail(check->args, &err);
    // First, since a reader that closes standard output may end the program.
    bool written = write_outputs(check, &err);
    if (check->format == TKL_FORMAT_TABLE)
        print_for_people(&check->results);
    else
        print_for_programs(&check->results, check->format);
    if (!written)
        return tkl_command_fail(check->args, &err);
    return check->results.broken ? TKL_EXIT_BROKEN : TKL_EXIT_DONE;
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct check check = {args};
    int status;
    if (!prepare(&check, &err))
        status = tkl_command_fail(args, &err);
    else if ((status = measure_both(&check)) == TKL_EXIT_DONE)
        status = conclude(&check);
    for (size_t i = 0; i < OUTPUTS; i++)
        tkl_file_close(&check.files[i]);
    free(check.figures);
    free(check.baselines);
    free(check.results.rows);
    free(check.list.rules.items);
    tkl_arena_deinit(&check.list.text);
    tkl_arena_deinit(&check.arena);
    return status;
}

static const struct tkl_option options[] = {
    {"rules", "[FILES]", "read rules from these files, one on each line; commas between files"},
    {"baseline", "TRACE", "what a limit such as +5% or +1ms is measured from"},
    {"junit", "FILE", "also write the results as JUnit XML"},
    {"markdown", "FILE", "also write them as a Markdown summary"},
    {"force", NULL, "replace those files if they exist"},
    {"allow-loss", "[NAMES]", "judge by what is there, despite these losses or 'unfinished'"},
    {0},
};

const struct tkl_command tkl_check_command = {
    .name = "check",
    .operands = "TRACE RULE...",
    .purpose = "performance budgets for CI",
    .details = "Prints each rule with its value, and exits with 3 if any is broken. A rule is\n"
               "SUBJECT.FIGURE, one of <= < >= > ==, and a limit.\n\n"
               "  SUBJECT  frame, frame:SERIES, zone:NAME or counter:NAME\n"
               "  FIGURE   count, total, mean, min, max, median, p99, p99.9; for frames, hitches\n"
               "  limit    16.6ms or 3; against the baseline, +5% or +1ms\n\n"
               "A rule about something that is not in the trace is broken. So is one that lost\n"
               "data or unfinished zones leave undecidable.\n",
    .examples = "  tickline check run.tkl 'frame.p99 <= 16.6ms' 'zone:Physics.max <= 2ms'\n"
                "  tickline check run.tkl --baseline main.tkl 'frame.p50 <= +5%'\n"
                "  tickline check game.utrace --rules budgets.txt --junit budgets.xml\n",
    .options = {options, tkl_frame_choice_options, tkl_format_options, tkl_filter_options,
                tkl_reading_options},
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
