// tickline sql
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/message.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "cli/report.h"
#include "cli/sql_each.h"
#include "os/interrupt.h"
#include "os/terminal.h"

#define SPACE " \t\r\n"
#define EVERY_TABLE                                                          \
    "(select name from sqlite_master where type in ('table', 'view') union " \
    "select name from sqlite_temp_master where type in ('table', 'view'))"

static const char help[] = "A statement ends with a semicolon. Ctrl-C cancels it.\n"
                           "  .tables           list the tables and views\n"
                           "  .schema [TABLE]   list their columns\n"
                           "  .help             show this\n"
                           "  .quit             leave, as Ctrl-D does\n"
                           "Try: select name, count(*), sum(dur) as dur from slice group by name "
                           "order by 3 desc limit 9;\n";

// Takes lines, and runs each statement once it is whole.
struct shell {
    struct tkl_sql *sql;
    enum tkl_format format;
    struct tkl_prompt *prompt; // NULL unless someone is typing
    struct tkl_buffer text;    // all of a script, so that an error can tell its line
    size_t done;               // how much of it has run
    bool has_quit;
};

static bool print_schema(struct shell *shell, struct tkl_str table, struct tkl_error *err)
{
    struct tkl_buffer query = {0};
    tkl_buffer_printf(&query, "select name, (select group_concat(c.name, ', ') from "
                              "pragma_table_info(t.name) c) as columns from " EVERY_TABLE " t");
    if (table.size > 0) {
        tkl_buffer_printf(&query, " where name like cast(x'");
        for (size_t i = 0; i < table.size; i++)
            tkl_buffer_printf(&query, "%02x", (unsigned char)table.data[i]);
        tkl_buffer_printf(&query, "' as text)");
    }
    tkl_buffer_put_u8(&query, 0);
    bool ok = query.failed ? tkl_fail_memory(err)
                           : tkl_query_print(shell->sql, (char *)query.data, 0, shell->format, err);
    tkl_buffer_deinit(&query);
    return ok;
}

static struct tkl_str take_word(const char **text)
{
    *text += strspn(*text, SPACE);
    struct tkl_str word = {*text, strcspn(*text, SPACE ";")};
    *text += word.size;
    return word;
}

static bool run_dot_command(struct shell *shell, const char *line, struct tkl_error *err)
{
    struct tkl_str command = take_word(&line);
    if (tkl_str_is(command, ".tables"))
        return tkl_query_print(shell->sql, "select name from " EVERY_TABLE, 0, shell->format, err);
    if (tkl_str_is(command, ".schema"))
        return print_schema(shell, take_word(&line), err);
    if (tkl_str_is(command, ".help"))
        fputs(help, stdout);
    else if (tkl_str_is(command, ".quit") || tkl_str_is(command, ".exit"))
        shell->has_quit = true;
    else
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                        "there is no command %.*s; .help lists them", TKL_STR_ARGS(command));
    return true;
}

static bool run_pending(struct shell *shell, struct tkl_error *err)
{
    size_t start = shell->done;
    shell->done = shell->text.size;
    return start == shell->text.size ||
           tkl_query_print(shell->sql, (const char *)shell->text.data, start, shell->format, err);
}

// `line` need not have a terminator.
static bool take_line(struct shell *shell, struct tkl_str line, struct tkl_error *err)
{
    size_t start = shell->text.size;
    tkl_buffer_put_str(&shell->text, line);
    tkl_buffer_put_u8(&shell->text, 0);
    if (shell->text.failed)
        return tkl_fail_memory(err);
    shell->text.size--;

    const char *text = (const char *)shell->text.data, *added = text + start;
    if (strlen(added) < line.size)
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                        "the query has a NUL byte, as UTF-16 does; save it as UTF-8");
    bool is_first = start == shell->done;
    bool is_command = is_first && added[strspn(added, SPACE)] == '.';
    bool may_end = is_first || strpbrk(added, ";/"); // which spares a long statement many readings
    if (!is_command && !(may_end && tkl_sql_is_complete(text + shell->done)))
        return true;

    if (shell->prompt)
        tkl_prompt_remember(shell->prompt, tkl_str_of(text + shell->done));
    if (is_command)
        shell->done = shell->text.size;
    bool ok = is_command ? run_dot_command(shell, added, err) : run_pending(shell, err);
    fflush(stdout);
    return ok;
}

static bool run_query(struct shell *shell, struct tkl_str query, struct tkl_error *err)
{
    while (query.size > 0 && !shell->has_quit) {
        size_t size = tkl_str_until(query, '\n').size + 1;
        if (!take_line(shell, (struct tkl_str){query.data, TKL_MIN(size, query.size)}, err))
            return false;
        query = tkl_str_skip(query, size);
    }
    return run_pending(shell, err);
}

// Gives CRLF and CR as LF, the only line end that SQLite knows. It does not wait for what follows.
static int read_byte(bool *follows_cr)
{
    int byte = getchar();
    if (*follows_cr && byte == '\n')
        byte = getchar();
    *follows_cr = byte == '\r';
    return *follows_cr ? '\n' : byte;
}

// With its newline, if it has one. False at the end of the input.
static bool read_line(struct tkl_buffer *line, bool *follows_cr)
{
    line->size = 0;
    for (int byte = 0; byte != '\n' && (byte = read_byte(follows_cr)) != EOF;)
        tkl_buffer_put_u8(line, (uint8_t)byte);
    return line->size || line->failed;
}

static bool run_script(struct shell *shell, struct tkl_error *err)
{
    struct tkl_buffer line = {0};
    bool ok = true, follows_cr = false;
    while (ok && !shell->has_quit && read_line(&line, &follows_cr)) {
        struct tkl_str text = tkl_buffer_str(&line);
        if (shell->text.size == 0)
            text = tkl_text_skip_byte_order_mark(text);
        ok = line.failed ? tkl_fail_memory(err) : take_line(shell, text, err);
    }
    tkl_buffer_deinit(&line);
    if (ok && ferror(stdin))
        return tkl_fail_errno(err, "standard input", "cannot read");
    return ok && run_pending(shell, err);
}

static void interrupt(void *sql)
{
    tkl_sql_interrupt(sql);
}

static bool run_prompt(struct shell *shell, struct tkl_error *err)
{
    if (!(shell->prompt = tkl_prompt_create("sql_history")))
        return tkl_fail_memory(err);
    tkl_message("End a statement with a semicolon. .help tells more.");
    tkl_on_interrupt(interrupt, shell->sql);
    while (!shell->has_quit) {
        const char *line;
        enum tkl_reply reply =
            tkl_prompt_read(shell->prompt, shell->text.size ? "...> " : "sql> ", &line);
        shell->has_quit = reply == TKL_REPLY_END;
        if (reply == TKL_REPLY_LINE && !take_line(shell, tkl_str_of(line), err))
            tkl_message_error(err);
        if (reply == TKL_REPLY_CANCELLED || shell->done == shell->text.size)
            shell->done = shell->text.size = 0;
    }
    tkl_on_interrupt(NULL, NULL);
    tkl_prompt_destroy(shell->prompt);
    return true;
}

static bool check_operands(const struct tkl_arguments *args, struct tkl_error *err)
{
    if (tkl_option(args, "list"))
        return tkl_fail_usage(err, "--list needs --each");
    if (args->operand_count > 2)
        return tkl_fail_usage(err, "unexpected argument \"%s\"; --each asks several traces",
                              args->operands[2]);
    return args->operands[1] || strcmp(args->operands[0], "-") != 0 ||
           tkl_fail_usage(err, "give a QUERY when the trace comes from standard input");
}

static int run(const struct tkl_arguments *args)
{
    if (tkl_option(args, "each"))
        return tkl_sql_each(args);
    const char *query = args->operands[1];
    struct tkl_error err;
    if (!check_operands(args, &err))
        return tkl_command_fail(args, &err);
    struct tkl_report report;
    struct shell shell = {0};
    bool ok = tkl_report_open(&report, args, &err) &&
              (shell.sql = tkl_sql_create(report.trace, &report.filter, &err));
    if (ok) {
        shell.format = report.format;
        ok = query                    ? run_query(&shell, tkl_str_of(query), &err)
             : tkl_is_terminal(stdin) ? run_prompt(&shell, &err)
                                      : run_script(&shell, &err);
        // The line and column are the query's, not the trace's.
        if (!ok && err.kind == TKL_ERROR_MALFORMED)
            tkl_error_name_file(&err, query ? "query" : "standard input");
    }
    tkl_buffer_deinit(&shell.text);
    tkl_sql_destroy(shell.sql);
    return tkl_report_close(&report, ok, &err);
}

const struct tkl_command tkl_sql_command = {
    .name = "sql",
    .operands = "TRACE [QUERY]",
    .purpose = "ask a trace anything in SQL, or open a prompt",
    .details =
        "Runs SQLite statements on a trace. Without a QUERY it opens a prompt or, if standard "
        "input\n"
        "is no terminal, reads statements from there. The tables follow Perfetto's: slice, "
        "thread,\n"
        "frame, counter, args and more, which the query .schema lists. Times are nanoseconds.\n"
        "percentile(value, p), median(value) and extract_arg(arg_set_id, key) are built in.\n"
        "\n"
        "--each QUERY TRACE... asks many traces, or folders of them, and adds a `trace` column.\n"
        "One that fails is reported and gives no rows; the rest go on, and the exit status is 1.\n",
    .examples =
        "  tickline sql run.tkl 'select name, percentile(dur, 99) from slice group by name'\n"
        "  tickline sql run.tkl --thread Main 'select * from slice order by dur desc limit 10'\n"
        "  tickline sql run.tkl --format csv < report.sql\n"
        "  tickline sql run.tkl .schema\n"
        "  tickline sql --each 'select max(dur) as dur from frame' nightly/\n",
    .options = {tkl_each_options, tkl_format_options, tkl_filter_options, tkl_reading_options},
    .min_operands = 1,
    .max_operands = INT_MAX,
    .shows_rows = true,
    .run = run,
};
