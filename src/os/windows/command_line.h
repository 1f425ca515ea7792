// A Windows program gets its arguments as one line, which it splits itself. `arguments` ends with
// NULL, and `program` stands in for its first. The caller frees the line; on NULL, GetLastError has
// the cause.
#pragma once

#include <stdbool.h>
#include <windows.h>

// By the C runtime's rules.
wchar_t *tkl_command_line(const char *program, const char *const *arguments);

// For cmd.exe to run a batch file. No quoting keeps it from acting on some characters, so each
// word must pass tkl_batch_can_take.
wchar_t *tkl_batch_command_line(const char *program, const char *const *arguments);
bool tkl_batch_can_take(const char *word);
