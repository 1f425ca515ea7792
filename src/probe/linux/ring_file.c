// system.h for Linux: creating a ring file.
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/linux/mapping.h"
#include "probe/system.h"

#define POPULATE_WRITE 23 // for madvise, since Linux 5.14

bool tkl_system_path_setting(const char *name, char *path, size_t size)
{
    const char *given = tkl_system_setting(name);
    path[0] = '\0';
    if (!given || (*given != '/' && !getcwd(path, size)))
        return false;
    size_t used = strlen(path);
    return (size_t)snprintf(path + used, size - used, "%s%s", used ? "/" : "", given) < size - used;
}

// strerror may allocate, to translate.
static void explain(int error, char cause[TKL_SYSTEM_CAUSE_BYTES])
{
    const char *text = error == ENOSPC || error == EDQUOT    ? "there is no space for it"
                       : error == EACCES || error == EPERM   ? "permission is denied"
                       : error == ENOENT || error == ENOTDIR ? "there is no such folder"
                       : error == EROFS                      ? "the file system is read-only"
                       : error == EFBIG                      ? "it is over the limit on file size"
                       : error == EEXIST || error == EISDIR  ? "that is not a file"
                       : error == ENOMEM                     ? "out of memory"
                                                             : "the system refused";
    snprintf(cause, TKL_SYSTEM_CAUSE_BYTES, "%s (error %d)", text, error);
}

// 0, or an errno.
static int allocate(int descriptor, size_t size_bytes)
{
    if (!tkl_probe_within_file_limit(size_bytes))
        return EFBIG;
    // Btrfs would otherwise need new space each time that a page is written again.
    int flags[2] = {0}; // the request claims the size of a long
    if (ioctl(descriptor, FS_IOC_GETFLAGS, flags) == 0) {
        flags[0] |= FS_NOCOW_FL;
        ioctl(descriptor, FS_IOC_SETFLAGS, flags);
    }
    int error;
    do {
        error = posix_fallocate(descriptor, 0, (off_t)size_bytes);
    } while (error == EINTR);
    return error;
}

void *tkl_system_create_file(const char *path, size_t size_bytes,
                             char cause[TKL_SYSTEM_CAUSE_BYTES])
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        int error = errno;
        struct stat status;
        cause[0] = '\0';
        if (error != EEXIST || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
            explain(error, cause);
        return NULL;
    }
    int error = allocate(descriptor, size_bytes);
    void *memory = error ? NULL : tkl_probe_map(size_bytes, MAP_SHARED, descriptor);
    if (memory) {
        madvise(memory, size_bytes, POPULATE_WRITE); // rather than a fault at each page, mid-frame
    } else {
        explain(error ? error : errno, cause);
        unlink(path);
    }
    close(descriptor);
    return memory;
}
