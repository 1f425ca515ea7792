#include "cli/sql_each.h"

#include <sqlite3.h>

#include "cli/message.h"
#include "cli/query.h"
#include "cli/report.h"
#include "fleet/fleet.h"
#include "fleet/paths.h"

const struct tkl_option tkl_each_options[] = {
    {"each", NULL, "take QUERY TRACE..., and ask every trace, on all cores"},
    {"list", "FILE", "with --each, also the traces on the lines of FILE; - is standard input"},
    {0},
};

struct printer {
    const struct tkl_arguments *args;
    struct tkl_table table;
    size_t column_count;      // of the query
    struct tkl_value *values; // the trace's name, then those
    bool *is_duration;
    size_t trace_count, failure_count;
    bool output_failed; // which the program reports as it ends
};

static bool narrow(void *context, struct tkl_answer *answer, struct tkl_trace *trace,
                   struct tkl_filter *filter, struct tkl_arena *arena, struct tkl_error *err)
{
    const struct printer *printer = context;
    struct tkl_report report = {printer->args, tkl_report_name(answer->path), trace};
    bool ok = tkl_report_filter(&report, &answer->notes, err);
    *filter = report.filter;
    *arena = report.arena;
    return ok;
}

static void note_losses(void *context, struct tkl_answer *answer, struct tkl_trace *trace)
{
    (void)context;
    tkl_hold_losses(&answer->notes, trace, tkl_report_name(answer->path));
}

static bool print_row(void *context, const struct tkl_sql_value *values, struct tkl_error *err)
{
    struct printer *printer = context;
    for (size_t i = 0; i < printer->column_count; i++)
        printer->values[i + 1] = tkl_query_value(values[i], printer->is_duration[i]);
    printer->output_failed = !tkl_table_row(&printer->table, printer->values);
    return !printer->output_failed || tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot write");
}

// The error may name a part of the trace, or some other file, or none.
static void print_failure(const struct tkl_answer *answer)
{
    const char *name = tkl_report_name(answer->path);
    bool is_named = tkl_str_starts(tkl_str_of(answer->error.file), tkl_str_of(name));
    char text[640];
    tkl_message("tickline: %s%s%s", is_named ? "" : name, is_named ? "" : ": ",
                tkl_error_format(&answer->error, text, sizeof text));
}

static bool print_answer(void *context, const struct tkl_answer *answer, struct tkl_error *err)
{
    struct printer *printer = context;
    if (answer->error.kind == TKL_ERROR_USAGE) { // which the rest would only repeat
        *err = answer->error;
        return false;
    }
    printer->trace_count++;
    tkl_message_held(&answer->notes);
    if (answer->error.kind) {
        printer->failure_count++;
        print_failure(answer);
    }
    printer->values[0] = tkl_string_value(answer->path);
    return tkl_spool_replay(&answer->rows, printer->column_count, print_row, printer, err);
}

static bool begin_table(struct printer *printer, const struct tkl_fleet *fleet,
                        enum tkl_format format, struct tkl_arena *arena, struct tkl_error *err)
{
    const char *const *columns = tkl_fleet_columns(fleet, &printer->column_count);
    size_t count = printer->column_count;
    const char **headers = tkl_arena_new(arena, const char *, count + 1);
    printer->values = tkl_arena_new(arena, struct tkl_value, count + 1);
    printer->is_duration = tkl_arena_new(arena, bool, count);
    if (!headers || !printer->values || !printer->is_duration)
        return tkl_fail_memory(err);
    headers[0] = "trace";
    for (size_t i = 0; i < count; i++) {
        headers[i + 1] = columns[i];
        printer->is_duration[i] = tkl_query_names_duration(columns[i]);
    }
    tkl_table_begin(&printer->table, format, headers, count + 1);
    return true;
}

static bool add_path(void *fleet, const char *path, struct tkl_error *err)
{
    return tkl_fleet_add(fleet, path, err);
}

// What comes before a fault in the list is still answered.
static bool ask_all(struct tkl_fleet *fleet, char **paths, struct tkl_file *list,
                    struct tkl_error *err)
{
    bool ok = true;
    for (; ok && *paths; paths++)
        ok = tkl_fleet_add(fleet, *paths, err);
    ok = ok && (!list || tkl_paths_in_list(list, add_path, fleet, err));
    return tkl_fleet_finish(fleet, err) && ok;
}

static bool check_operands(const struct tkl_arguments *args, const char *list,
                           struct tkl_error *err)
{
    if (!list && args->operand_count < 2)
        return tkl_fail_usage(err, "--each needs QUERY TRACE..., or QUERY and --list");
    int readers = list && strcmp(list, "-") == 0;
    for (int i = 1; i < args->operand_count; i++)
        readers += strcmp(args->operands[i], "-") == 0;
    return readers < 2 || tkl_fail_usage(err, "standard input can be read only once");
}

int tkl_sql_each(const struct tkl_arguments *args)
{
    // SQLite counts every allocation under one lock, at which the workers would queue. This holds
    // for the whole process, so it is for the program to say and not the library.
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct printer printer = {args};
    struct tkl_fleet_options options = {args->operands[0], .context = &printer, .before = narrow,
                                        .after = note_losses, .receive = print_answer};
    const char *list_path = tkl_option(args, "list");
    struct tkl_file list = {0};
    struct tkl_report report = {args};
    struct tkl_fleet *fleet = NULL;
    struct tkl_error err;
    bool ok = check_operands(args, list_path, &err) &&
              tkl_report_prepare(&report, &options.reading, &err) &&
              (fleet = tkl_fleet_create(&options, &err)) &&
              (!list_path || tkl_file_open(&list, list_path, &err)) &&
              begin_table(&printer, fleet, report.format, &report.arena, &err);
    if (ok) {
        ok = ask_all(fleet, args->operands + 1, list_path ? &list : NULL, &err);
        tkl_table_end(&printer.table);
    }
    tkl_fleet_destroy(fleet);
    tkl_file_close(&list);
    tkl_arena_deinit(&report.arena);
    if (!ok)
        return printer.output_failed ? TKL_EXIT_FAILED : tkl_command_fail(args, &err);
    if (!printer.trace_count)
        tkl_message("tickline: warning: the list names no traces");
    if (printer.failure_count && printer.trace_count > 1)
        tkl_message("tickline: %zu of %zu traces failed", printer.failure_count,
                    printer.trace_count);
    return printer.failure_count ? TKL_EXIT_FAILED : TKL_EXIT_DONE;
}
