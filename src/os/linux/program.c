#include "os/program.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static void do_nothing(int number)
{
    (void)number;
}

bool tkl_program_init(struct tkl_program *program, struct tkl_error *err)
{
    static const int watched[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,
                                  SIGQUIT, SIGPIPE, SIGXFSZ, SIGUSR1};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < TKL_COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&signals, SIGHUP); // under nohup; blocking it would let it through
    *program =
        (struct tkl_program){.descriptor = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (program->descriptor < 0)
        return tkl_fail_errno(err, "", "cannot watch for signals");
    pthread_sigmask(SIG_BLOCK, &signals, &program->original_mask);
    signal(SIGCHLD, SIG_DFL); // if we inherited it ignored, statuses would be thrown away
    // For the last messages, which must not change our status. A child would inherit SIG_IGN.
    if (signal(SIGPIPE, do_nothing) == SIG_IGN)
        signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

void tkl_program_deinit(struct tkl_program *program)
{
    tkl_program_update(program); // or a pending signal would end us
    close(program->descriptor);
    pthread_sigmask(SIG_SETMASK, &program->original_mask, NULL);
}

// Gives an errno.
static int spawn(const struct tkl_program *program, char *const *arguments, pid_t *pid)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &program->original_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(pid, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return error;
}

// As a program for another CPU is. One that is on the PATH is left for the shell to judge.
static bool is_binary(const char *name)
{
    int file = strchr(name, '/') ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    char head[80];
    ssize_t size = read(file, head, sizeof head);
    close(file);
    return size > 0 && memchr(head, 0, (size_t)size);
}

// The kernel refuses a script that has no #! line, and a shell then runs it itself.
static int spawn_script(const struct tkl_program *program, char *const *arguments, pid_t *pid)
{
    char *const shell[] = {_PATH_BSHELL, "-c", "exec \"$0\" \"$@\""};
    size_t count = 0;
    while (arguments[count])
        count++;
    char **words = calloc(TKL_COUNT_OF(shell) + count + 1, sizeof *words);
    if (!words)
        return ENOMEM;
    memcpy(words, shell, sizeof shell);
    memcpy(words + TKL_COUNT_OF(shell), arguments, count * sizeof *words);
    int error = spawn(program, words, pid);
    free(words);
    return error;
}

bool tkl_program_start(struct tkl_program *program, char *const *arguments, struct tkl_error *err)
{
    pid_t pid;
    int error = spawn(program, arguments, &pid);
    if (error == ENOEXEC && !is_binary(arguments[0]))
        error = spawn_script(program, arguments, &pid);
    if (error) {
        errno = error;
        return tkl_fail_errno(err, arguments[0], "cannot run");
    }
    program->pid = pid;
    program->running = true;
    return true;
}

static void take_signal(struct tkl_program *program, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    program->requests += number == SIGUSR1;
    if (number == SIGUSR1 || number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ)
        return;
    program->interruptions++;
    // The terminal sends a key's signal to the whole group, so the program has it already.
    bool from_key = info->ssi_code == SI_KERNEL && number != SIGHUP;
    if (program->running && !(from_key && getpgid((pid_t)program->pid) == getpgrp()))
        kill((pid_t)program->pid, number);
}

void tkl_program_update(struct tkl_program *program)
{
    for (struct signalfd_siginfo info; read(program->descriptor, &info, sizeof info) > 0;)
        take_signal(program, &info);
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == program->pid && program->running) {
            program->running = false;
            program->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
    program->has_descendants = pid == 0;
}

void tkl_program_wait(struct tkl_program *program)
{
    while (program->running) {
        poll(&(struct pollfd){program->descriptor, POLLIN}, 1, -1);
        tkl_program_update(program);
    }
}
