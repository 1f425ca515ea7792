// zone_loop MODE ZONES: runs nested zones with 64 names, and prints the thread's CPU nanoseconds a
// zone, then the peak KiB of itself and of its parent. MODE is `empty`; `jittered`, with about 100
// ns of random work in each zone; `text`, with names made at run time; `values`, with a TKL_COUNTER
// for each zone; or `counter`, the yardstick, with two reads of the CPU's counter instead.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <tickline/probe.h>

#include "process_status.h"

#include "base/random.h"
#include "probe/wire.h"

#define NAMES 64

#define LEAF(BEGIN, END, name) \
    BEGIN(name);               \
    END();
// clang-format off
#define EIGHT(BEGIN, END, name) \
    BEGIN(name); \
    LEAF(BEGIN, END, name ".a") LEAF(BEGIN, END, name ".b") LEAF(BEGIN, END, name ".c") \
    BEGIN(name ".d"); \
    LEAF(BEGIN, END, name ".e") LEAF(BEGIN, END, name ".f") LEAF(BEGIN, END, name ".g") \
    END(); \
    END();
#define ALL(BEGIN, END) \
    EIGHT(BEGIN, END, "input") EIGHT(BEGIN, END, "script") EIGHT(BEGIN, END, "physics") \
    EIGHT(BEGIN, END, "paths") EIGHT(BEGIN, END, "animate") EIGHT(BEGIN, END, "cull") \
    EIGHT(BEGIN, END, "draw") EIGHT(BEGIN, END, "audio")
// clang-format on

static uint64_t state = 1;

static void work(void)
{
    for (uint64_t steps = tkl_random_below(&state, 64); steps; steps--)
        state = tkl_random(&state);
}

#define BEGIN_AND_WORK(name) \
    TKL_BEGIN(name);         \
    work()
#define READ_COUNTER(...) tkl_wire_counter()

static void run_empty(void)
{
    ALL(TKL_BEGIN, TKL_END);
}

static void run_jittered(void)
{
    ALL(BEGIN_AND_WORK, TKL_END);
}

static void run_counter(void)
{
    ALL(READ_COUNTER, READ_COUNTER);
}

#define BEGIN_TEXT(name) TKL_BEGIN_TEXT("world/" name, sizeof "world/" name - 1)
#define COUNT(name) TKL_COUNTER(name, state++ % 1000)
#define NOTHING()

static void run_text(void)
{
    ALL(BEGIN_TEXT, TKL_END);
}

static void run_values(void)
{
    ALL(COUNT, NOTHING);
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// getrusage would include the memory of whatever started us.
static long peak_kib(long pid)
{
    return status_kib(pid, "VmHWM:");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void (*run)(void) = strcmp(argv[1], "empty") == 0      ? run_empty
                        : strcmp(argv[1], "jittered") == 0 ? run_jittered
                        : strcmp(argv[1], "text") == 0     ? run_text
                        : strcmp(argv[1], "values") == 0   ? run_values
                                                           : run_counter;
    long rounds = atol(argv[2]) / NAMES;
    double start_ns = cpu_ns();
    for (long i = 0; i < rounds; i++)
        run();
    double zone_ns = (cpu_ns() - start_ns) / (double)(rounds * NAMES);
    printf("%.3f %ld %ld\n", zone_ns, peak_kib(getpid()), peak_kib(getppid()));
    return 0;
}
