// Opens a trace of any format, told by its content.
#pragma once

#include "model/trace.h"
#include "readers/reader.h"

// As tkl_trace_open, which is in <tickline/trace.h>. `options` may be NULL.
struct tkl_trace *tkl_trace_read(struct tkl_input *input, const struct tkl_read_options *options,
                                 struct tkl_error *err);

// Streams the source's records. Returns a trace whose `stats` tell what was lost.
struct tkl_trace *tkl_trace_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                                 struct tkl_error *err);
