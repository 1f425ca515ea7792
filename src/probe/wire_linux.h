// Where the control page is on Linux: a file that the first to come, probe or recorder, makes.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/wire.h"

#define TKL_WIRE_CONTROL_PATH_BYTES 96

// `group` may be NULL. A descriptor, or -1 and errno.
static inline int tkl_wire_open_control(const char *group, char path[TKL_WIRE_CONTROL_PATH_BYTES])
{
    snprintf(path, TKL_WIRE_CONTROL_PATH_BYTES, "/dev/shm/tickline-%u%s%.48s", geteuid(),
             group && *group ? "-" : "", group ? group : "");
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return -1;
    struct stat status;
    int error = EPERM; // anyone can put a file there
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & 077) && status.st_nlink == 1)
        error = posix_fallocate(descriptor, 0, sizeof(struct tkl_wire_control));
    if (!error)
        return descriptor;
    close(descriptor);
    errno = error;
    return -1;
}
