// A whole conversion: from a trace, or part of one, to a file that appears whole or not at all.
#pragma once

#include "export/export.h"

// Writes to `export->file` or its stream. What the filter selects is first cut out, if the format
// takes none. No other thread may be reading the trace.
bool tkl_convert(const struct tkl_exporter *exporter, struct tkl_export export,
                 struct tkl_error *err);

// A new trace of what the filter selects, or NULL.
struct tkl_trace *tkl_trace_cut(struct tkl_trace *trace, const struct tkl_filter *filter,
                                struct tkl_error *err);
