// The instances of recorders that were killed.
#pragma once

#include "record/options.h"

// Saves what each holds in a file of its own, and only then removes it and restores its settings.
void tkl_tracefs_clear_leftovers(int root, const struct tkl_record_options *options);
