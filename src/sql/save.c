#include "sql/save.h"

#include "sql/file_system.h"
#include "sql/session.h"

// Makes the statements that do the copying. The views follow the tables that they use.
static const char planner[] =
    "select format('create table saved.%s (%s); insert into saved.%s select * from main.%s;', "
    "name, "
    "    (select group_concat('\"' || c.name || '\" ' || c.type || "
    "         iif(c.name = 'id' and t.name != 'args', ' primary key', ''), ', ') "
    "     from pragma_table_info(t.name) c), name, name) "
    "from sqlite_master t where type = 'table' "
    "union all select 'create view saved.' || substr(sql, length('create view ') + 1) || ';' "
    "from sqlite_master where type = 'view' "
    "union all select 'create index saved.args_by_set on args (arg_set_id);'";

static int add_statement(void *script, int count, char **values, char **names)
{
    (void)count, (void)names;
    sqlite3_str_appendall(script, values[0] ? values[0] : "");
    return 0;
}

static int copy_tables(sqlite3 *db, const char *file_system)
{
    sqlite3_str *text = sqlite3_str_new(db);
    // The file has no name until it is whole, so it needs no journal.
    sqlite3_str_appendf(text,
                        "attach 'file:saved?vfs=%s' as saved; pragma saved.journal_mode = off; "
                        "pragma saved.synchronous = off; pragma saved.page_size = 16384; begin;",
                        file_system);
    int status = sqlite3_exec(db, planner, add_statement, text, NULL);
    sqlite3_str_appendall(text, "commit;");
    char *script = sqlite3_str_finish(text);
    if (status == SQLITE_OK)
        status = script ? sqlite3_exec(db, script, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(script);
    return status;
}

bool tkl_sql_save(struct tkl_trace *trace, struct tkl_file *file, struct tkl_error *err)
{
    struct tkl_sql *sql = tkl_sql_create(trace, NULL, err);
    if (!sql)
        return false;
    struct tkl_file_system system;
    tkl_file_system_init(&system, file);
    // The statements are our own.
    sqlite3_set_authorizer(sql->db, NULL, NULL);
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    int status = copy_tables(sql->db, system.name);
    bool ok = status == SQLITE_OK;
    if (system.failed)
        *err = system.error;
    else if (status == SQLITE_NOMEM)
        tkl_fail_memory(err);
    else if (!ok && tkl_source_check(&sql->source, err))
        tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot write the database: %s",
                      sqlite3_errmsg(sql->db));
    tkl_sql_destroy(sql);
    tkl_file_system_deinit(&system);
    return ok && !system.failed;
}
