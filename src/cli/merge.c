#include "cli/merge.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/message.h"
#include "export/merge.h"
#include "readers/open.h"

const struct tkl_option tkl_merge_option_list[] = {
    {"offset", "INPUT=TIME",
     "add this, such as -1.5ms, to an input's times; INPUT is a path, or 2 for the second"},
    {"machine", "INPUT=NAME",
     "say where an input ran: inputs of one name share threads and clocks"},
    {"same-machine", NULL, "all inputs ran on one machine, since it last booted"},
    {0},
};

// The input that "INPUT=VALUE" names, or NULL. A path may hold a `=`, but a value may not.
static struct tkl_merge_input *find_input(const struct tkl_arguments *args,
                                          struct tkl_merge_input *inputs, const char *option,
                                          const char **value, struct tkl_error *err)
{
    const char *given = *value, *equals = strrchr(given, '=');
    struct tkl_str name = {given, equals ? (size_t)(equals - given) : 0};
    *value = equals ? equals + 1 : "";
    struct tkl_merge_input *by_path = NULL, *by_number = NULL;
    int paths = 0;
    for (int i = 0; i < args->operand_count; i++) {
        struct tkl_label number;
        snprintf(number.text, sizeof number.text, "%d", i + 1);
        by_number = tkl_str_is(name, number.text) ? &inputs[i] : by_number;
        if (tkl_str_is(name, args->operands[i])) {
            by_path = &inputs[i];
            paths++;
        }
    }
    struct tkl_merge_input *input = paths == 1 ? by_path : by_number;
    if (input && **value)
        return input;
    tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                  "--%s takes one input, by its path as given or its number from 1, then = and a "
                  "value, not \"%s\"",
                  option, given);
    return NULL;
}

static bool parse_offset(const char *text, int64_t *ns)
{
    if (tkl_parse_integer(text, ns))
        return true;
    if (!tkl_parse_duration(text + (*text == '-' || *text == '+'), ns))
        return false;
    *ns = *text == '-' ? -*ns : *ns;
    return true;
}

static bool read_options(const struct tkl_arguments *args, struct tkl_merge_input *inputs,
                         struct tkl_error *err)
{
    const char *value;
    for (size_t at = 0; (value = tkl_option_next(args, "offset", &at));) {
        struct tkl_merge_input *input = find_input(args, inputs, "offset", &value, err);
        if (!input)
            return false;
        input->has_offset = true;
        if (!parse_offset(value, &input->offset_ns))
            return tkl_fail_usage(
                err, "--offset takes a time such as -1.5ms, or bare nanoseconds, not \"%s\"",
                value);
    }
    bool is_one_machine = tkl_option(args, "same-machine") != NULL;
    if (is_one_machine && tkl_option(args, "machine"))
        return tkl_fail_usage(err, "give --same-machine or --machine, not both");
    for (int i = 0; is_one_machine && i < args->operand_count; i++)
        inputs[i].machine = "";
    for (size_t at = 0; (value = tkl_option_next(args, "machine", &at));) {
        struct tkl_merge_input *input = find_input(args, inputs, "machine", &value, err);
        if (!input)
            return false;
        input->machine = value;
    }
    return true;
}

static bool merge(struct tkl_report *report, struct tkl_merge_input *inputs, size_t count,
                  struct tkl_error *err)
{
    const struct tkl_arguments *args = report->args;
    struct tkl_read_options reading = {.progress = tkl_progress_show};
    if (!read_options(args, inputs, err) || !tkl_report_prepare(report, &reading, err))
        return false;
    // Half is the result's, and half the inputs', which make way for a piece of the result.
    size_t half_bytes =
        (reading.memory_bytes ? reading.memory_bytes : tkl_default_memory_bytes()) / 2;
    reading.memory_bytes = half_bytes / count + 1;
    for (size_t i = 0; i < count; i++) {
        inputs[i].name = tkl_report_name(args->operands[i]);
        inputs[i].trace = tkl_trace_open(args->operands[i], &reading, err);
        tkl_progress_clear();
        if (!inputs[i].trace) {
            tkl_error_name_file(err, inputs[i].name);
            return false;
        }
    }
    if (!tkl_merge_align(inputs, count, err) ||
        !tkl_report_read_times(report, tkl_merge_bounds(inputs, count).start_ts, err))
        return false;
    for (size_t i = 0; i < count; i++)
        tkl_message("tickline: %s: %s", inputs[i].name, tkl_merge_describe(inputs, i).text);
    struct tkl_bounds range = {report->filter.from_ts, report->filter.to_ts};
    struct tkl_merge_options options = {half_bytes + 1,
                                        range.start_ts < range.end_ts ? &range : NULL};
    return (report->trace = tkl_merge(inputs, count, &options, err)) != NULL;
}

bool tkl_report_open_merged(struct tkl_report *report, const struct tkl_arguments *args,
                            struct tkl_error *err)
{
    size_t count = (size_t)args->operand_count;
    if (count == 1 && !tkl_option(args, "offset") && !tkl_option(args, "machine"))
        return tkl_report_open(report, args, err);
    *report = (struct tkl_report){args, "the merged trace"};
    struct tkl_merge_input *inputs = calloc(count, sizeof *inputs);
    if (!inputs)
        return tkl_fail_memory(err);
    bool ok = merge(report, inputs, count, err);
    for (size_t i = 0; i < count; i++)
        tkl_trace_destroy(inputs[i].trace);
    free(inputs);
    struct tkl_buffer held = {0};
    ok = ok && tkl_report_filter(report, &held, err);
    tkl_message_held(&held);
    tkl_buffer_deinit(&held);
    return ok;
}
