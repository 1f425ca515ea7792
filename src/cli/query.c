#include "cli/query.h"

#include "base/arena.h"
#include "cli/table.h"

bool tkl_query_names_duration(const char *column)
{
    const char *last_word = strrchr(column, '_');
    return strcmp(last_word ? last_word + 1 : column, "dur") == 0;
}

struct tkl_value tkl_query_value(struct tkl_sql_value value, bool is_duration)
{
    switch (value.type) {
    case TKL_SQL_NULL:
        return TKL_NULL;
    case TKL_SQL_INTEGER:
        return is_duration && value.integer >= 0 ? TKL_DURATION(value.integer)
                                                 : TKL_INT(value.integer);
    case TKL_SQL_REAL:
        return TKL_REAL(value.real);
    default:
        return (struct tkl_value){TKL_VALUE_TEXT, .text = value.bytes};
    }
}

static bool print_result(struct tkl_statement *statement, enum tkl_format format,
                         struct tkl_arena *arena, struct tkl_error *err)
{
    // A statement that fails at once prints nothing, not even its header.
    bool has_row;
    if (!tkl_statement_step(statement, &has_row, err))
        return false;
    size_t count = tkl_statement_column_count(statement);
    if (count == 0)
        return true;
    const char **headers = tkl_arena_new(arena, const char *, count);
    bool *is_duration = tkl_arena_new(arena, bool, count);
    struct tkl_value *values = tkl_arena_new(arena, struct tkl_value, count);
    if (!headers || !is_duration || !values)
        return tkl_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        headers[i] = tkl_statement_column_name(statement, i);
        is_duration[i] = tkl_query_names_duration(headers[i]);
    }

    struct tkl_table table;
    tkl_table_begin(&table, format, headers, count);
    bool ok = true;
    while (ok && has_row) {
        for (size_t i = 0; i < count; i++)
            values[i] = tkl_query_value(tkl_statement_value(statement, i), is_duration[i]);
        if (!tkl_table_row(&table, values))
            break;
        ok = tkl_statement_step(statement, &has_row, err);
    }
    tkl_table_end(&table);
    return ok;
}

bool tkl_query_print(struct tkl_sql *sql, const char *text, size_t offset, enum tkl_format format,
                     struct tkl_error *err)
{
    bool ok = true;
    while (ok && text[offset]) {
        struct tkl_statement *statement;
        struct tkl_arena arena = {0};
        ok = tkl_sql_prepare(sql, text, &offset, &statement, err) &&
             (!statement || print_result(statement, format, &arena, err));
        tkl_statement_destroy(statement);
        tkl_arena_deinit(&arena);
    }
    return ok;
}
