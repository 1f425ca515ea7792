// ftrace's text: the kernel's, trace-cmd's, atrace's, and that in systrace pages.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_ftrace_reader;
// The text as JSON strings, put on the clock of the program that its clock markers speak of.
extern const struct tkl_reader tkl_ftrace_string_reader;

// The import of tkl_ftrace_reader. `piece_bytes` changes nothing but the speed.
bool tkl_ftrace_import(struct tkl_input *input, size_t piece_bytes, struct tkl_builder *builder,
                       struct tkl_error *err);
