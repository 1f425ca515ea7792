// time_query TRACE QUERY prints the nanoseconds that a first query takes once the trace is open.
#include <inttypes.h>
#include <stdio.h>

#include "os/clock.h"
#include "readers/open.h"
#include "sql/sql.h"

int main(int argc, char **argv)
{
    struct tkl_error err = {.message = "usage: time_query TRACE QUERY"};
    struct tkl_trace *trace = argc == 3 ? tkl_trace_open(argv[1], NULL, &err) : NULL;
    struct tkl_sql *sql = trace ? tkl_sql_create(trace, NULL, &err) : NULL;

    int64_t start_ns = tkl_monotonic_ns();
    struct tkl_statement *statement = NULL;
    bool ok = sql && tkl_sql_prepare(sql, argv[2], &(size_t){0}, &statement, &err) && statement;
    for (bool has_row = true; ok && has_row;) {
        ok = tkl_statement_step(statement, &has_row, &err);
        for (size_t i = 0; has_row && i < tkl_statement_column_count(statement); i++)
            tkl_statement_value(statement, i);
    }
    tkl_statement_destroy(statement);
    if (ok)
        printf("%" PRId64 "\n", tkl_monotonic_ns() - start_ns);
    else
        fprintf(stderr, "%s\n", err.message);

    tkl_sql_destroy(sql);
    tkl_trace_destroy(trace);
    return !ok;
}
