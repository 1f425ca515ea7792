#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t tkl_own_process_id(void)
{
    return getpid();
}

bool tkl_process_is_running(int64_t pid)
{
    if (pid <= 0 || pid > INT_MAX || (kill((pid_t)pid, 0) != 0 && errno == ESRCH))
        return false;
    char path[40], status[512] = {0};
    snprintf(path, sizeof path, "/proc/%" PRId64 "/stat", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    const char *field =
        read(descriptor, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
    close(descriptor);
    if (!field || field[2] != 'Z')
        return true;
    // The main thread alone may have ended. The count of threads is 18 fields after the name.
    for (int i = 0; field && i < 18; i++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) > 1;
}

static bool start_apart(const char *program, const char *const *arguments, int64_t *pid,
                        struct tkl_error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
#if __GLIBC_PREREQ(2, 34) // or a pipe that we were given would stay open
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child = 0;
    int error = posix_spawnp(&child, program, &actions, &attributes, (char **)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    *pid = child;
    errno = error;
    return !error || tkl_fail_errno(err, program, "cannot run");
}

bool tkl_process_start_apart(const char *const *arguments, int64_t *pid, struct tkl_error *err)
{
    char self[PATH_MAX] = {0}; // by its name, which the process then has too
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return tkl_fail_errno(err, "/proc/self/exe", "cannot read");
    return start_apart(self, arguments, pid, err);
}

bool tkl_process_open_browser(const char *address, struct tkl_error *err)
{
    const char *chosen = getenv("BROWSER"), *program = chosen && *chosen ? chosen : "xdg-open";
    return start_apart(program, (const char *[]){program, address, NULL}, &(int64_t){0}, err);
}

bool tkl_process_pass_on(const char *variable, const char *value)
{
    return setenv(variable, value, 1) == 0;
}
