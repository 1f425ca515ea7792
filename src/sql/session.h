// The inside of a session, and the parts that it adds to SQLite.
#pragma once

#include <sqlite3.h>

#include "sql/cache.h"
#include "sql/index.h"
#include "sql/sql.h"

struct tkl_sql {
    sqlite3 *db;
    struct tkl_source source;
    struct tkl_sql_table tables[TKL_KIND_COUNT]; // by kind; those without a name do not exist
    struct tkl_page_cache cache;
    struct tkl_index *indexes;
    struct tkl_scan *arg_scan; // for extract_arg, once it has been called
    size_t statement_count;    // when it falls to 0, all that statements have gathered is freed
};

// Each returns SQLite's result code.
int tkl_sql_add_tables(struct tkl_sql *sql);
int tkl_sql_add_extract_arg(struct tkl_sql *sql);
int tkl_sql_add_percentiles(struct tkl_sql *sql);

void tkl_sql_drop_arg_scan(struct tkl_sql *sql);

// Makes a cell the result of a column or function. Only a boxed one needs its page.
static inline void tkl_sql_result(sqlite3_context *context, const struct tkl_sql_table *table,
                                  const struct tkl_page *page, int column, int64_t cell)
{
    enum tkl_cell_type type = table->columns[column].type;
    if (type == TKL_CELL_INT || (type == TKL_CELL_OPTIONAL && cell != TKL_NONE)) {
        sqlite3_result_int64(context, cell);
    } else if (type == TKL_CELL_NAME) {
        const struct tkl_name *name = tkl_trace_name(table->source->trace, cell);
        sqlite3_result_text(context, name->text, (int)name->size, SQLITE_STATIC);
    } else if (type == TKL_CELL_REAL) {
        sqlite3_result_double(context, tkl_real_from_bits(cell));
    } else if (type == TKL_CELL_BOXED_INT && cell) {
        sqlite3_result_int64(context, (int64_t)tkl_load(tkl_page_unbox(page, cell).data, 8));
    } else if (type == TKL_CELL_BOXED_TEXT && cell) {
        struct tkl_str text = tkl_page_unbox(page, cell);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
        sqlite3_result_text(context, text.data, (int)text.size, SQLITE_TRANSIENT);
    }
}

// The text of a value; its `data` is NULL for NULL.
static inline struct tkl_str tkl_sql_text(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return (struct tkl_str){text, (size_t)sqlite3_value_bytes(value)};
}
