#include "os/disk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "os/native.h"

int64_t tkl_native_free_bytes(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks ? (int64_t)(disk.f_bavail * disk.f_frsize)
                                                        : -1;
}

bool tkl_native_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

char *tkl_path_absolute(const char *path, struct tkl_error *err)
{
    char *folder = path[0] == '/' ? strdup("") : getcwd(NULL, 0), *whole = NULL;
    if (!folder || asprintf(&whole, "%s%s%s", folder, *folder ? "/" : "", path) < 0) {
        tkl_fail_errno(err, path, "cannot find the current folder");
        whole = NULL;
    }
    free(folder);
    return whole;
}

bool tkl_file_lock(const struct tkl_file *file, bool wait)
{
    return TEMP_FAILURE_RETRY(flock(file->descriptor, LOCK_EX | (wait ? 0 : LOCK_NB))) == 0;
}
