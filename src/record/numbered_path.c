#include "record/numbered_path.h"

#include "os/path.h"

const char *tkl_numbered_path(struct tkl_buffer *path, const char *first, unsigned number)
{
    const char *name = tkl_path_name(first), *dot = strrchr(name, '.');
    const char *ending = dot && dot > name ? dot : name + strlen(name);
    path->size = 0;
    tkl_buffer_put(path, first, (size_t)(ending - first));
    if (number > 1)
        tkl_buffer_printf(path, "-%u", number);
    tkl_buffer_put(path, ending, strlen(ending) + 1);
    return path->failed ? NULL : (const char *)path->data;
}
