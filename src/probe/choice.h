// Which recorder a process reports to: the one that started it, else one on the control page.
#pragma once

#include "probe/system.h"

struct tkl_probe_choice {
    char recorder[TKL_WIRE_RECORDER_BYTES]; // copied, as the program may clear its environment
    bool system_clock;
    const struct tkl_wire_offer *offer; // NULL for the one that started it
    uint32_t number;                    // the offer's, when it was taken
};

// Each is false if that names no recorder for this process.
bool tkl_choice_from_environment(struct tkl_probe_choice *choice);
bool tkl_choice_from_offer(struct tkl_probe_choice *choice, const struct tkl_wire_offer *offer);

bool tkl_choice_is_withdrawn(const struct tkl_probe_choice *choice);
