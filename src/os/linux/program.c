#include "os/program.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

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
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

void tkl_program_deinit(struct tkl_program *program)
{
    tkl_program_update(program); // or a pending signal would end us
    close(program->descriptor);
    pthread_sigmask(SIG_SETMASK, &program->original_mask, NULL);
}

bool tkl_program_start(struct tkl_program *program, char *const *arguments, struct tkl_error *err)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &program->original_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int error = posix_spawnp(&pid, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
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
