// The kernel's trace_marker. Each write is one event, with the time and the writing thread.
#pragma once

#include "probe/linux/marker_line.h"

// As a back end's `open` and `close`.
const char *tkl_marker_file_open(void);
void tkl_marker_file_close(void);

// Keeps errno, and is no cancellation point.
void tkl_marker_file_write(const struct tkl_line *line);
