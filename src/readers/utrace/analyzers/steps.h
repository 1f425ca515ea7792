// Cycles that are sent as steps from 0: UE 4's frames, and stats. A late connection or a gap loses
// steps, which leaves the sum too small. It is then moved up to the whole cycles that its thread
// has sent, so it closes in on the truth from below.
#pragma once

#include "readers/utrace/analyzers/import.h"

// For what is worked out from a thread's earlier events, once some of those are lost.
extern const struct tkl_stat tkl_utrace_stat_adrift;

struct tkl_utrace_stepped {
    uint64_t cycle;
    bool is_adrift; // steps were lost
};

// If the first step was lost, the latest frame stands in for it.
void tkl_utrace_step(struct tkl_utrace_import *import, const struct tkl_utrace_event *event,
                     struct tkl_utrace_stepped *stepped, uint64_t step);

// The latest whole cycle that a thread of UE 4 is known to have sent, or 0.
static inline uint64_t tkl_utrace_passed_cycle(const struct tkl_utrace_import *import,
                                               uint32_t thread)
{
    return tkl_map_get(&import->passed_cycles, thread, 0);
}

// The latest step was taken after `passed_cycle`. Returns how far that moves it.
static inline uint64_t tkl_utrace_catch_up(struct tkl_utrace_stepped *stepped,
                                           uint64_t passed_cycle)
{
    uint64_t lag = stepped->is_adrift ? passed_cycle - TKL_MIN(passed_cycle, stepped->cycle) : 0;
    stepped->cycle += lag;
    return lag;
}
