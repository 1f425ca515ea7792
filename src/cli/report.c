#include "cli/report.h"

#include "analysis/frame_zone.h"
#include "analysis/samples.h"
#include "base/units.h"
#include "cli/message.h"
#include "os/terminal.h"
#include "readers/open.h"

const struct tkl_option tkl_format_options[] = {
    {"format", "FORMAT", "table (the default), tsv, csv or json", .choices = "table tsv csv json"},
    {0},
};

const struct tkl_option tkl_filter_options[] = {
    {"thread", "THREAD", "only this thread: a name, an id, or a pattern like 'Worker*'"},
    {"process", "PROCESS", "only this process, likewise"},
    {"from", "TIME", "start here: 1.5s into the trace, or a bare ts in nanoseconds"},
    {"to", "TIME", "stop here, likewise"},
    {"frame-zone", "NAME", "treat each zone of this name as a frame"},
    {0},
};

const struct tkl_option tkl_reading_options[] = {
    {"memory", "SIZE", "keep the trace within this; the rest goes to disk (default 512M)"},
    {"symbols", "DIR", "name sampled functions from the ELF or PDB files in this folder"},
    {0},
};

bool tkl_option_format(const struct tkl_arguments *args, enum tkl_format *format,
                       struct tkl_error *err)
{
    static const char *const names[] = {"table", "tsv", "csv", "json"};
    const char *name = NULL; // `convert` has another option of this name
    for (size_t i = 0; i < args->option_count; i++)
        name = args->options[i] == tkl_format_options ? args->values[i] : name;
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        *format = (enum tkl_format)i;
        if (!name || strcmp(name, names[i]) == 0)
            return true;
    }
    return tkl_fail_usage(err, "--format takes table, tsv, csv or json, not \"%s\"", name);
}

// A time with a unit counts from `start_ts`.
static bool read_time(const struct tkl_arguments *args, const char *name, int64_t start_ts,
                      int64_t *ts, struct tkl_error *err)
{
    const char *text = tkl_option(args, name);
    if (!text || tkl_parse_integer(text, ts))
        return true;
    if (!tkl_option_duration(args, name, ts, err))
        return false;
    *ts = tkl_add_clamped(start_ts, *ts);
    return true;
}

bool tkl_report_read_times(struct tkl_report *report, int64_t start_ts, struct tkl_error *err)
{
    report->filter = TKL_FILTER_ALL;
    return read_time(report->args, "from", start_ts, &report->filter.from_ts, err) &&
           read_time(report->args, "to", start_ts, &report->filter.to_ts, err);
}

// Which of a bare time and one with a unit comes first depends on the trace.
static bool is_bare(const struct tkl_arguments *args, const char *name)
{
    const char *text = tkl_option(args, name);
    return text && tkl_parse_integer(text, &(int64_t){0});
}

static bool is_given_once(const struct tkl_arguments *args, const char *name, struct tkl_error *err)
{
    size_t at = 0, count = 0;
    while (tkl_option_next(args, name, &at))
        count++;
    return count < 2 ||
           tkl_fail_usage(err, "give --%s once; a pattern like 'Worker*' matches several", name);
}

bool tkl_report_filter(struct tkl_report *report, struct tkl_buffer *held, struct tkl_error *err)
{
    const struct tkl_arguments *args = report->args;
    struct tkl_filter *filter = &report->filter;
    struct tkl_bounds bounds = tkl_trace_bounds(report->trace);
    if (!tkl_report_read_times(report, bounds.start_ts, err))
        return false;
    if (filter->from_ts >= filter->to_ts)
        return tkl_fail(err,
                        is_bare(args, "from") == is_bare(args, "to") ? TKL_ERROR_USAGE
                                                                     : TKL_ERROR_MALFORMED,
                        TKL_NO_OFFSET, "--from must come before --to");
    if (filter->from_ts > bounds.end_ts || filter->to_ts <= bounds.start_ts)
        tkl_buffer_printf(
            held,
            "tickline: warning: %s: --from and --to miss the trace, which lasts %s from ts "
            "%lld; a time with a unit counts from there%c",
            report->file, tkl_label_duration(bounds.end_ts - bounds.start_ts).text,
            (long long)bounds.start_ts, 0);
    if (!args->command->shows_rows) {
        struct tkl_filter whole = tkl_filter_of_trace(report->trace);
        if (!tkl_option(args, "from") && whole.from_ts < filter->to_ts)
            filter->from_ts = whole.from_ts;
        if (!tkl_option(args, "to") && whole.to_ts > filter->from_ts)
            filter->to_ts = whole.to_ts;
    }
    const char *frame_zone = tkl_option(args, "frame-zone");
    return tkl_filter_select(filter, report->trace, tkl_option(args, "thread"),
                             tkl_option(args, "process"), &report->arena, err) &&
           (!frame_zone || tkl_use_zone_as_frame(report->trace, filter, frame_zone, err));
}

const char *tkl_report_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool tkl_report_prepare(struct tkl_report *report, struct tkl_read_options *options,
                        struct tkl_error *err)
{
    const struct tkl_arguments *args = report->args;
    int64_t memory_bytes = 0;
    // Bad usage is refused before a long read.
    if (!tkl_option_format(args, &report->format, err) ||
        !tkl_option_size(args, "memory", &memory_bytes, err) ||
        !is_given_once(args, "thread", err) || !is_given_once(args, "process", err) ||
        !tkl_report_read_times(report, 0, err))
        return false;
    options->memory_bytes = (size_t)memory_bytes;
    options->symbols_directory = tkl_option(args, "symbols");
    tkl_survive_file_limit();
    return true;
}

bool tkl_report_read(struct tkl_report *report, const char *path,
                     const struct tkl_read_options *options, struct tkl_error *err)
{
    report->trace = tkl_trace_open(path, options, err);
    tkl_progress_clear();
    struct tkl_buffer held = {0};
    bool ok = report->trace && tkl_report_filter(report, &held, err);
    tkl_message_held(&held);
    tkl_buffer_deinit(&held);
    return ok;
}

bool tkl_report_open_path(struct tkl_report *report, const struct tkl_arguments *args,
                          const char *path, struct tkl_error *err)
{
    *report = (struct tkl_report){args, tkl_report_name(path)};
    struct tkl_read_options options = {.progress = tkl_progress_show};
    return tkl_report_prepare(report, &options, err) &&
           tkl_report_read(report, path, &options, err);
}

bool tkl_report_open(struct tkl_report *report, const struct tkl_arguments *args,
                     struct tkl_error *err)
{
    return tkl_report_open_path(report, args, args->operands[0], err);
}

int tkl_report_close(struct tkl_report *report, bool ok, struct tkl_error *err)
{
    if (report->trace)
        tkl_message_losses(report->trace, report->file);
    if (report->trace) // its failure is the cause of any other
        ok = tkl_trace_check(report->trace, err) && ok;
    tkl_trace_destroy(report->trace);
    tkl_arena_deinit(&report->arena);
    if (ok)
        return TKL_EXIT_DONE;
    if (err->kind != TKL_ERROR_USAGE)
        tkl_error_name_file(err, report->file);
    return tkl_command_fail(report->args, err);
}

struct tkl_value tkl_function_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t name)
{
    if (!tkl_trace_name(trace, name)->text)
        return TKL_NULL;
    tkl_put_function_name(label, trace, name);
    return tkl_text_value(tkl_output_text(label));
}
