// Opens a trace of any format, told by its content.
#pragma once

#include "model/trace.h"
#include "readers/reader.h"

// `options` may be NULL in each of these.

struct tkl_trace *tkl_trace_open(const char *path, const struct tkl_read_options *options,
                                 struct tkl_error *err);
struct tkl_trace *tkl_trace_read(struct tkl_input *input, const struct tkl_read_options *options,
                                 struct tkl_error *err);

// Streams the source's records. Returns a trace whose `stats` tell what was lost.
struct tkl_trace *tkl_trace_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                                 struct tkl_error *err);
