// tickline/trace.h: queries.
#include <tickline/trace.h>

#include <stdlib.h>

#include "sql/sql.h"
#include "sql/tokens.h"

struct tkl_query {
    struct tkl_sql *sql;
    struct tkl_statement *statement; // the last, or NULL if there is none
    bool finished, has_row;
    char text[];
};

static bool prepare_last(struct tkl_query *query, struct tkl_error *err)
{
    for (size_t offset = 0; query->text[tkl_sql_skip_blanks(query->text, offset)];) {
        for (bool has_row = query->statement; has_row;)
            if (!tkl_statement_step(query->statement, &has_row, err))
                return false;
        tkl_statement_destroy(query->statement);
        if (!tkl_sql_prepare(query->sql, query->text, &offset, &query->statement, err))
            return false;
    }
    return true;
}

struct tkl_query *tkl_query_create(struct tkl_trace *trace, const char *sql, struct tkl_error *err)
{
    size_t size = strlen(sql) + 1;
    struct tkl_query *query = calloc(1, sizeof *query + size);
    if (!query) {
        tkl_fail_memory(err);
        return NULL;
    }
    memcpy(query->text, sql, size);
    if ((query->sql = tkl_sql_create(trace, NULL, err)) && prepare_last(query, err))
        return query;
    tkl_query_destroy(query);
    return NULL;
}

void tkl_query_destroy(struct tkl_query *query)
{
    if (!query)
        return;
    tkl_statement_destroy(query->statement);
    tkl_sql_destroy(query->sql);
    free(query);
}

bool tkl_query_next(struct tkl_query *query, struct tkl_error *err)
{
    err->kind = TKL_ERROR_NONE;
    query->has_row = false;
    if (query->statement && !query->finished) // or SQLite would start over
        tkl_statement_step(query->statement, &query->has_row, err);
    query->finished = !query->has_row;
    return query->has_row;
}

void tkl_query_cancel(struct tkl_query *query)
{
    tkl_sql_interrupt(query->sql);
}

size_t tkl_query_column_count(const struct tkl_query *query)
{
    return query->statement ? tkl_statement_column_count(query->statement) : 0;
}

const char *tkl_query_column_name(const struct tkl_query *query, size_t column)
{
    return column < tkl_query_column_count(query)
               ? tkl_statement_column_name(query->statement, column)
               : NULL;
}

struct tkl_datum tkl_query_datum(const struct tkl_query *query, size_t column)
{
    if (!query->has_row || column >= tkl_query_column_count(query))
        return (struct tkl_datum){TKL_DATUM_NULL};
    struct tkl_sql_value value = tkl_statement_value(query->statement, column);
    switch (value.type) {
    case TKL_SQL_NULL:
        return (struct tkl_datum){TKL_DATUM_NULL};
    case TKL_SQL_INTEGER:
        return (struct tkl_datum){TKL_DATUM_INTEGER, .integer = value.integer};
    case TKL_SQL_REAL:
        return (struct tkl_datum){TKL_DATUM_REAL, .real = value.real};
    default:
        return (struct tkl_datum){TKL_DATUM_TEXT, .text = value.bytes.data ? value.bytes.data : "",
                                  .text_size = value.bytes.size};
    }
}
