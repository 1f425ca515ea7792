// Runs SQL and prints its results.
#pragma once

#include "cli/value.h"
#include "sql/sql.h"

// Runs the statements in `text` from `offset` on, as far as the first that fails.
bool tkl_query_print(struct tkl_sql *sql, const char *text, size_t offset, enum tkl_format format,
                     struct tkl_error *err);

// Whether people are shown this column with a unit.
bool tkl_query_names_duration(const char *column);
struct tkl_value tkl_query_value(struct tkl_sql_value value, bool is_duration);
