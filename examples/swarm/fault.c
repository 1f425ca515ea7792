#include "fault.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define FAULT_SECONDS 0.3

static _Atomic enum fault planted;
static _Atomic double deadline;

enum fault fault_named(const char *name)
{
    static const char *const names[] = {"", "slower", "calls", "lock", "chain", "rival", "sleep"};
    enum fault fault = FAULT_SLEEP;
    while (fault != FAULT_NONE && strcmp(name, names[fault]) != 0)
        fault--;
    return fault;
}

void fault_plant(enum fault fault)
{
    planted = fault;
}

bool fault_lasts(enum fault fault)
{
    if (fault != planted)
        return false;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    if (deadline == 0)
        deadline = now + FAULT_SECONDS;
    return now < deadline;
}
