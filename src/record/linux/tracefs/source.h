// Scheduling with its states and wakers, GPU jobs and markers, from the kernel's tracefs.
#pragma once

#include "record/source.h"

// With TICKLINE_TRACEFS=off this does nothing at all.
struct tkl_source *tkl_tracefs_source_open(struct tkl_sources *sources);

// By TICKLINE_TRACEFS.
bool tkl_tracefs_is_switched_off(void);
