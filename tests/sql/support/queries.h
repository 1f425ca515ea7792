// Runs SQL in tests, and makes a large irregular trace to run it on.
#pragma once

#include "model/builder.h"
#include "sql/sql.h"
#include "support/test.h"
#include "support/traces.h"

struct tkl_builder *start_trace(size_t memory_bytes);
// Every table has rows, and the timed ones several blocks. Times run from below zero.
struct tkl_trace *random_trace(uint64_t seed, size_t memory_bytes);

struct tkl_sql *open_session(struct tkl_trace *trace, const struct tkl_filter *filter);

// Runs each statement. The result has a line for each row, with `|` between values, and ends with
// any error's message. Text is bare, NULL is `-` and a real has a decimal point. Free it.
char *answer(struct tkl_sql *sql, const char *query);

#define assert_answer(sql, query, expected) check_answer(sql, query, expected, __FILE__, __LINE__)
void check_answer(struct tkl_sql *sql, const char *query, const char *expected, const char *file,
                  int line);
