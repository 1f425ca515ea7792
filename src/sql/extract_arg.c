// EXTRACT_ARG(arg_set_id, key): one argument, in its own type.
#include "sql/args_table.h"
#include "sql/scan.h"

static const int value_columns[] = {TKL_ARGS_int_value, TKL_ARGS_string_value, TKL_ARGS_real_value};

// NULL on failure.
static const struct tkl_scan *find(struct tkl_sql *sql, int64_t set, struct tkl_str key)
{
    if (!sql->arg_scan && !(sql->arg_scan = calloc(1, sizeof *sql->arg_scan)))
        return NULL;
    struct tkl_scan *scan = sql->arg_scan;
    scan->sql = sql;
    struct tkl_sql_table *table = &sql->tables[TKL_KIND_ZONE_ARGS];
    tkl_name_id name = tkl_trace_find_name(sql->source.trace, key);
    if (!tkl_sql_table_open(table))
        return NULL;
    tkl_search_reset(&scan->search, table);
    tkl_search_narrow(&scan->search, TKL_ARGS_arg_set_id, (struct tkl_range){set, set});
    tkl_search_narrow(&scan->search, TKL_ARGS_key, (struct tkl_range){TKL_MAX(name, 1), name});

    for (size_t i = 0; i < TKL_COUNT_OF(value_columns); i++)
        scan->delivery.columns |= TKL_COLUMN_BIT(value_columns[i]);
    struct tkl_error err;
    return tkl_scan_begin(scan, &err) ? scan : NULL;
}

static void extract_arg(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    int type = sqlite3_value_numeric_type(argv[0]);
    struct tkl_str key = tkl_sql_text(argv[1]);
    if (type == SQLITE_NULL || !key.data)
        return;
    if (type != SQLITE_INTEGER) {
        sqlite3_result_error(context, "extract_arg takes an arg_set_id, then a key", -1);
        return;
    }
    const struct tkl_scan *scan =
        find(sqlite3_user_data(context), sqlite3_value_int64(argv[0]), key);
    if (!scan) {
        sqlite3_result_error_nomem(context); // the session knows of any other cause
    } else if (scan->batch.rows < scan->batch.rows_end) {
        for (size_t i = 0; i < TKL_COUNT_OF(value_columns); i++) {
            int column = value_columns[i];
            int64_t cell = scan->batch.cells[column][*scan->batch.rows];
            tkl_sql_result(context, scan->search.table, scan->page, column, cell);
            if (cell)
                break;
        }
    }
}

void tkl_sql_drop_arg_scan(struct tkl_sql *sql)
{
    if (sql->arg_scan)
        tkl_scan_deinit(sql->arg_scan);
    free(sql->arg_scan);
    sql->arg_scan = NULL;
}

int tkl_sql_add_extract_arg(struct tkl_sql *sql)
{
    return sqlite3_create_function(sql->db, "extract_arg", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   sql, extract_arg, NULL, NULL);
}
