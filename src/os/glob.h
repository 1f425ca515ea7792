// Patterns as in a shell.
#pragma once

#include <stdbool.h>

// `*`, `?` and `[...]` have their usual meaning; `/` and `\` are ordinary characters.
bool tkl_glob_matches(const char *pattern, const char *text);
