#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

// Takes over `descriptor`, or reports errno if it is negative.
static bool adopt(struct tkl_file *file, int descriptor, const char *path, const char *action,
                  struct tkl_error *err)
{
    *file = (struct tkl_file){0};
    if (descriptor < 0)
        return tkl_fail_errno(err, path, action);
    struct stat status;
    file->descriptor = descriptor;
    file->size_bytes = -1;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        file->size_bytes = status.st_size;
    file->path = strdup(path);
    if (!file->path)
        close(descriptor);
    return file->path || tkl_fail_memory(err);
}

bool tkl_file_open(struct tkl_file *file, const char *path, struct tkl_error *err)
{
    if (strcmp(path, "-") != 0)
        return adopt(file, open(path, O_RDONLY | O_CLOEXEC), path, "cannot open", err);
    if (!adopt(file, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "standard input", "cannot open", err))
        return false;
    if (lseek(file->descriptor, 0, SEEK_CUR) != 0)
        file->size_bytes = -1;
    return true;
}

static bool refuse_existing(const char *path, struct tkl_error *err)
{
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "already exists; --force replaces it");
    tkl_error_name_file(err, path);
    return false;
}

// Only a regular file is ever replaced: `--force -o /dev/null` must not delete the device.
static bool may_write(const char *path, bool replace, struct tkl_error *err)
{
    if (strcmp(path, "-") == 0)
        return tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                        "a trace cannot be written to standard output; name a file");
    struct stat status;
    if (lstat(path, &status) != 0) {
        bool names_a_file = *path && path[strlen(path) - 1] != '/';
        return (errno == ENOENT && names_a_file) || tkl_fail_errno(err, path, "cannot create");
    }
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) // it fails for a link to nothing
        return replace || refuse_existing(path, err);
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "exists and is not a regular file");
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

// A name beside `path` that no other process is using. The caller frees it.
static char *temporary_name(const char *path)
{
    char *name;
    return asprintf(&name, "%s.%ld.part", path, (long)getpid()) < 0 ? NULL : name;
}

bool tkl_file_create_unpublished(struct tkl_file *file, const char *path, bool replace,
                                 struct tkl_error *err)
{
    *file = (struct tkl_file){0};
    if (!may_write(path, replace, err))
        return false;
    char *copy = strdup(path);
    if (!copy)
        return tkl_fail_memory(err);
    // A nameless file vanishes even on SIGKILL. Naming it later needs /proc, and not every file
    // system has them.
    int descriptor = access("/proc/self/fd", F_OK) == 0
                         ? open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)
                         : -1;
    free(copy);
    char *temporary = descriptor < 0 ? temporary_name(path) : NULL;
    if (temporary)
        descriptor = open(temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (!adopt(file, descriptor, path, "cannot create", err)) {
        free(temporary);
        return false;
    }
    file->temporary = temporary;
    file->replace = replace;
    return true;
}

static bool link_nameless(const struct tkl_file *file, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

bool tkl_file_publish(struct tkl_file *file, struct tkl_error *err)
{
    if (!file->temporary) {
        if (link_nameless(file, file->path))
            return true;
        if (errno != EEXIST)
            return tkl_fail_errno(err, file->path, "cannot create");
        if (!file->replace)
            return refuse_existing(file->path, err);
        char *temporary = temporary_name(file->path);
        if (!temporary || !link_nameless(file, temporary)) {
            free(temporary);
            return tkl_fail_errno(err, file->path, "cannot create");
        }
        file->temporary = temporary;
    }
    if (!may_write(file->path, file->replace, err))
        return false;
    if (rename(file->temporary, file->path) != 0)
        return tkl_fail_errno(err, file->path, "cannot create");
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

static int open_scratch_in(const char *directory)
{
    char *path;
    if (asprintf(&path, "%s/tickline-XXXXXX", directory) < 0)
        return -1;
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return descriptor;
}

static bool is_on_disk(const char *directory)
{
    struct statfs system;
    return directory && statfs(directory, &system) == 0 && system.f_type != TMPFS_MAGIC &&
           system.f_type != RAMFS_MAGIC;
}

// Errors in writing it later then say what the file was for, and how to move it.
static bool adopt_scratch(struct tkl_file *file, int descriptor, const char *directory,
                          struct tkl_error *err)
{
    char name[sizeof err->file];
    int cause = errno;
    snprintf(name, sizeof name, "scratch file in %s (TICKLINE_SCRATCH picks the folder)",
             directory);
    errno = cause;
    return adopt(file, descriptor, name, "cannot create", err);
}

bool tkl_file_create_scratch(struct tkl_file *file, struct tkl_error *err)
{
    const char *chosen = getenv("TICKLINE_SCRATCH");
    if (chosen && *chosen)
        return adopt_scratch(file, open_scratch_in(chosen), chosen, err);
    const char *candidates[] = {getenv("TMPDIR"), "/var/tmp", "."};
    for (size_t i = 0; i < TKL_COUNT_OF(candidates); i++) {
        int descriptor = is_on_disk(candidates[i]) ? open_scratch_in(candidates[i]) : -1;
        if (descriptor >= 0)
            return adopt_scratch(file, descriptor, candidates[i], err);
    }
    return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                    "found no disk for a scratch file; TICKLINE_SCRATCH picks the folder");
}

void tkl_file_close(struct tkl_file *file)
{
    if (file->path)
        close(file->descriptor);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct tkl_file){0};
}

FILE *tkl_file_into_stream(struct tkl_file *file, struct tkl_error *err)
{
    FILE *stream = fdopen(file->descriptor, "rb");
    if (stream) {
        free(file->path);
        file->path = NULL;
    } else {
        tkl_error_set_errno(err, file->path, "cannot open");
    }
    tkl_file_close(file);
    return stream;
}

bool tkl_file_read(struct tkl_file *file, void *data, size_t size, size_t *got,
                   struct tkl_error *err)
{
    ssize_t count;
    do {
        count = read(file->descriptor, data, size);
    } while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count >= 0 || tkl_fail_errno(err, file->path, "cannot read");
}

bool tkl_file_read_at(const struct tkl_file *file, int64_t offset, void *data, size_t size,
                      size_t *got, struct tkl_error *err)
{
    for (*got = 0; *got < size;) {
        ssize_t count =
            pread(file->descriptor, (char *)data + *got, size - *got, offset + (int64_t)*got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return tkl_fail_errno(err, file->path, "cannot read");
    }
    return true;
}

bool tkl_file_write_at(const struct tkl_file *file, int64_t offset, const void *data, size_t size,
                       struct tkl_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->descriptor, (const char *)data + done, size - done,
                               offset + (int64_t)done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return tkl_fail_errno(err, file->path, "cannot write");
    }
    return true;
}

bool tkl_file_identify(const char *path, struct tkl_file_identity *identity)
{
    struct stat status; // files in /proc are regular but empty, and reading one may never end
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    long generation = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) {
        ioctl(descriptor, FS_IOC_GETVERSION, &generation);
        close(descriptor);
    }
    *identity = (struct tkl_file_identity){
        major(status.st_dev), minor(status.st_dev), status.st_ino, (uint32_t)generation,
        tkl_add_clamped(tkl_mul_clamped(status.st_mtim.tv_sec, 1000000000),
                        status.st_mtim.tv_nsec)};
    return true;
}

bool tkl_file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool identify(const char *path, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool tkl_file_same(const char *a, const char *b)
{
    struct stat first, second;
    return identify(a, &first) && identify(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
