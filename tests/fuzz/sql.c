// Runs any text as SQL, on a small trace that has a row in every table.
#include "model/trace.h"
#include "sql/session.h"
#include "support/exercise.h"

#define MOST_STEPS 20000
#define MOST_VALUE_BYTES 10000

static int give_up(void *unused)
{
    (void)unused;
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_error err;
    struct tkl_trace *trace =
        tkl_trace_open(TKL_SOURCE_DIR "/tests/fixtures/tkl/version-1.tkl", NULL, &err);
    struct tkl_sql *sql = trace ? tkl_sql_create(trace, NULL, &err) : NULL;
    char *text = strndup(size ? (const char *)data : "", size);
    fuzz_require(sql && text);
    sqlite3_progress_handler(sql->db, MOST_STEPS, give_up, NULL);
    sqlite3_limit(sql->db, SQLITE_LIMIT_LENGTH, MOST_VALUE_BYTES);
    struct tkl_statement *statement;
    for (size_t offset = 0; tkl_sql_prepare(sql, text, &offset, &statement, &err) && statement;) {
        for (bool has_row; tkl_statement_step(statement, &has_row, &err) && has_row;)
            for (size_t i = 0; i < tkl_statement_column_count(statement); i++)
                tkl_statement_value(statement, i);
        tkl_statement_destroy(statement);
    }
    free(text);
    tkl_sql_destroy(sql);
    tkl_trace_destroy(trace);
    return 0;
}
