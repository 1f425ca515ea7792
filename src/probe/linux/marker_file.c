// A program may close our descriptor, and then open a file of its own under the same number. Asking
// before each write would double the cost. So the descriptor has a high number, which a program
// reaches last, and is looked at once in each tick of a coarse clock, and when a write fails.
#include "probe/linux/marker_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define MARKER_USUAL_LIMIT 1024 // a higher number would only grow the kernel's table
#define MARKER_SPARE_NUMBERS 16 // for other copies of the probe

static atomic_int marker_descriptor = -1;
static _Atomic uint64_t marker_device, marker_inode;
static _Atomic uint32_t marker_checked_tick;

static int marker_move_high(int descriptor)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int top = limit.rlim_cur < MARKER_USUAL_LIMIT ? (int)limit.rlim_cur : MARKER_USUAL_LIMIT;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, top - MARKER_SPARE_NUMBERS);
    if (moved < 0)
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

// -1 with errno set, to ENOENT if what is there is not tracefs.
static int marker_open_at(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) != 0)
        return -1;
    errno = ENOENT;
    int descriptor = system.f_type == TRACEFS_MAGIC ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    struct stat file;
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        return -1;
    marker_device = file.st_dev;
    marker_inode = file.st_ino;
    return marker_move_high(descriptor);
}

// Of two failures, `error` gets the one that says more.
static int marker_find(int *error)
{
    int descriptor = marker_open_at("/sys/kernel/tracing/trace_marker");
    *error = errno;
    if (descriptor < 0)
        descriptor = marker_open_at("/sys/kernel/debug/tracing/trace_marker");
    *error = *error == ENOENT ? errno : *error;
    return descriptor;
}

const char *tkl_marker_file_open(void)
{
    int error;
    marker_descriptor = marker_find(&error);
    if (marker_descriptor >= 0)
        return NULL;
    if (error == ENOENT)
        return "tracefs is not mounted at /sys/kernel/tracing or /sys/kernel/debug/tracing";
    if (error == EACCES || error == EPERM)
        return "this user may not write to trace_marker in /sys/kernel/tracing";
    static char reason[96];
    snprintf(reason, sizeof reason, "cannot open trace_marker: %s", strerror(error));
    return reason;
}

static bool marker_is_ours(int descriptor)
{
    struct stat file;
    int error = errno;
    bool is_open = fstat(descriptor, &file) == 0;
    errno = error;
    return is_open && file.st_dev == marker_device && file.st_ino == marker_inode;
}

// An event that follows this opens the file again.
void tkl_marker_file_close(void)
{
    int descriptor = atomic_exchange(&marker_descriptor, -1);
    if (marker_is_ours(descriptor))
        close(descriptor);
}

// Returns the descriptor to write to, or -1.
static TKL_PROBE_OUT_OF_LINE int marker_check(void)
{
    int known = marker_descriptor;
    if (marker_is_ours(known))
        return known;
    struct tkl_system_saved saved = tkl_system_enter();
    int error, opened = marker_find(&error);
    // Another thread may have got there first.
    if (!atomic_compare_exchange_strong(&marker_descriptor, &known, opened)) {
        if (opened >= 0 && opened != known)
            close(opened);
        opened = known;
    } else if (opened < 0 && known >= 0) {
        tkl_system_say("tickline: the program closed trace_marker, and cannot open it again\n");
    }
    tkl_system_leave(saved);
    return opened;
}

// libc's `write` is a cancellation point, and sets errno.
static TKL_PROBE_INLINE bool marker_send(int descriptor, const struct tkl_line *line)
{
    long result = SYS_write;
#ifdef __x86_64__
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)descriptor), "S"(line->text), "d"(line->size)
                     : "rcx", "r11", "memory");
#else
    int error = errno;
    result = syscall(result, descriptor, line->text, line->size);
    errno = error;
#endif
    return result >= 0;
}

// Changes at least every 10 ms.
static TKL_PROBE_INLINE uint32_t marker_tick(void)
{
#ifdef __x86_64__
    return (uint32_t)(tkl_wire_counter() >> 22);
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint32_t)now.tv_sec + (uint32_t)now.tv_nsec;
#endif
}

void tkl_marker_file_write(const struct tkl_line *line)
{
    uint32_t tick = marker_tick();
    // Sequentially consistent, so whoever sees the tick sees the descriptor that was checked in it.
    if (tick != marker_checked_tick) {
        marker_check();
        marker_checked_tick = tick;
    }
    // EBADF is also the answer while tracing is off.
    if (!marker_send(marker_descriptor, line) && !marker_is_ours(marker_descriptor))
        marker_send(marker_check(), line);
}
