// Prepares any text as SQL, which takes it through the code that restates statements.
#include <stdlib.h>

#include "model/builder.h"
#include "sql/sql.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct tkl_sql *sql;
    struct tkl_error err;
    if (!sql) {
        struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, &err);
        if (!builder || !tkl_builder_finish(builder, &err) ||
            !(sql = tkl_sql_create(tkl_builder_take(builder), NULL, &err)))
            abort();
        tkl_builder_destroy(builder);
    }
    char *text = strndup(size ? (const char *)data : "", size);
    struct tkl_statement *statement;
    for (size_t offset = 0;
         text && tkl_sql_prepare(sql, text, &offset, &statement, &err) && statement;)
        tkl_statement_destroy(statement);
    free(text);
    return 0;
}
