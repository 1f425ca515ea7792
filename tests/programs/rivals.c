// Threads whose wakers and rivals are known, all on the first CPU: for cli/test_tracefs_linux.py.
//
//     rivals game ROUNDS   `game` waits for `loader`, works for 10 ms, and in the end runs `helper`
//     rivals hog           takes that CPU at real-time priority, for 2 ms in every 7
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <tickline/probe.h>
#include <time.h>
#include <unistd.h>

static int requests[2], replies[2];

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void spin(int ms)
{
    for (long long end = now_ms() + ms; now_ms() < end;) {
    }
}

static int main_thread_sleeps(void)
{
    char line[256];
    FILE *stat = fopen("/proc/self/stat", "r");
    if (!stat || !fgets(line, sizeof line, stat))
        abort();
    fclose(stat);
    return strstr(line, ") S ") != NULL;
}

static void *load(void *unused)
{
    prctl(PR_SET_NAME, "loader");
    for (char byte; read(requests[0], &byte, 1) == 1;) {
        do
            usleep(10000);
        while (!main_thread_sleeps()); // or the reply would wake nobody
        if (write(replies[1], &byte, 1) != 1)
            abort();
    }
    return unused;
}

static void play_round(void)
{
    char byte = 0;
    TKL_BEGIN("Wait");
    if (write(requests[1], &byte, 1) != 1 || read(replies[0], &byte, 1) != 1)
        abort();
    TKL_END();
    TKL_ZONE("Work");
    spin(10);
}

static int play(long rounds)
{
    pthread_t loader;
    if (pipe(requests) != 0 || pipe(replies) != 0 || pthread_create(&loader, NULL, load, NULL) != 0)
        return 1;
    while (rounds--)
        play_round();
    close(requests[1]);
    pthread_join(loader, NULL);
    if (fork() == 0) {
        prctl(PR_SET_NAME, "helper");
        _exit(usleep(10000));
    }
    return wait(NULL) < 0;
}

static int hog(void)
{
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) != 0)
        return 1;
    while (usleep(5000) == 0)
        spin(2);
    return 1;
}

int main(int argc, char **argv)
{
    cpu_set_t first;
    CPU_ZERO(&first);
    CPU_SET(0, &first);
    if (argc < 2 || sched_setaffinity(0, sizeof first, &first) != 0)
        return 2;
    prctl(PR_SET_NAME, argv[1]);
    return argc > 2 ? play(strtol(argv[2], NULL, 10)) : hog();
}
