// Makes one frame slow on purpose, for a known reason, to see whether `tickline why` finds it.
#pragma once

#include <stdbool.h>

enum fault {
    FAULT_NONE,
    FAULT_SLOWER, // a zone takes longer
    FAULT_CALLS,  // a zone is run many times
    FAULT_LOCK,   // another thread holds a lock
    FAULT_CHAIN,  // a job waits for a job
    FAULT_RIVAL,  // another program takes the CPU: see hog.c
    FAULT_SLEEP,
};

#define FAULT_NAMES "slower, calls, lock, chain, rival or sleep"

// FAULT_NONE if there is none of that name.
enum fault fault_named(const char *name);
void fault_plant(enum fault fault);
// Whether this one is planted, and less than 0.3 s has passed since that was first asked.
bool fault_lasts(enum fault fault);
