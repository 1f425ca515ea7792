// What the commands that read a trace share: their options, opening it, and the closing warnings.
#pragma once

#include "cli/command.h"
#include "cli/table.h"
#include "model/filter.h"
#include "readers/reader.h"

// Lists for a command's `options`.
extern const struct tkl_option tkl_format_options[]; // --format
extern const struct tkl_option
    tkl_filter_options[]; // --thread, --process, --from, --to, --frame-zone
extern const struct tkl_option tkl_reading_options[]; // --memory, --symbols

struct tkl_report {
    const struct tkl_arguments *args;
    const char *file; // for messages
    struct tkl_trace *trace;
    struct tkl_filter filter;
    enum tkl_format format;
    struct tkl_arena arena;
};

bool tkl_option_format(const struct tkl_arguments *args, enum tkl_format *format,
                       struct tkl_error *err);

// The range that --from and --to give. A time with a unit counts from `start_ts`.
bool tkl_report_read_times(struct tkl_report *report, int64_t start_ts, struct tkl_error *err);

// Opens the first operand. Whatever this returns, call tkl_report_close.
bool tkl_report_open(struct tkl_report *report, const struct tkl_arguments *args,
                     struct tkl_error *err);
// Likewise for any other trace of the command, under the same options.
bool tkl_report_open_path(struct tkl_report *report, const struct tkl_arguments *args,
                          const char *path, struct tkl_error *err);
// The steps before and after reading, for a caller that does that itself. The second may run on any
// thread, and holds its warnings: see message.h.
bool tkl_report_prepare(struct tkl_report *report, struct tkl_read_options *options,
                        struct tkl_error *err);
bool tkl_report_filter(struct tkl_report *report, struct tkl_buffer *held, struct tkl_error *err);
// Reading, and then the second of those.
bool tkl_report_read(struct tkl_report *report, const char *path,
                     const struct tkl_read_options *options, struct tkl_error *err);
// What messages call the trace at `path`.
const char *tkl_report_name(const char *path);

// Prints the trace's losses, and the error unless `ok`. Returns the exit status.
int tkl_report_close(struct tkl_report *report, bool ok, struct tkl_error *err);

static inline struct tkl_value tkl_name_value(struct tkl_trace *trace, int64_t name)
{
    return tkl_text_value(tkl_name_text(tkl_trace_name(trace, name)));
}

// Adds a function's name to `label`, for people, and returns that. Some sources leave names
// mangled.
struct tkl_value tkl_function_label(struct tkl_buffer *label, struct tkl_trace *trace,
                                    int64_t name);

static inline void tkl_print_name(struct tkl_trace *trace, int64_t name, size_t max_columns)
{
    tkl_print_text(tkl_name_text(tkl_trace_name(trace, name)), max_columns);
}
