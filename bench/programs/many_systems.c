// many_systems FRAMES [SLOWER] runs 200 zones a frame, of four kinds of work and many sizes. The
// zone numbered SLOWER does 15% more.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

#define SYSTEMS 200
#define WORDS (1 << 18)

static uint32_t memory[WORDS], state = 1;
static volatile double sink;

static uint32_t next(void)
{
    state = state * 1664525 + 1013904223;
    return state >> 12;
}

static void work(int kind, int steps)
{
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        if (kind == 0)
            sum += next();
        else if (kind == 1)
            sum += sin(i);
        else if (kind == 2)
            sum += memory[next() % WORDS]++;
        else if (next() & 1)
            sink = i;
    }
    sink = sum;
}

int main(int argc, char **argv)
{
    int frames = argc > 1 ? atoi(argv[1]) : 400, slower = argc > 2 ? atoi(argv[2]) : -1;
    TKL_FRAME("game");
    for (int frame = 0; frame < frames; frame++) {
        for (int system = 0; system < SYSTEMS; system++) {
            char name[32];
            int length = snprintf(name, sizeof name, "System %d", system);
            int steps = (200 << system / 4 % 5) * (90 + (int)(next() % 21)) / 100;
            TKL_BEGIN_TEXT(name, (size_t)length);
            work(system % 4, system == slower ? steps * 115 / 100 : steps);
            TKL_END();
        }
        TKL_FRAME("game");
    }
    return 0;
}
