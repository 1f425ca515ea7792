// steady_game SECONDS: 60 frames a second, each with 20,000 zones and some of every other mark.
// Once a second it prints the resident KiB of its parent, the recorder.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tickline/probe.h>

#include "os/clock.h"
#include "process_status.h"

#define FRAMES_A_SECOND 60

static void *load(void *unused)
{
    TKL_ZONE("load");
    return unused;
}

static void run_job(uint64_t id)
{
    TKL_ASYNC_BEGIN("request", id);
    TKL_BEGIN("submit");
    TKL_FLOW_OUT(id);
    TKL_END();
    TKL_ZONE("job");
    TKL_FLOW_IN(id);
    TKL_ARG_INT("id", id);
    for (int i = 0; i < 197; i++) {
        TKL_ZONE("step");
    }
    TKL_COUNTER("jobs", id);
    TKL_ASYNC_END("request", id);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    TKL_ZONE("main");
    int64_t start_ns = tkl_monotonic_ns();
    for (long frame = 1; frame <= atol(argv[1]) * FRAMES_A_SECOND; frame++) {
        TKL_FRAME("game");
        TKL_LOG(1, "another frame", 13);
        for (long job = 0; job < 100; job++)
            run_job(frame * 100 + job);
        pthread_t loader;
        if (frame % FRAMES_A_SECOND == 0 && pthread_create(&loader, NULL, load, NULL) == 0) {
            pthread_join(loader, NULL);
            printf("%ld\n", status_kib(getppid(), "VmRSS:"));
            fflush(stdout);
        }
        int64_t left_ns = start_ns + frame * 1000000000 / FRAMES_A_SECOND - tkl_monotonic_ns();
        if (left_ns > 0)
            tkl_sleep(left_ns);
    }
    return 0;
}
