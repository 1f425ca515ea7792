#include "os/disk.h"

#include <stdlib.h>

#include "os/native.h"
#include "os/path.h"

#define COPY_BYTES ((size_t)1 << 20)

int64_t tkl_disk_free_bytes(const char *path)
{
    char *folder = strdup(path);
    if (!folder)
        return -1;
    folder[tkl_path_name(path) - path] = '\0';
    int64_t bytes = tkl_native_free_bytes(*folder ? folder : ".");
    free(folder);
    return bytes;
}

static bool copy(const struct tkl_file *from, struct tkl_file *to, struct tkl_error *err)
{
    char *chunk = malloc(COPY_BYTES);
    bool ok = chunk || tkl_fail_memory(err);
    size_t got = 1;
    for (int64_t offset = 0; ok && got; offset += (int64_t)got)
        ok = tkl_file_read_at(from, offset, chunk, COPY_BYTES, &got, err) &&
             tkl_file_write_at(to, offset, chunk, got, err);
    free(chunk);
    return ok;
}

bool tkl_file_copy(const struct tkl_file *from, const char *to, bool replace, struct tkl_error *err)
{
    struct tkl_file target;
    bool copied = tkl_file_create_unpublished(&target, to, replace, err) &&
                  copy(from, &target, err) && tkl_file_publish(&target, err);
    tkl_file_close(&target);
    return copied;
}

bool tkl_file_move(const char *from, const char *to, bool replace, struct tkl_error *err)
{
    if (tkl_file_same(from, to))
        return true;
    if (!tkl_file_may_create(to, replace, err))
        return false;
    if (tkl_native_rename(from, to))
        return true;
    if (tkl_file_is_folder(from))
        return tkl_fail_native(err, to, "cannot move the recording there");
    struct tkl_file source = {0};
    bool moved = tkl_file_open(&source, from, err) && tkl_file_copy(&source, to, replace, err);
    tkl_file_close(&source);
    if (moved)
        tkl_file_remove(from);
    return moved;
}
