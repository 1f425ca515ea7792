// As fnmatch, which Windows lacks, does it in the C locale: byte by byte.
#include "os/glob.h"

#include <stdio.h>
#include <string.h>
#include <wctype.h>

// Whether `byte` is in the set that follows a `[`. Moves past it, or to NULL if it has no end.
static bool take_set(const char **pattern, unsigned char byte)
{
    const char *at = *pattern;
    bool is_negated = *at == '!' || *at == '^', found = false;
    for (const char *first = at += is_negated; *at && (*at != ']' || at == first);) {
        char class_name[8];
        int size = 0;
        if (sscanf(at, "[:%7[a-z]:]%n", class_name, &size) == 1 && size) {
            found |= byte < 0x80 && iswctype(byte, wctype(class_name));
        } else {
            size = at[1] == '-' && at[2] && at[2] != ']' ? 3 : 1;
            found |= byte >= (unsigned char)at[0] && byte <= (unsigned char)at[size - 1];
        }
        at += size;
    }
    *pattern = *at ? at + 1 : NULL;
    return found != is_negated;
}

// The rest of the pattern, or NULL if its first item is not for this byte.
static const char *match_byte(const char *pattern, char byte)
{
    const char *rest = pattern + 1;
    if (*pattern == '[') {
        bool found = take_set(&rest, (unsigned char)byte);
        if (rest)
            return found ? rest : NULL;
    }
    return *pattern == '?' || *pattern == byte ? pattern + 1 : NULL;
}

bool tkl_glob_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *retry = NULL; // only the last star need ever take more
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (!(pattern = match_byte(pattern, *text++))) {
            if (!after_star)
                return false;
            pattern = after_star;
            text = ++retry;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
