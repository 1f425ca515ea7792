// Copies the part of a trace that a filter selects into a builder, which may hold other things.
//
// Nothing is cut: a zone or span that reaches into the range keeps its start, end, depth, self time
// and arguments, and so does a zone that ends just as the range starts. A counter also keeps its
// last value from before the range. A flow is kept if both of its zones are. Threads that live in
// the range come along, and whatever else the rows refer to, all under new ids. `stats`, `metadata`
// and `event_type` tell of the whole trace, and are copied whole.
#pragma once

#include "model/builder.h"
#include "model/filter.h"

// No other thread may be reading the trace. See also tkl_builder_confine.
bool tkl_builder_copy(struct tkl_builder *builder, struct tkl_trace *trace,
                      const struct tkl_filter *filter, struct tkl_error *err);
