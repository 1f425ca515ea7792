// Finds the text in a systrace page, or in a quoted string. A page's lines keep their numbers.
#pragma once

#include "readers/embedded.h"

// Whether the input starts as such a page.
bool tkl_ftrace_is_page(struct tkl_str head);

// From now on the input gives the text alone. Blocks of JSON go to `json`, which must last for as
// long as the input is read.
bool tkl_ftrace_unwrap_page(struct tkl_input *input, struct tkl_embedded *json,
                            struct tkl_error *err);
// The same for an input that is JSON strings, one after another.
bool tkl_ftrace_unwrap_strings(struct tkl_input *input, struct tkl_error *err);
