// The contents of a .tkl, as records for `dump`: its tables row by row, its zones track by track.
#pragma once

#include "model/trace.h"
#include "readers/reader.h"

// As tkl_trace_dump.
struct tkl_trace *tkl_dump_file(struct tkl_input *input, struct tkl_record_sink *sink,
                                struct tkl_error *err);
