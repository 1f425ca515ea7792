// lttng_loop TURNS: in each turn, prints the thread's CPU nanoseconds for a zone through the probe
// and directly, then for a counter in the same two ways.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng/direct.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <tickline/probe.h>

#define CALLS 2000

static int32_t own_id;

static void probe_zone(void)
{
    TKL_ZONE("physics");
}

static void direct_zone(void)
{
    lttng_ust_tracepoint(direct, zone_begin, own_id, own_id, "physics", "", __FILE__, __LINE__);
    lttng_ust_tracepoint(direct, zone_end, own_id, own_id);
}

static void probe_counter(void)
{
    TKL_COUNTER("entities", 1.5);
}

static void direct_counter(void)
{
    lttng_ust_tracepoint(direct, counter, own_id, own_id, "entities", 1.5);
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double call_ns(void (*call)(void))
{
    double start_ns = cpu_ns();
    for (int i = 0; i < CALLS; i++)
        call();
    return (cpu_ns() - start_ns) / CALLS;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    own_id = getpid();
    void (*const calls[])(void) = {probe_zone, direct_zone, probe_counter, direct_counter};
    for (long turn = atol(argv[1]); turn > 0; turn--)
        for (int i = 0; i < 4; i++)
            printf("%.2f%c", call_ns(calls[i]), i < 3 ? ' ' : '\n');
    return 0;
}
