// The formats of a recording's tracepoints, from its tracing data.
#pragma once

#include "readers/kernel/event_format.h"
#include "readers/perf/header.h"

// The format of a sample's `raw`; NULL if it is no tracepoint, or one that is not described. Give
// `formats` its builder, and no more: the rest is read when it is first needed.
struct tkl_event_format *tkl_perf_format_of(struct tkl_event_formats *formats,
                                            const struct tkl_perf_header *header,
                                            const struct tkl_perf_record *sample);
