// What tells this machine and this boot of it from others, and how its clocks stand.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tkl_machine {
    char host_name[256], boot_id[40]; // empty where the system does not say
    // Read together. The first is tkl_monotonic_ns, and one that the system lacks is 0.
    int64_t monotonic_ns, realtime_ns, boot_ns, raw_ns;
    bool is_windows;
};

struct tkl_machine tkl_machine_now(void);
