// What the standard streams are connected to.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"

bool tkl_is_terminal(FILE *stream);
// Whether a failed write means only that the reader has left, as `head` does. Linux has SIGPIPE.
bool tkl_stream_was_abandoned(FILE *stream);
// 0 if it is not a terminal.
unsigned tkl_terminal_columns(FILE *stream);
// A terminal, and neither NO_COLOR nor TERM=dumb says otherwise.
bool tkl_terminal_has_colour(FILE *stream);
// How many columns a character takes up; -1 if it is not printable.
int tkl_terminal_width(uint32_t code_point);

#ifdef _WIN32
// Appends a line typed at the console, which does the editing. False at Ctrl-C, which appends
// nothing. Nor does the end of the input.
bool tkl_console_read_line(struct tkl_buffer *line);
#endif

// From now on, a write past the limit on file size is an error rather than the end of the process.
// Programs started later inherit this.
void tkl_survive_file_limit(void);
