// Context switches and stack samples from perf_event_open, which needs no privileges.
#pragma once

#include "record/source.h"

struct tkl_source *tkl_perf_source_open(struct tkl_sources *sources);
