#include "os/state_folder.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "os/environment.h"
#include "os/windows/wide.h"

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
        CreateDirectoryW(folder, NULL); // a failure shows when the file is used
        path.size--;
        tkl_buffer_printf(&path, "\\%s%c", name, 0);
    }
    if (!folder || path.failed)
        tkl_buffer_deinit(&path);
    free(folder);
    return (char *)path.data;
}
