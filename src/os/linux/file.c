#include "os/native.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "os/clock.h"

bool tkl_fail_native(struct tkl_error *err, const char *file, const char *action)
{
    return tkl_fail_errno(err, file, action);
}

enum tkl_native_kind tkl_native_kind_of(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? TKL_NATIVE_ABSENT : TKL_NATIVE_UNKNOWN;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return TKL_NATIVE_FILE;
    return S_ISDIR(status.st_mode) ? TKL_NATIVE_FOLDER : TKL_NATIVE_DEVICE;
}

bool tkl_native_id(const char *path, uint64_t id[2])
{
    struct stat status;
    if ((path ? stat(path, &status) : fstat(STDIN_FILENO, &status)) != 0)
        return false;
    id[0] = status.st_dev;
    id[1] = status.st_ino;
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

int tkl_native_open(const char *path)
{
    return path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
}

int tkl_native_open_shared(const char *path, bool create)
{
    return open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
}

void tkl_native_close(int descriptor)
{
    close(descriptor);
}

int64_t tkl_native_size(int descriptor)
{
    struct stat status;
    bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    return is_regular && lseek(descriptor, 0, SEEK_CUR) == 0 ? status.st_size : -1;
}

FILE *tkl_native_stream(int descriptor)
{
    FILE *stream = fdopen(descriptor, "rb");
    if (!stream)
        close(descriptor);
    return stream;
}

int64_t tkl_native_read(struct tkl_file *file, void *data, size_t size)
{
    return TEMP_FAILURE_RETRY(read(file->descriptor, data, size));
}

int64_t tkl_native_read_at(int descriptor, int64_t offset, void *data, size_t size)
{
    return TEMP_FAILURE_RETRY(pread(descriptor, data, size, offset));
}

int64_t tkl_native_write_at(int descriptor, int64_t offset, const void *data, size_t size)
{
    return TEMP_FAILURE_RETRY(pwrite(descriptor, data, size, offset));
}

// A name beside `path` that no other process is using, nor has left: ids repeat in containers. The
// caller frees it.
static char *temporary_name(const char *path)
{
    char *name;
    return asprintf(&name, "%s.%ld-%x.part", path, (long)getpid(), (unsigned)tkl_monotonic_ns()) < 0
               ? NULL
               : name;
}

int tkl_native_create_unpublished(const char *path, char **temporary)
{
    char *copy = strdup(path);
    if (!copy)
        return -1;
    // A nameless file vanishes even on SIGKILL. Naming it later needs /proc, and not every file
    // system has them.
    int descriptor = access("/proc/self/fd", F_OK) == 0
                         ? open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)
                         : -1;
    free(copy);
    if (descriptor < 0 && (*temporary = temporary_name(path)))
        descriptor = open(*temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    return descriptor;
}

static bool link_nameless(const struct tkl_file *file, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool give_name(struct tkl_file *file)
{
    if (!file->temporary) {
        if (link_nameless(file, file->path))
            return true;
        char *temporary = errno == EEXIST && file->replace ? temporary_name(file->path) : NULL;
        if (!temporary || !link_nameless(file, temporary)) {
            free(temporary);
            return false;
        }
        file->temporary = temporary;
    }
    if (rename(file->temporary, file->path) != 0)
        return false;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

bool tkl_native_publish(struct tkl_file *file)
{
    // A network file system reports a full disk only when a descriptor is closed.
    int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && close(copy) != 0)
        return false;
    sigset_t all, previous; // Ctrl-C must not leave it under its temporary name
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool named = give_name(file);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return named;
}

void tkl_file_remove(const char *path)
{
    unlink(path);
}

int tkl_native_create_scratch(const char *folder)
{
    char *path;
    if (asprintf(&path, "%s/tickline-XXXXXX", folder) < 0)
        return -1;
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return descriptor;
}

static bool is_on_disk(const char *folder)
{
    struct statfs system;
    return folder && statfs(folder, &system) == 0 && system.f_type != TMPFS_MAGIC &&
           system.f_type != RAMFS_MAGIC;
}

char *tkl_native_scratch_folder(unsigned index)
{
    const char *candidates[] = {getenv("TMPDIR"), "/var/tmp", "."};
    for (size_t i = 0; i < TKL_COUNT_OF(candidates); i++) {
        if (is_on_disk(candidates[i]) && index-- == 0)
            return strdup(candidates[i]);
    }
    return NULL;
}
