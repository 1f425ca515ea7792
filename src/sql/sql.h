// SQL over a trace: SQLite, with the tables of docs/sql.md read straight from the blocks.
// One thread at a time uses a session and its statements. A trace may have many sessions.
#pragma once

#include "model/filter.h"

struct tkl_sql;
struct tkl_statement;

// Timed rows outside `filter` are left out; NULL keeps all. The trace, and what the filter points
// to, must outlive the session.
struct tkl_sql *tkl_sql_create(struct tkl_trace *trace, const struct tkl_filter *filter,
                               struct tkl_error *err);
// Destroy its statements first.
void tkl_sql_destroy(struct tkl_sql *sql);

// Makes the running statement fail soon. Safe from another thread and from a signal handler.
void tkl_sql_interrupt(struct tkl_sql *sql);

// Whether `text` leaves no statement waiting for its semicolon.
bool tkl_sql_is_complete(const char *text);

// Prepares the statement at `*offset` in `text`, and moves `*offset` past it. `*statement` is NULL
// when only space and comments are left. An error's message gives the line and column in `text`,
// which must outlive the statement.
bool tkl_sql_prepare(struct tkl_sql *sql, const char *text, size_t *offset,
                     struct tkl_statement **statement, struct tkl_error *err);
void tkl_statement_destroy(struct tkl_statement *statement);

// Runs on to the next row. The result is whole once this has succeeded with no row.
bool tkl_statement_step(struct tkl_statement *statement, bool *has_row, struct tkl_error *err);

struct tkl_sql_value {
    enum {
        TKL_SQL_NULL,
        TKL_SQL_INTEGER,
        TKL_SQL_REAL,
        TKL_SQL_TEXT,
        TKL_SQL_BLOB
    } type;
    union {
        int64_t integer;
        double real;
        struct tkl_str bytes; // valid until the next step
    };
};

size_t tkl_statement_column_count(const struct tkl_statement *statement);
// Valid until the next step.
const char *tkl_statement_column_name(const struct tkl_statement *statement, size_t column);
struct tkl_sql_value tkl_statement_value(const struct tkl_statement *statement, size_t column);
