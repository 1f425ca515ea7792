// Runs SQL in tests.
#include "queries.h"

#include <inttypes.h>

struct tkl_builder *start_trace(size_t memory_bytes)
{
    struct tkl_error err;
    struct tkl_builder *builder;
    assert_ok(builder = tkl_builder_create(&(struct tkl_builder_options){memory_bytes}, &err));
    return builder;
}

struct tkl_sql *open_session(struct tkl_trace *trace, const struct tkl_filter *filter)
{
    struct tkl_error err;
    struct tkl_sql *sql;
    assert_ok(sql = tkl_sql_create(trace, filter, &err));
    return sql;
}

static void put_row(struct tkl_buffer *out, const struct tkl_statement *statement)
{
    for (size_t i = 0, count = tkl_statement_column_count(statement); i < count; i++) {
        struct tkl_sql_value value = tkl_statement_value(statement, i);
        if (value.type == TKL_SQL_NULL)
            tkl_buffer_put_u8(out, '-');
        else if (value.type == TKL_SQL_INTEGER)
            tkl_buffer_printf(out, "%" PRId64, value.integer);
        else if (value.type == TKL_SQL_REAL)
            tkl_buffer_printf(out, "%.2f", value.real);
        else
            tkl_buffer_put_str(out, value.bytes);
        tkl_buffer_put_u8(out, i + 1 < count ? '|' : '\n');
    }
}

char *answer(struct tkl_sql *sql, const char *query)
{
    struct tkl_buffer out = {0};
    struct tkl_error err;
    bool ok = true;
    for (size_t offset = 0; ok && query[offset];) {
        struct tkl_statement *statement;
        ok = tkl_sql_prepare(sql, query, &offset, &statement, &err);
        bool has_row;
        while (statement && (ok = tkl_statement_step(statement, &has_row, &err)) && has_row)
            put_row(&out, statement);
        tkl_statement_destroy(statement);
    }
    if (!ok)
        tkl_buffer_printf(&out, "error: %s", err.message);
    else if (out.size > 0)
        out.size--;
    tkl_buffer_put_u8(&out, 0);
    require(!out.failed);
    return (char *)out.data;
}

void check_answer(struct tkl_sql *sql, const char *query, const char *expected, const char *file,
                  int line)
{
    char *actual = answer(sql, query);
    test_compare_text(tkl_str_of(actual), expected, file, line);
    free(actual);
}
