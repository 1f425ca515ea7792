// tickline sql --each
#pragma once

#include "cli/command.h"

extern const struct tkl_option tkl_each_options[]; // --each, --list

// Returns the exit status.
int tkl_sql_each(const struct tkl_arguments *args);
