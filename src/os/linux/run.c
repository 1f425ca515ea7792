#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/native.h"

#define FIRST_NAP_NS 200000
#define LONGEST_NAP_NS 5000000

// In memory, so that a full disk does not keep us from stopping a recording.
bool tkl_native_create_stream(struct tkl_file *file, struct tkl_error *err)
{
    int descriptor = memfd_create("tickline", MFD_CLOEXEC);
    if (descriptor < 0)
        return tkl_file_create_scratch(file, err);
    *file = (struct tkl_file){.path = strdup("a helper's stream"), .descriptor = descriptor};
    if (!file->path)
        close(descriptor);
    return file->path || tkl_fail_memory(err);
}

// Gives an errno.
static int spawn(const struct tkl_tool *tool, const struct tkl_file streams[3], pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor, stream);
#if __GLIBC_PREREQ(2, 34) // or its daemon would keep open a pipe that we were given
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, tool->interruptible
                                              ? POSIX_SPAWN_SETSIGMASK
                                              : POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                    POSIX_SPAWN_SETSID);
    int error =
        posix_spawnp(pid, tool->arguments[0], &actions, &attributes, (char **)tool->arguments,
                     tool->no_environment ? (char *[]){NULL} : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

// Leaves its status to be collected.
static bool ends_within(pid_t pid, int64_t limit_ns)
{
    int64_t start_ns = tkl_monotonic_ns();
    for (int64_t nap_ns = FIRST_NAP_NS;; nap_ns = TKL_MIN(nap_ns + nap_ns / 4, LONGEST_NAP_NS)) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
            return true;
        if (tkl_monotonic_ns() - start_ns >= limit_ns)
            return false;
        tkl_sleep(nap_ns);
    }
}

enum tkl_tool_ending tkl_native_run(const struct tkl_tool *tool, const struct tkl_file streams[3],
                                    int *status)
{
    signal(SIGCHLD, SIG_DFL); // if we inherited it ignored, the status would be thrown away
    pid_t pid;
    int error = spawn(tool, streams, &pid);
    errno = error;
    if (error)
        return error == ENOENT ? TKL_TOOL_NOT_INSTALLED : TKL_TOOL_NOT_RUN;
    bool in_time = !tool->limit_ns || ends_within(pid, tool->limit_ns);
    if (!in_time)
        kill(tool->interruptible ? pid : -pid, SIGKILL);
    int ending;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &ending, 0)) < 0)
        return TKL_TOOL_NOT_RUN;
    *status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
    return in_time ? TKL_TOOL_EXITED : TKL_TOOL_TIMED_OUT;
}
