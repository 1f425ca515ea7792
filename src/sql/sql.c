// Sessions and their statements.
#include "base/text.h"
#include "sql/rewrite.h"
#include "sql/session.h"
#include "sql/tokens.h"

struct position {
    size_t line, column;
};

struct tkl_statement {
    struct tkl_sql *sql;
    sqlite3_stmt *written;  // names the columns
    sqlite3_stmt *prepared; // the same, or one with the same result that is quicker
    const char *text;       // to give an error its position
    size_t start;
};

// A query may come from someone else, so it reaches no file. ATTACH covers VACUUM INTO too.
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *trigger)
{
    (void)context, (void)database, (void)trigger;
    bool denied = action == SQLITE_ATTACH ||
                  (action == SQLITE_PRAGMA && sqlite3_strlike("%directory", first, 0) == 0) ||
                  (action == SQLITE_FUNCTION && sqlite3_stricmp(second, "load_extension") == 0);
    return denied ? SQLITE_DENY : SQLITE_OK;
}

static int open_database(struct tkl_sql *sql)
{
    int status = sqlite3_open_v2(
        ":memory:", &sql->db,
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (status || (status = tkl_sql_add_tables(sql)) || (status = tkl_sql_add_extract_arg(sql)) ||
        (status = tkl_sql_add_percentiles(sql)))
        return status;
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    return sqlite3_set_authorizer(sql->db, authorize, NULL);
}

struct tkl_sql *tkl_sql_create(struct tkl_trace *trace, const struct tkl_filter *filter,
                               struct tkl_error *err)
{
    struct tkl_sql *sql = calloc(1, sizeof *sql);
    if (!sql) {
        tkl_fail_memory(err);
        return NULL;
    }
    sql->source.trace = trace;
    sql->source.filter = filter ? *filter : TKL_FILTER_ALL;
    sql->source.spare_bytes = tkl_trace_memory_budget(trace);

    int status = open_database(sql);
    if (status == SQLITE_OK)
        return sql;
    if (status == SQLITE_NOMEM)
        tkl_fail_memory(err);
    else
        tkl_error_set(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET, "cannot start SQLite: %s",
                      sqlite3_errmsg(sql->db));
    tkl_sql_destroy(sql);
    return NULL;
}

static void drop_working_memory(struct tkl_sql *sql)
{
    tkl_sql_drop_arg_scan(sql);
    tkl_indexes_clear(&sql->indexes);
    tkl_page_cache_clear(&sql->cache);
}

void tkl_sql_destroy(struct tkl_sql *sql)
{
    if (!sql)
        return;
    sqlite3_close(sql->db);
    drop_working_memory(sql);
    for (size_t i = 0; i < TKL_COUNT_OF(sql->tables); i++)
        tkl_sql_table_deinit(&sql->tables[i]);
    free(sql);
}

void tkl_sql_interrupt(struct tkl_sql *sql)
{
    sql->source.interrupted = true;
    sqlite3_interrupt(sql->db);
}

static struct position position_of(const char *text, size_t offset)
{
    struct position position = {1, 1};
    for (struct tkl_str before = {text, offset}; before.size > 0; position.column++)
        if (tkl_text_take(&before) == '\n')
            position = (struct position){position.line + 1, 0};
    return position;
}

bool tkl_sql_is_complete(const char *text)
{
    return !text[tkl_sql_skip_blanks(text, 0)] || sqlite3_complete(text) != 0;
}

static bool fail(struct tkl_sql *sql, const char *text, size_t offset, struct tkl_error *err)
{
    int status = sqlite3_errcode(sql->db);
    if (!tkl_source_check(&sql->source, err))
        return false;
    if (status == SQLITE_NOMEM)
        return tkl_fail_memory(err);
    struct position at = position_of(text, offset);
    return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "line %zu, column %zu: %s%s", at.line,
                    at.column, sqlite3_errmsg(sql->db),
                    status == SQLITE_AUTH ? " (a query cannot use files)" : "");
}

// Where in the statement SQLite found fault, if it says.
static size_t error_offset(sqlite3 *db, const char *statement)
{
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(db);
    return offset > 0 ? strnlen(statement, (size_t)offset) : 0;
#else
    (void)db, (void)statement;
    return 0;
#endif
}

static sqlite3_stmt *quicken(sqlite3 *db, sqlite3_stmt *written)
{
    sqlite3_stmt *quicker = tkl_rewrite_ends(db, sqlite3_sql(written));
    if (!quicker)
        quicker = tkl_rewrite_totals(db, sqlite3_sql(written));
    return quicker ? quicker : written;
}

bool tkl_sql_prepare(struct tkl_sql *sql, const char *text, size_t *offset,
                     struct tkl_statement **statement, struct tkl_error *err)
{
    *statement = NULL;
    sql->source.interrupted = false;
    size_t start = tkl_sql_skip_blanks(text, *offset);
    sqlite3_stmt *prepared;
    const char *rest;
    if (sqlite3_prepare_v2(sql->db, text + start, -1, &prepared, &rest) != SQLITE_OK)
        return fail(sql, text, start + error_offset(sql->db, text + start), err);
    const char *hidden = tkl_sql_find_hidden_line(text + start, rest);
    if (hidden) {
        sqlite3_finalize(prepared);
        struct position at = position_of(text, (size_t)(hidden - text));
        return tkl_fail(
            err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
            "line %zu, column %zu: a CR alone does not end a comment; end lines with LF", at.line,
            at.column);
    }
    *offset = (size_t)(rest - text);
    if (!prepared)
        return true;
    if (!(*statement = malloc(sizeof **statement))) {
        sqlite3_finalize(prepared);
        return tkl_fail_memory(err);
    }
    **statement = (struct tkl_statement){sql, prepared, quicken(sql->db, prepared), text, start};
    sql->statement_count++;
    return true;
}

void tkl_statement_destroy(struct tkl_statement *statement)
{
    if (!statement)
        return;
    if (statement->prepared != statement->written)
        sqlite3_finalize(statement->prepared);
    sqlite3_finalize(statement->written);
    struct tkl_sql *sql = statement->sql;
    free(statement);
    if (--sql->statement_count == 0)
        drop_working_memory(sql);
}

bool tkl_statement_step(struct tkl_statement *statement, bool *has_row, struct tkl_error *err)
{
    struct tkl_sql *sql = statement->sql;
    // SQLite forgets an interrupt that comes before the first step.
    int status = sql->source.interrupted ? SQLITE_INTERRUPT : sqlite3_step(statement->prepared);
    *has_row = status == SQLITE_ROW;
    if (status == SQLITE_DONE)
        return tkl_trace_check(sql->source.trace, err);
    return *has_row || fail(sql, statement->text, statement->start, err);
}

size_t tkl_statement_column_count(const struct tkl_statement *statement)
{
    return (size_t)sqlite3_column_count(statement->prepared);
}

const char *tkl_statement_column_name(const struct tkl_statement *statement, size_t column)
{
    const char *name = sqlite3_column_name(statement->written, (int)column);
    return name ? name : "";
}

struct tkl_sql_value tkl_statement_value(const struct tkl_statement *statement, size_t column)
{
    sqlite3_value *value = sqlite3_column_value(statement->prepared, (int)column);
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (struct tkl_sql_value){TKL_SQL_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return (struct tkl_sql_value){TKL_SQL_REAL, .real = sqlite3_value_double(value)};
    case SQLITE_TEXT:
        return (struct tkl_sql_value){TKL_SQL_TEXT, .bytes = tkl_sql_text(value)};
    case SQLITE_BLOB:
        return (struct tkl_sql_value){TKL_SQL_BLOB, .bytes = tkl_sql_text(value)};
    default:
        return (struct tkl_sql_value){TKL_SQL_NULL};
    }
}
