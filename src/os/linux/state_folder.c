#include "os/state_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *tkl_state_path(const char *name)
{
    const char *root = getenv("TICKLINE_STATE"), *rest = "";
    root = root ? root : getenv("XDG_STATE_HOME");
    if (!root || root[0] != '/') {
        root = getenv("HOME");
        rest = "/.local/state";
    }
    char *path;
    if (!root || !root[0] || asprintf(&path, "%s%s/tickline/%s", root, rest, name) < 0)
        return NULL;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700); // a failure shows when the file is used
        *slash = '/';
    }
    return path;
}
