// workload SCENE...: work whose stacks and switches are known, with no probe.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Each keeps its frame: none is inlined, and none ends with its call.
#define FRAME __attribute__((noinline, used))

static _Thread_local volatile unsigned sink;

FRAME static void crunch(void)
{
    for (int i = 0; i < 300000; i++)
        sink = sink * 31 + 7;
}

static long used_ms(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

FRAME static void spin(void)
{
    for (long until = used_ms() + 60; used_ms() < until;)
        crunch();
}

FRAME static void *simulate(void *unused)
{
    pthread_setname_np(pthread_self(), "physics");
    spin();
    return unused;
}

FRAME static void bake(void)
{
    spin();
    _exit(0);
}

FRAME static void on_signal(int number)
{
    spin();
    sink = (unsigned)number;
}

FRAME static void interrupted(void)
{
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    sink = 0;
}

FRAME static void family(void)
{
    if (fork() == 0)
        bake();
    pthread_t thread;
    if (pthread_create(&thread, NULL, simulate, NULL) == 0)
        pthread_join(thread, NULL);
    wait(NULL);
    sink = 0;
}

FRAME static void deep(void)
{
    volatile char room[100000];
    room[sink % sizeof room] = 0;
    spin();
    sink = (unsigned)room[0];
}

FRAME static void ask_time(void)
{
    struct timespec now;
    for (long until = used_ms() + 60; used_ms() < until;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

// On a busy host the timer can expire before the thread has left the CPU, so the kernel counts.
static void *nap(void *count)
{
    struct rusage usage;
    while (getrusage(RUSAGE_THREAD, &usage) == 0 && usage.ru_nvcsw < *(const int *)count)
        usleep(200);
    return NULL;
}

static void *yield(void *count)
{
    for (int i = *(const int *)count; i--;)
        sched_yield();
    return NULL;
}

// On one CPU, so that they take turns.
static void run_threads(void *(*run)(void *), int threads, int count)
{
    static pthread_t started[2000];
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    for (int i = 0; i < threads; i++)
        if (pthread_create(&started[i], &small, run, &count) != 0)
            exit(1);
    for (int i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
}

static void report(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %ld\n", usage.ru_nvcsw, usage.ru_nivcsw);
    fflush(stdout);
}

static void await_line(void)
{
    while (getchar() > '\n')
        continue;
}

// The dynamic loader calls this itself.
FRAME static void early(int argc, char **argv, char **environment)
{
    if (argc > 1 && strcmp(argv[1], "early") == 0)
        spin();
    sink = environment != NULL;
}

__attribute__((section(".preinit_array"), used)) static void (*const run_early)(int, char **,
                                                                                char **) = early;

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "family") == 0)
            family();
        else if (strcmp(argv[i], "signal") == 0)
            interrupted();
        else if (strcmp(argv[i], "deep") == 0)
            deep();
        else if (strcmp(argv[i], "time") == 0)
            ask_time();
        else if (strcmp(argv[i], "naps") == 0)
            run_threads(nap, 1, 200);
        else if (strcmp(argv[i], "crowd") == 0)
            run_threads(nap, 2000, 3);
        else if (strcmp(argv[i], "turns") == 0)
            run_threads(yield, 2, 300);
        else if (strcmp(argv[i], "storm") == 0)
            run_threads(yield, 8, 10000);
        else if (strcmp(argv[i], "report") == 0)
            report();
        else if (strcmp(argv[i], "wait") == 0)
            await_line();
        else if (strcmp(argv[i], "early") != 0)
            return 2;
    }
    return 0;
}
