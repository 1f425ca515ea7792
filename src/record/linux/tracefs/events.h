// The kernel's events that are recorded, where it has them.
#pragma once

#include <stddef.h>

// Whom an event is about, which decides whether it is kept.
enum tkl_tracefs_role {
    TKL_ROLE_NONE,
    TKL_ROLE_SWITCH,
    TKL_ROLE_WAKING,
    TKL_ROLE_BIRTH,
    TKL_ROLE_DEATH,
    TKL_ROLE_RENAME,
    TKL_ROLE_WAIT,   // tells why a task was blocked
    TKL_ROLE_WRITER, // belongs to the running thread, and is kept for every program
    TKL_ROLE_DEVICE, // belongs to no thread
};

struct tkl_tracefs_event {
    const char *folder; // under events/
    enum tkl_tracefs_role role;
};

// Up to one with no folder. Each has a row in readers/kernel/tracepoints.c.
extern const struct tkl_tracefs_event tkl_tracefs_events[];
