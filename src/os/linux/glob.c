#include "os/glob.h"

#include <fnmatch.h>

bool tkl_glob_matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_NOESCAPE) == 0;
}
