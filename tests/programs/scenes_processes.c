// The scenes of several processes, or several copies of the probe.
#include "scenes.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static void reap(pid_t pid)
{
    int status;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
}

static void fork_in_zone(const char *unused)
{
    (void)unused;
    make_pairs(1);
    TKL_BEGIN("across the fork");
    pid_t pid = fork();
    make_pairs(pid ? 2 : 5);
    TKL_END();
    if (!pid)
        _exit(0);
    reap(pid);
}

static atomic_bool done;

static void *keep_busy(void *unused)
{
    while (!done) {
        TKL_ZONE("busy");
        usleep(10);
    }
    return unused;
}

static void fork_from_threads(const char *count)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_busy, NULL) == 0);
    for (long i = atol(count); i > 0; i--) {
        pid_t pid = fork();
        if (!pid) {
            make_pairs(10);
            _exit(0);
        }
        reap(pid);
    }
    done = true;
    pthread_join(thread, NULL);
}

static void spawn_and_exec(const char *unused)
{
    (void)unused;
    char *arguments[] = {program_invocation_name, "pairs", "3", NULL};
    TKL_BEGIN("before exec");
    pid_t pid;
    CHECK(posix_spawn(&pid, arguments[0], NULL, NULL, arguments, environ) == 0);
    reap(pid);
    closefrom(3);
    make_pairs(1);
    execv(arguments[0], arguments);
    abort();
}

static void exec_in_zone(const char *unused)
{
    (void)unused;
    TKL_BEGIN("before exec");
    execl(program_invocation_name, program_invocation_name, "pairs", "3", (char *)NULL);
    abort();
}

static void outlive(const char *delay_ms)
{
    if (fork())
        return;
    setsid();
    closefrom(3);
    make_pairs(1);
    usleep((useconds_t)atoi(delay_ms) * 1000);
    make_pairs(1);
    _exit(0);
}

static void *use_plugin(void *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void (*run)(void) = (void (*)(void))dlsym(library, "plugin_run");
    run();
    TKL_BEGIN("host");
    run();
    TKL_END();
    dlclose(library);
    return NULL;
}

static void plugin(const char *path)
{
    use_plugin((void *)path);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_plugin, (void *)path) == 0);
    pthread_join(thread, NULL);
}

const struct scene process_scenes[] = {
    {"fork-in-zone", fork_in_zone},
    {"fork-from-threads", fork_from_threads},
    {"spawn-and-exec", spawn_and_exec},
    {"exec", exec_in_zone},
    {"outlive", outlive},
    {"plugin", plugin},
    {NULL, NULL},
};
