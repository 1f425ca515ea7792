// What scenes need of Linux, and the scenes that only it can play.
#include "scenes.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void prepare_streams(void)
{
}

void obey_test(int command)
{
    CHECK(!command); // the test can send signals itself
}

long long monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void name_this_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

void kill_self(int number)
{
    kill(getpid(), number);
}

int visit_regions(void (*visit)(char *start, size_t size))
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    int count = 0;
    char line[512];
    for (char *start, *end; fgets(line, sizeof line, maps);) {
        if (strstr(line, "memfd:tickline ") && sscanf(line, "%p-%p", &start, &end) == 2) {
            count++;
            if (visit)
                visit(start, (size_t)(end - start));
        }
    }
    fclose(maps);
    return count;
}

intptr_t spawn_scene(const char *name, const char *argument)
{
    char *arguments[] = {program_invocation_name, (char *)name, (char *)argument, NULL};
    pid_t pid;
    CHECK(posix_spawn(&pid, arguments[0], NULL, NULL, arguments, environ) == 0);
    return pid;
}

int reap(intptr_t process)
{
    int status;
    CHECK(waitpid((pid_t)process, &status, 0) == process);
    return status;
}

void *open_library(const char *path)
{
    return dlopen(path, RTLD_NOW);
}

void (*library_function(void *library, const char *name))(void)
{
    return (void (*)(void))dlsym(library, name);
}

void close_library(void *library)
{
    dlclose(library);
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number)
{
    (void)number;
    static struct tkl_probe_site site;
    site = (struct tkl_probe_site){.name = "handler", .category = "", .file = __FILE__};
    tkl_probe_begin(&site); // by the slow path, unlike its end
    TKL_END();
    alarms++;
}

static void signals(const char *unused)
{
    (void)unused;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    make_pairs(300000);
    // The first use of a site takes the slow path.
    static struct tkl_probe_site sites[30000];
    for (size_t i = 0; i < sizeof sites / sizeof *sites; i++) {
        sites[i] = (struct tkl_probe_site){.name = "outer", .category = "", .file = __FILE__};
        tkl_probe_begin(&sites[i]);
        TKL_BEGIN("inner");
        TKL_END();
        TKL_END();
    }
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", alarms);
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
    CHECK(reap(pid) == 0);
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
        CHECK(reap(pid) == 0);
    }
    done = true;
    pthread_join(thread, NULL);
}

static void spawn_and_exec(const char *unused)
{
    (void)unused;
    char *arguments[] = {program_invocation_name, "pairs", "3", NULL};
    TKL_BEGIN("before exec");
    CHECK(reap(spawn_scene("pairs", "3")) == 0);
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

const struct scene system_scenes[] = {
    {"signals", signals},
    {"fork-in-zone", fork_in_zone},
    {"fork-from-threads", fork_from_threads},
    {"spawn-and-exec", spawn_and_exec},
    {"exec", exec_in_zone},
    {"outlive", outlive},
    {NULL, NULL},
};
