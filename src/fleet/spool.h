// Rows that wait for their turn: the latest in memory, the rest in a scratch file.
#pragma once

#include "base/buffer.h"
#include "os/file.h"
#include "sql/sql.h"

// A zeroed spool is empty.
struct tkl_spool {
    struct tkl_buffer latest;
    struct tkl_file file; // pieces of whole rows, each after its size
    int64_t file_bytes;
};

void tkl_spool_deinit(struct tkl_spool *spool);

// Adds the row that the statement is on.
bool tkl_spool_add(struct tkl_spool *spool, const struct tkl_statement *statement,
                   struct tkl_error *err);

typedef bool tkl_row_visitor(void *context, const struct tkl_sql_value *values,
                             struct tkl_error *err);
// Visits the rows in order, until a visit fails.
bool tkl_spool_replay(const struct tkl_spool *spool, size_t column_count, tkl_row_visitor *visit,
                      void *context, struct tkl_error *err);
