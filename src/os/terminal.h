// What the standard streams are connected to.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Keeps any file opened later from taking the place of a closed standard stream, and so being
// printed into. The stream still fails when used, and is still closed for programs started later.
void tkl_reserve_standard_streams(void);

bool tkl_is_terminal(FILE *stream);
// 0 if it is not a terminal.
unsigned tkl_terminal_columns(FILE *stream);
// A terminal, and neither NO_COLOR nor TERM=dumb says otherwise.
bool tkl_terminal_has_colour(FILE *stream);
// How many columns a character takes up; -1 if it is not printable.
int tkl_terminal_width(uint32_t code_point);

// From now on, a write past the limit on file size is an error rather than the end of the process.
// Programs started later inherit this.
void tkl_survive_file_limit(void);
