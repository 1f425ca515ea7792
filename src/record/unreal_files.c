#include "record/unreal_files.h"

#include "os/path.h"
#include "record/dated_name.h"

// The name of file `number`, counting from 1. NULL when memory runs out.
static const char *name_of(const struct tkl_unreal_files *files, unsigned number,
                           struct tkl_buffer *name)
{
    struct tkl_str first = tkl_buffer_str(&files->first);
    name->size = 0;
    tkl_buffer_put(name, first.data, files->stem_size);
    if (number > 1)
        tkl_buffer_printf(name, "-%u", number);
    tkl_buffer_put_str(name, tkl_str_skip(first, files->stem_size));
    tkl_buffer_put_u8(name, 0);
    return name->failed ? NULL : tkl_buffer_str(name).data;
}

static void name_by_date(struct tkl_unreal_files *files, const char *folder)
{
    bool needs_slash = *tkl_path_name(folder);
    tkl_buffer_printf(&files->first, "%s%s%s", folder, needs_slash ? "/" : "",
                      tkl_dated_name(1, "").text);
    files->stem_size = files->first.size;
    tkl_buffer_put_str(&files->first, TKL_STR(".utrace"));
}

bool tkl_unreal_files_init(struct tkl_unreal_files *files, const char *path, bool replace,
                           struct tkl_error *err)
{
    *files = (struct tkl_unreal_files){0};
    path = path ? path : "";
    const char *base = tkl_path_name(path);
    bool is_folder = !*base || tkl_file_is_folder(path);
    if (is_folder) {
        name_by_date(files, path);
    } else {
        const char *dot = strrchr(base + 1, '.');
        tkl_buffer_put_str(&files->first, tkl_str_of(path));
        files->stem_size = dot ? (size_t)(dot - path) : strlen(path);
        files->replace = replace;
    }
    struct tkl_buffer text = {0};
    struct tkl_file trial = {0};
    const char *name = files->first.failed ? NULL : name_of(files, 1, &text);
    bool ok = name ? tkl_file_create_unpublished(&trial, name, replace || is_folder, err)
                   : tkl_fail_memory(err);
    tkl_file_close(&trial);
    tkl_buffer_deinit(&text);
    return ok;
}

void tkl_unreal_files_deinit(struct tkl_unreal_files *files)
{
    tkl_buffer_deinit(&files->first);
}

bool tkl_unreal_files_create(struct tkl_unreal_files *files, struct tkl_file *file,
                             struct tkl_error *err)
{
    struct tkl_buffer text = {0};
    const char *name;
    bool ok;
    tkl_mutex_lock(&files->mutex);
    do {
        name = name_of(files, ++files->used, &text);
        ok = name ? tkl_file_create(file, name, files->replace, err) : tkl_fail_memory(err);
    } while (!ok && name && tkl_file_same(name, name));
    tkl_mutex_unlock(&files->mutex);
    tkl_buffer_deinit(&text);
    return ok;
}
