// Each thread's open zones, for a dialect that writes a zone only when it ends. All copies of the
// probe in a process share them, so a zone may begin in one library and end in another.
#pragma once

#include "probe/linux/marker_line.h"

#define TKL_OPEN_ZONES 63 // which fit 64 KiB

struct tkl_open_zones {
    struct tkl_open_zones *next;
    _Atomic int32_t tid;
    // Shared with the thread's signal handlers.
    volatile uint32_t depth; // may pass TKL_OPEN_ZONES
    volatile bool is_ending;
    struct tkl_open_zone {
        uint64_t start_ns;
        struct tkl_line line; // a copy of the name, whose library may be gone by the end
    } zones[TKL_OPEN_ZONES];
};

bool tkl_open_zones_start(void);
// This thread's, or NULL if there is no memory. Keeps errno.
struct tkl_open_zones *tkl_open_zones_get(void);
