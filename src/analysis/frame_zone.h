// Frames for a trace that has none, or not the right ones.
#pragma once

#include "model/filter.h"

// Replaces the trace's frames with one for each outermost zone of this name, on the threads that
// the filter selects. They are numbered from the start of the trace, whatever the filter's times.
// Fails if there is no such zone.
bool tkl_use_zone_as_frame(struct tkl_trace *trace, const struct tkl_filter *filter,
                           const char *name, struct tkl_error *err);
