// swarm [FRAMES [FAULT]]: a flock of birds over changing land, marked up for tickline. Now and then
// a frame is slow; record it to find out why.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <tickline/probe.h>

#include "fault.h"
#include "flock.h"
#include "jobs.h"
#include "terrain.h"

#define FRAMES_PER_LEVEL 190
#define FAULTY_FRAME 10

static void strike(enum fault fault)
{
    fault_plant(fault);
    if (fault == FAULT_LOCK) {
        terrain_request(1);
    } else if (fault == FAULT_CHAIN) {
        flock_migrate();
    } else if (fault == FAULT_RIVAL) {
        puts("swarm: now is the time for a rival");
        fflush(stdout);
    } else if (fault == FAULT_SLEEP) {
        TKL_ZONE("Save game");
        while (fault_lasts(FAULT_SLEEP))
            nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
}

int main(int argc, char **argv)
{
    int frames = argc > 1 ? atoi(argv[1]) : 900;
    enum fault fault = argc > 2 ? fault_named(argv[2]) : FAULT_NONE;
    if (argc > 2 && fault == FAULT_NONE) {
        fputs("usage: swarm [FRAMES [FAULT]], where FAULT is " FAULT_NAMES "\n", stderr);
        return 2;
    }
    TKL_THREAD_NAME("Game");
    TKL_BEGIN("Start up");
    flock_hatch();
    terrain_start();
    jobs_start();
    TKL_END();

    TKL_FRAME("game");
    for (int frame = 0; frame < frames; frame++) {
        if (frame == FAULTY_FRAME)
            strike(fault);
        if (frame && frame % FRAMES_PER_LEVEL == 0)
            terrain_request(frame / FRAMES_PER_LEVEL);
        terrain_sync();
        flock_update();
        int lit = flock_draw();
        TKL_COUNTER("Pixels lit", lit);
        TKL_FRAME("game");
    }

    jobs_stop();
    terrain_stop();
    printf("swarm: flew for %d frames\n", frames);
    return 0;
}
