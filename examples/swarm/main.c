// swarm [FRAMES]: a flock of birds over changing land, marked up for tickline. Now and then a frame
// is slow; record it to find out why.
#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

#include "flock.h"
#include "jobs.h"
#include "terrain.h"

#define FRAMES_PER_LEVEL 190

int main(int argc, char **argv)
{
    int frames = argc > 1 ? atoi(argv[1]) : 900;
    TKL_THREAD_NAME("Game");
    TKL_BEGIN("Start up");
    flock_hatch();
    terrain_start();
    jobs_start();
    TKL_END();

    TKL_FRAME("game");
    for (int frame = 1; frame <= frames; frame++) {
        if (frame % FRAMES_PER_LEVEL == 0)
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
