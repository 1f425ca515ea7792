// Windows takes and gives text as UTF-16. The caller frees what these return. On NULL, GetLastError
// has the cause.
#pragma once

#include <windows.h>

wchar_t *tkl_wide_from_utf8(const char *text);
char *tkl_wide_to_utf8(const wchar_t *text);

// In the absolute form that starts with \\?\, which may be longer than MAX_PATH.
wchar_t *tkl_wide_path(const char *path);

// Frees, and keeps the last error.
void tkl_wide_free(wchar_t *text);
