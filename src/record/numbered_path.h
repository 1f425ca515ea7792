// The names of a recording's files: run.tkl, run-2.tkl, run-3.tkl.
#pragma once

#include "base/buffer.h"

// Replaces the text of `path` with name `number`, counting from 1, and returns it. NULL when memory
// runs out.
const char *tkl_numbered_path(struct tkl_buffer *path, const char *first, unsigned number);
