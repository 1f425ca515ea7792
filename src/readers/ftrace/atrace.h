// The output of `atrace -z`: perhaps a banner, the line `TRACE:`, and a zlib stream.
#pragma once

#include "readers/input.h"

// From now on the input gives the text, if it is such output; else it is left as it is.
bool tkl_ftrace_unwrap_atrace(struct tkl_input *input, struct tkl_error *err);
