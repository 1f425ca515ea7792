// Unreal traces, for the rest of tickline.
#pragma once

#include <tickline/utrace.h>

#include "readers/reader.h"

extern const struct tkl_reader tkl_utrace_reader;

bool tkl_utrace_has_magic(struct tkl_str head);

// Feeds all of an input, or as much as the analyzers want, and finishes.
bool tkl_utrace_read_input(struct tkl_utrace *reader, struct tkl_input *input,
                           struct tkl_error *err);
