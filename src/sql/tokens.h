// As much of SQL's spelling as it takes to restate a part of a statement.
#pragma once

#include "base/str.h"

// Passes over space, comments and empty statements; but not a `--` comment that runs on past a CR,
// and so hides what looks like the next line.
size_t tkl_sql_skip_blanks(const char *text, size_t offset);
// The first such comment that starts before `end`, or NULL.
const char *tkl_sql_find_hidden_line(const char *text, const char *end);

// A word, something in quotes, or a single sign; empty at the end.
struct tkl_str tkl_token_take(const char **text);

// A keyword, a bare name or a number.
bool tkl_token_is_word(struct tkl_str token);
// These ignore case. `words` ends with NULL.
bool tkl_token_is(struct tkl_str token, const char *word);
bool tkl_token_is_among(struct tkl_str token, const char *const *words);
bool tkl_token_equals(struct tkl_str a, struct tkl_str b);

// Takes `name` or `table.name`, and returns the name. `*table` is empty if there is none.
struct tkl_str tkl_token_take_column(const char **text, struct tkl_str *table);
