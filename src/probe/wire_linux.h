// What the probe and the recorder both ask of Linux.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/wire.h"

#define TKL_WIRE_CONTROL_PATH_BYTES 96

// The kernel offers the counter as a clock only while it finds it steady and alike on all cores.
static inline bool tkl_wire_counter_is_steady(void)
{
    char clocks[256] = " ";
    int descriptor = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                          O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t got = read(descriptor, clocks + 1, sizeof clocks - 2);
    close(descriptor);
    if (got <= 0)
        return false;
    clocks[got] = ' '; // for the newline
    return (strstr(clocks, " tsc ") || strstr(clocks, " arch_sys_counter ")) && tkl_wire_counter();
}

// The control page is a file that the first to come, probe or recorder, makes.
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
