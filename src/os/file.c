#include "os/file.h"

#include <stdlib.h>
#include <string.h>

#include "os/environment.h"
#include "os/native.h"
#include "os/path.h"

// Takes over `descriptor`, or reports why it is negative.
static bool adopt(struct tkl_file *file, int descriptor, const char *path, const char *action,
                  struct tkl_error *err)
{
    *file = (struct tkl_file){0};
    if (descriptor < 0)
        return tkl_fail_native(err, path, action);
    *file = (struct tkl_file){strdup(path), descriptor, tkl_native_size(descriptor)};
    if (!file->path)
        tkl_native_close(descriptor);
    return file->path || tkl_fail_memory(err);
}

static const char *unless_standard(const char *path)
{
    return strcmp(path, "-") == 0 ? NULL : path;
}

bool tkl_file_open(struct tkl_file *file, const char *path, struct tkl_error *err)
{
    path = unless_standard(path);
    return adopt(file, tkl_native_open(path), path ? path : "standard input", "cannot open", err);
}

bool tkl_file_open_shared(struct tkl_file *file, const char *path, bool create,
                          struct tkl_error *err)
{
    return adopt(file, tkl_native_open_shared(path, create), path, "cannot open", err);
}

// Only a regular file is ever replaced: `--force -o /dev/null` must not delete the device.
bool tkl_file_may_create(const char *path, bool replace, struct tkl_error *err)
{
    if (!unless_standard(path))
        return tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                        "a trace cannot be written to standard output; name a file");
    enum tkl_native_kind kind = tkl_native_kind_of(path);
    if (kind == TKL_NATIVE_ABSENT ? *tkl_path_name(path) : kind == TKL_NATIVE_FILE && replace)
        return true;
    if (kind == TKL_NATIVE_ABSENT || kind == TKL_NATIVE_UNKNOWN)
        return tkl_fail_native(err, path, "cannot create");
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                  kind == TKL_NATIVE_FILE ? "already exists; --force replaces it"
                                          : "exists and is not a regular file");
    tkl_error_name_file(err, path);
    return false;
}

bool tkl_file_create(struct tkl_file *file, const char *path, bool replace, struct tkl_error *err)
{
    if (!tkl_file_create_unpublished(file, path, replace, err))
        return false;
    if (tkl_file_publish(file, err))
        return true;
    tkl_file_close(file);
    return false;
}

bool tkl_file_create_unpublished(struct tkl_file *file, const char *path, bool replace,
                                 struct tkl_error *err)
{
    *file = (struct tkl_file){0};
    if (!tkl_file_may_create(path, replace, err))
        return false;
    char *temporary = NULL;
    if (!adopt(file, tkl_native_create_unpublished(path, &temporary), path, "cannot create", err)) {
        free(temporary);
        return false;
    }
    file->temporary = temporary;
    file->replace = replace;
    return true;
}

bool tkl_file_publish(struct tkl_file *file, struct tkl_error *err)
{
    return tkl_file_may_create(file->path, file->replace, err) &&
           (tkl_native_publish(file) || tkl_fail_native(err, file->path, "cannot create"));
}

// Errors in writing it later say what the file was for, and how to move it.
static bool create_scratch_in(struct tkl_file *file, char *folder, struct tkl_error *err)
{
    char name[sizeof err->file];
    snprintf(name, sizeof name, "scratch file in %s (TICKLINE_SCRATCH picks the folder)", folder);
    bool ok = adopt(file, tkl_native_create_scratch(folder), name, "cannot create", err);
    free(folder);
    return ok;
}

bool tkl_file_create_scratch(struct tkl_file *file, struct tkl_error *err)
{
    char *folder = tkl_environment_get("TICKLINE_SCRATCH");
    if (folder)
        return create_scratch_in(file, folder, err);
    struct tkl_error ignored;
    for (unsigned i = 0; (folder = tkl_native_scratch_folder(i)); i++) {
        if (create_scratch_in(file, folder, &ignored))
            return true;
    }
    return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                    "found no disk for a scratch file; TICKLINE_SCRATCH picks the folder");
}

void tkl_file_close(struct tkl_file *file)
{
    if (file->path)
        tkl_native_close(file->descriptor);
    if (file->temporary)
        tkl_file_remove(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct tkl_file){0};
}

FILE *tkl_file_into_stream(struct tkl_file *file, struct tkl_error *err)
{
    FILE *stream = tkl_native_stream(file->descriptor);
    if (!stream)
        tkl_error_set_errno(err, file->path, "cannot open");
    free(file->path);
    file->path = NULL;
    tkl_file_close(file);
    return stream;
}

bool tkl_file_read(struct tkl_file *file, void *data, size_t size, size_t *got,
                   struct tkl_error *err)
{
    int64_t count = tkl_native_read(file, data, size);
    *got = count < 0 ? 0 : (size_t)count;
    return count >= 0 || tkl_fail_native(err, file->path, "cannot read");
}

bool tkl_file_read_at(const struct tkl_file *file, int64_t offset, void *data, size_t size,
                      size_t *got, struct tkl_error *err)
{
    *got = 0;
    for (int64_t count = 1; count && *got < size; *got += (size_t)count) {
        count = tkl_native_read_at(file->descriptor, offset + (int64_t)*got, (char *)data + *got,
                                   size - *got);
        if (count < 0)
            return tkl_fail_native(err, file->path, "cannot read");
    }
    return *got == size || tkl_file_check_end(file, offset + (int64_t)*got, err);
}

bool tkl_file_check_end(const struct tkl_file *file, int64_t offset, struct tkl_error *err)
{
    // A file of /sys ends before the size that it states.
    if (offset >= file->size_bytes || tkl_native_size(file->descriptor) >= file->size_bytes)
        return true;
    tkl_error_set(err, TKL_ERROR_IO, offset, "the file became shorter while it was being read");
    tkl_error_name_file(err, file->path);
    return false;
}

bool tkl_file_write_at(const struct tkl_file *file, int64_t offset, const void *data, size_t size,
                       struct tkl_error *err)
{
    for (size_t done = 0; done < size;) {
        int64_t count = tkl_native_write_at(file->descriptor, offset + (int64_t)done,
                                            (const char *)data + done, size - done);
        if (count < 0)
            return tkl_fail_native(err, file->path, "cannot write");
        done += (size_t)count;
    }
    return true;
}

bool tkl_file_exists(const char *path)
{
    return tkl_native_kind_of(path) > TKL_NATIVE_ABSENT;
}

bool tkl_file_is_folder(const char *path)
{
    return tkl_native_kind_of(path) == TKL_NATIVE_FOLDER;
}

bool tkl_file_same(const char *a, const char *b)
{
    uint64_t first[2], second[2];
    return tkl_native_id(unless_standard(a), first) && tkl_native_id(unless_standard(b), second) &&
           memcmp(first, second, sizeof first) == 0;
}
