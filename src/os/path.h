// Paths as this system writes them.
#pragma once

#include <stdbool.h>
#include <string.h>

#ifdef _WIN32
#define TKL_PATH_SEPARATORS "/\\:" // the last as in C:name
#define TKL_PATH_QUOTE "\""        // for the shell; no path can hold one
#else
#define TKL_PATH_SEPARATORS "/"
#define TKL_PATH_QUOTE "'"
#endif

static inline bool tkl_path_is_separator(char character)
{
    return character && strchr(TKL_PATH_SEPARATORS, character);
}

// What follows the last separator.
static inline const char *tkl_path_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !tkl_path_is_separator(name[-1]))
        name--;
    return name;
}
