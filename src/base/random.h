// Repeatable pseudo-random numbers (SplitMix64). The state is the seed.
#pragma once

#include "base/compiler.h"

static inline uint64_t tkl_random(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

// From 0 to limit - 1.
static inline uint64_t tkl_random_below(uint64_t *state, uint64_t limit)
{
    return tkl_mul_high(tkl_random(state), limit);
}
