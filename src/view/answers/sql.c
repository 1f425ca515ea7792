// SQL, in a session of its own, which can no more touch a file than the command's can. The answer
// is the first rows of the last statement.
#include "sql/sql.h"

#include "analysis/search.h"
#include "base/text.h"
#include "base/units.h"
#include "view/question.h"

enum {
    MOST_ROWS = 1000,
    MOST_REPLY_BYTES = 8 << 20,
};

// Each is text, as `sql` would print it, so that no integer is rounded; a number is in a list.
static void put_value(struct tkl_buffer *out, struct tkl_sql_value value)
{
    struct tkl_buffer hex = {0};
    if (value.type == TKL_SQL_NULL) {
        tkl_reply_json(out, NULL, TKL_STR("null"));
    } else if (value.type == TKL_SQL_TEXT) {
        tkl_reply_text(out, NULL, value.bytes);
    } else if (value.type == TKL_SQL_BLOB) {
        value.bytes.size = TKL_MIN(value.bytes.size, TKL_MOST_REPLY_TEXT);
        tkl_text_put_hex(&hex, value.bytes);
        tkl_reply_take(out, NULL, &hex);
    } else {
        tkl_reply_open(out, NULL, '[');
        if (value.type == TKL_SQL_INTEGER)
            tkl_reply_ts(out, NULL, value.integer);
        else
            tkl_reply_text(out, NULL, tkl_str_of(tkl_label_real(value.real).text));
        tkl_reply_close(out, ']');
    }
}

static bool put_result(struct tkl_question *question, struct tkl_statement *statement)
{
    struct tkl_buffer *out = question->out;
    size_t width = tkl_statement_column_count(statement);
    tkl_reply_open(out, "columns", '[');
    for (size_t i = 0; i < width; i++)
        tkl_reply_text(out, NULL, tkl_str_of(tkl_statement_column_name(statement, i)));
    tkl_reply_close(out, ']');
    tkl_reply_open(out, "rows", '[');
    bool has_row = false, ok;
    for (size_t count = 0; (ok = tkl_filter_is_wanted(&question->filter, question->err) &&
                                 tkl_statement_step(statement, &has_row, question->err)) &&
                           has_row && count < MOST_ROWS && out->size < MOST_REPLY_BYTES;
         count++) {
        tkl_reply_open(out, NULL, '[');
        for (size_t i = 0; i < width; i++)
            put_value(out, tkl_statement_value(statement, i));
        tkl_reply_close(out, ']');
    }
    tkl_reply_close(out, ']');
    tkl_reply_bool(out, "more", has_row);
    return ok;
}

static bool run(struct tkl_question *question)
{
    size_t empty_size = question->out->size, offset = 0;
    for (;;) {
        struct tkl_statement *statement;
        if (!tkl_sql_prepare(question->sql, question->text, &offset, &statement, question->err))
            return false;
        if (!statement)
            return question->out->size > empty_size ||
                   tkl_fail(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "there is no query");
        question->out->size = empty_size;
        bool ok = put_result(question, statement);
        tkl_statement_destroy(statement);
        if (!ok)
            return false;
    }
}

static void set_session(struct tkl_question *question, struct tkl_sql *sql)
{
    tkl_mutex_lock(&question->mutex);
    question->sql = sql;
    tkl_mutex_unlock(&question->mutex);
}

bool tkl_answer_sql(struct tkl_question *question)
{
    // Nothing need wait for a query that does not name the table.
    bool reads_stats = tkl_text_holds(tkl_str_of(question->text), TKL_STR("stats"));
    if (reads_stats)
        tkl_mutex_lock(&question->scene->stats_mutex);
    struct tkl_sql *sql = tkl_sql_create(question->trace, &question->filter, question->err);
    set_session(question, sql);
    bool ok = sql && run(question);
    set_session(question, NULL);
    if (sql)
        tkl_sql_destroy(sql);
    if (reads_stats)
        tkl_mutex_unlock(&question->scene->stats_mutex);
    return ok;
}
