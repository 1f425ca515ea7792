// The tables as SQLite's virtual tables, and the views over them.
#include "sql/plan.h"
#include "sql/scan.h"

static const char views[] =
    "create view thread_track as select id, name, type, parent_id, utid from track"
    " where is_counter = 0 and utid is not null;"
    "create view process_track as select id, name, type, parent_id, upid from track"
    " where is_counter = 0 and utid is null and upid is not null;"
    "create view counter_track as select id, name, type, parent_id, unit from track"
    " where is_counter > 0;"
    "create view thread_counter_track as select id, name, type, parent_id, unit, utid from track"
    " where is_counter > 0 and utid is not null;"
    "create view process_counter_track as select id, name, type, parent_id, unit, upid from track"
    " where is_counter > 0 and utid is null and upid is not null;"
    "create view cpu_counter_track as select id, name, type, parent_id, unit, cpu from track"
    " where is_counter > 0 and utid is null and upid is null and cpu is not null;"
    "create view sched_slice as select * from sched;";

struct vtab {
    sqlite3_vtab base;
    struct tkl_sql *sql;
    struct tkl_sql_table *table;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct tkl_sql_table *table;
    struct tkl_scan scan;
};

static int declare(sqlite3 *db, const struct tkl_sql_table *table)
{
    static const char *const types[] = {
        [TKL_CELL_INT] = "INTEGER",     [TKL_CELL_OPTIONAL] = "INTEGER",
        [TKL_CELL_NAME] = "TEXT",       [TKL_CELL_REAL] = "REAL",
        [TKL_CELL_BOXED_TEXT] = "TEXT", [TKL_CELL_BOXED_INT] = "INTEGER",
    };
    sqlite3_str *text = sqlite3_str_new(db);
    // As in Perfetto, trace_bounds has no id, so that it can be joined to anything.
    sqlite3_str_appendf(text, "create table x(%s",
                        table->kind == TKL_KIND_BOUNDS ? "_id INTEGER HIDDEN" : "id INTEGER");
    // `_end` has no affinity, so that it compares as the expression that it stands for.
    for (int i = 1; i < table->column_count && table->columns[i].name; i++)
        sqlite3_str_appendf(text, ", \"%w\" %s%s", table->columns[i].name,
                            i == table->sum ? "BLOB" : types[table->columns[i].type],
                            table->columns[i].name[0] == '_' ? " HIDDEN" : "");
    sqlite3_str_appendall(text, ")");
    char *statement = sqlite3_str_finish(text);
    int status = statement ? sqlite3_declare_vtab(db, statement) : SQLITE_NOMEM;
    sqlite3_free(statement);
    return status;
}

static int on_connect(sqlite3 *db, void *session, int argc, const char *const *argv,
                      sqlite3_vtab **out, char **message)
{
    (void)argc;
    struct tkl_sql *sql = session;
    for (struct tkl_sql_table *table = sql->tables; table < sql->tables + TKL_KIND_COUNT; table++) {
        if (!table->name || strcmp(table->name, argv[2]) != 0)
            continue;
        int status = declare(db, table);
        struct vtab *vtab = status == SQLITE_OK ? malloc(sizeof *vtab) : NULL;
        if (!vtab)
            return status == SQLITE_OK ? SQLITE_NOMEM : status;
        *vtab = (struct vtab){.sql = sql, .table = table};
        *out = &vtab->base;
        return SQLITE_OK;
    }
    *message = sqlite3_mprintf("a trace has no table named %s", argv[2]);
    return SQLITE_ERROR;
}

static int on_disconnect(sqlite3_vtab *vtab)
{
    free(vtab);
    return SQLITE_OK;
}

static int on_best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    struct vtab *vtab = (struct vtab *)base;
    return tkl_sql_table_open(vtab->table) ? tkl_plan_choose(vtab->table, info) : SQLITE_NOMEM;
}

static int on_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    struct vtab *vtab = (struct vtab *)base;
    struct cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (struct cursor){.table = vtab->table, .scan.sql = vtab->sql};
    *out = &cursor->base;
    return SQLITE_OK;
}

static int on_close(sqlite3_vtab_cursor *base)
{
    tkl_scan_deinit(&((struct cursor *)base)->scan);
    free(base);
    return SQLITE_OK;
}

// A scan fails when its source does, which the session reports, or else for want of memory.
static int failure(const struct tkl_error *err)
{
    return err->kind == TKL_ERROR_NO_MEMORY ? SQLITE_NOMEM : SQLITE_INTERRUPT;
}

static int on_filter(sqlite3_vtab_cursor *base, int columns, const char *plan, int argc,
                     sqlite3_value **argv)
{
    (void)argc;
    struct cursor *cursor = (struct cursor *)base;
    struct tkl_scan *scan = &cursor->scan;
    scan->delivery = (struct tkl_delivery){.columns = (uint32_t)columns};
    struct tkl_error err;
    tkl_search_reset(&scan->search, cursor->table);
    if (!tkl_plan_apply(scan->sql, plan, argv, &scan->search, &scan->delivery))
        return SQLITE_NOMEM;
    return tkl_scan_begin(scan, &err) ? SQLITE_OK : failure(&err);
}

TKL_COLD static int next_batch(struct tkl_scan *scan)
{
    struct tkl_error err;
    return tkl_scan_next_batch(scan, &err) ? SQLITE_OK : failure(&err);
}

static int on_next(sqlite3_vtab_cursor *base)
{
    struct tkl_scan *scan = &((struct cursor *)base)->scan;
    return ++scan->batch.rows < scan->batch.rows_end ? SQLITE_OK : next_batch(scan);
}

static int on_eof(sqlite3_vtab_cursor *base)
{
    const struct tkl_batch *batch = &((struct cursor *)base)->scan.batch;
    return batch->rows == batch->rows_end;
}

static int on_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct tkl_scan *scan = &((struct cursor *)base)->scan;
    tkl_sql_result(context, scan->search.table, scan->page, column,
                   scan->batch.cells[column][*scan->batch.rows]);
    return SQLITE_OK;
}

static int on_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    struct tkl_error err;
    int64_t id;
    if (!tkl_scan_id(&((struct cursor *)base)->scan, &id, &err))
        return failure(&err);
    *rowid = id;
    return SQLITE_OK;
}

static const sqlite3_module module = {
    .xCreate = on_connect,
    .xConnect = on_connect,
    .xBestIndex = on_best_index,
    .xDisconnect = on_disconnect,
    .xDestroy = on_disconnect,
    .xOpen = on_open,
    .xClose = on_close,
    .xFilter = on_filter,
    .xNext = on_next,
    .xEof = on_eof,
    .xColumn = on_column,
    .xRowid = on_rowid,
};

int tkl_sql_add_tables(struct tkl_sql *sql)
{
    sqlite3_str *text = sqlite3_str_new(sql->db);
    for (enum tkl_kind kind = TKL_KIND_ZONES; kind < TKL_KIND_COUNT; kind++)
        if (tkl_sql_table_init(&sql->tables[kind], &sql->source, kind))
            sqlite3_str_appendf(text, "create virtual table %s using trace;",
                                sql->tables[kind].name);
    sqlite3_str_appendall(text, views);
    char *script = sqlite3_str_finish(text);
    int status = script ? sqlite3_create_module(sql->db, "trace", &module, sql) : SQLITE_NOMEM;
    if (status == SQLITE_OK)
        status = sqlite3_exec(sql->db, script, NULL, NULL, NULL);
    sqlite3_free(script);
    return status;
}
