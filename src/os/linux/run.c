#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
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

// In the child, with all signals blocked. Returns only if it fails.
static void become(const struct tkl_tool *tool, const struct tkl_file streams[3])
{
    if (!tool->interruptible) {
        setsid();
        // A Ctrl-C may have come since the fork. Ignoring discards it, which posix_spawn cannot do.
        for (int number = 1; number < NSIG; number++) {
            signal(number, SIG_IGN);
            signal(number, SIG_DFL);
        }
    }
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (dup2(streams[stream].descriptor, stream) < 0)
            return;
#if __GLIBC_PREREQ(2, 34) // or its daemon would keep open a pipe that we were given
    close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC);
#endif
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    execvpe(tool->arguments[0], (char **)tool->arguments,
            tool->no_environment ? (char *[]){NULL} : environ);
}

// Gives an errno.
static int spawn(const struct tkl_tool *tool, const struct tkl_file streams[3], pid_t *pid)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    *pid = fork();
    if (*pid == 0) {
        become(tool, streams);
        _exit(write(report[1], &errno, sizeof errno) < 0);
    }
    int error = *pid < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &error, sizeof error) > 0)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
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
    pid_t pid = 0;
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
