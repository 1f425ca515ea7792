// Tells JSON by the head of an input.
#pragma once

#include "base/str.h"

// True if there is JSON at the start, or a trace after a few lines of banner. `start` is then past
// those and past a byte order mark.
bool tkl_json_find_start(struct tkl_str head, size_t *start);
