// tickline top
#include "cli/top.h"

#include "model/stacks.h"

enum {
    ROWS_FOR_PEOPLE = 25,
    TREE_ROWS_FOR_PEOPLE = 40,
};

static bool read_options(const struct tkl_arguments *args, struct tkl_profile_options *options,
                         struct tkl_error *err)
{
    static const char *const orders[] = {"self", "total", "count", "mean", "max"};
    enum tkl_format format;
    if (!tkl_option_format(args, &format, err))
        return false;
    bool tree = tkl_option(args, "tree");
    int64_t limit = format != TKL_FORMAT_TABLE ? 0 : tree ? TREE_ROWS_FOR_PEOPLE : ROWS_FOR_PEOPLE;
    if (!tkl_option_count(args, "limit", &limit, err))
        return false;
    const char *order = tkl_option(args, "sort");
    if (order && tree)
        return tkl_fail_usage(err, "--tree is always in order of total, so it takes no --sort");
    for (size_t i = 0; i < TKL_COUNT_OF(orders); i++) {
        *options = (struct tkl_profile_options){(enum tkl_profile_order)i, (size_t)limit, true};
        if (!order || strcmp(order, orders[i]) == 0)
            return true;
    }
    return tkl_fail_usage(err, "--sort takes self, total, count, mean or max, not \"%s\"", order);
}

static bool has_only_samples(struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    for (size_t i = 0; i < count; i++) {
        if (streams[i].row_count && !tkl_trace_is_samples_track(trace, streams[i].owner))
            return false;
    }
    return tkl_trace_row_count(trace, TKL_KIND_SAMPLE) > 0;
}

static bool check_sample_order(enum tkl_profile_order order, struct tkl_error *err)
{
    return order == TKL_BY_SELF || order == TKL_BY_TOTAL ||
           tkl_fail_usage(err, "for samples, --sort takes self or total");
}

static bool show(struct tkl_report *report, const struct tkl_profile_options *options,
                 struct tkl_error *err)
{
    bool as_tree = tkl_option(report->args, "tree");
    if (!tkl_option(report->args, "samples") && !has_only_samples(report->trace))
        return tkl_top_zones(report, options, as_tree, err);
    return check_sample_order(options->order, err) &&
           tkl_top_samples(report, options, as_tree, err);
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct tkl_profile_options options;
    if (!read_options(args, &options, &err) ||
        (tkl_option(args, "samples") && !check_sample_order(options.order, &err)))
        return tkl_command_fail(args, &err);
    struct tkl_report report;
    bool ok = tkl_report_open(&report, args, &err) && show(&report, &options, &err);
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"samples", NULL, "rank functions by stack samples (the default where there are no zones)"},
    {"tree", NULL, "show each zone or function under its callers"},
    {"sort", "KEY", "self (the default) or total; for zones also count, mean or max",
     .choices = "self total count mean max"},
    {"limit", "N", "at most N rows; 0 for all (the default, except in a table)", 'n'},
    {0},
};

const struct tkl_command tkl_top_command = {
    .name = "top",
    .operands = "TRACE",
    .purpose = "zones by self time, or sampled functions by samples",
    .details = "Lists zones by name. Self time leaves out a zone's children; total includes them,\n"
               "and counts a recursive zone once. Percentiles are within 1%.\n"
               "\n"
               "With --samples it lists functions. Self counts the samples taken in the function\n"
               "itself; total counts those that have it anywhere on their stack, each once.\n",
    .examples = "  tickline top run.tkl\n"
                "  tickline top game.utrace --thread GameThread --tree\n"
                "  tickline top game.utrace --samples --symbols Binaries/Linux\n"
                "  tickline top run.tkl --from 2.1s --to 2.2s --sort max --format csv\n",
    .options = {options, tkl_format_options, tkl_filter_options, tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
