// Sees through what a trace is wrapped in: gzip, zstd, zip, UTF-16, or several of them.
#pragma once

#include "readers/input.h"

// Tells the traces in an archive from its other members.
typedef bool tkl_recognize_fn(struct tkl_str head);

// Call it before any read. Afterwards the input gives the trace itself.
bool tkl_input_unwrap(struct tkl_input *input, tkl_recognize_fn *is_trace, struct tkl_error *err);
