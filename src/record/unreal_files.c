#include "record/unreal_files.h"

#include "os/path.h"
#include "record/dated_name.h"
#include "record/numbered_path.h"

static const char *name_of(const struct tkl_unreal_files *files, unsigned number,
                           struct tkl_buffer *name)
{
    return tkl_numbered_path(name, (const char *)files->first.data, number);
}

bool tkl_unreal_files_init(struct tkl_unreal_files *files, const char *path, bool replace,
                           struct tkl_error *err)
{
    *files = (struct tkl_unreal_files){0};
    path = path ? path : "";
    const char *base = tkl_path_name(path);
    bool is_folder = !*base || tkl_file_is_folder(path);
    files->replace = replace && !is_folder;
    tkl_buffer_put_str(&files->first, tkl_str_of(path));
    if (is_folder)
        tkl_buffer_printf(&files->first, "%s%s", *base ? "/" : "",
                          tkl_dated_name(1, ".utrace").text);
    tkl_buffer_put_u8(&files->first, 0);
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
