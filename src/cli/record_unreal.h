// tickline record --unreal
#pragma once

#include "cli/command.h"

extern const struct tkl_option tkl_unreal_option_list[];

// Returns the exit status.
int tkl_unreal_run(const struct tkl_arguments *args);
