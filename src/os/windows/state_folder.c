#include "os/state_folder.h"

#include <stdlib.h>
#include <wchar.h>

#include "base/buffer.h"
#include "os/environment.h"
#include "os/windows/wide.h"

// A failure shows when the file is used.
static void create_with_parents(wchar_t *folder)
{
    if (CreateDirectoryW(folder, NULL) || GetLastError() != ERROR_PATH_NOT_FOUND)
        return;
    for (wchar_t *slash = folder; (slash = wcschr(slash + 1, '\\'));) {
        *slash = 0;
        CreateDirectoryW(folder, NULL);
        *slash = '\\';
    }
    CreateDirectoryW(folder, NULL);
}

char *tkl_state_path(const char *name)
{
    char *root = tkl_environment_get("TICKLINE_STATE");
    root = root ? root : tkl_environment_get("LOCALAPPDATA");
    struct tkl_buffer path = {0};
    if (root)
        tkl_buffer_printf(&path, "%s\\tickline%c", root, 0);
    free(root);
    wchar_t *folder = path.size && !path.failed ? tkl_wide_path((char *)path.data) : NULL;
    if (folder) {
        create_with_parents(folder);
        path.size--;
        tkl_buffer_printf(&path, "\\%s%c", name, 0);
    }
    if (!folder || path.failed)
        tkl_buffer_deinit(&path);
    free(folder);
    return (char *)path.data;
}
