// Rebuilds the index of a .tkl from its blocks.
#pragma once

#include "model/trace_state.h"

// Fills in the streams of a trace that has only its file. Fails if no block can be read.
bool tkl_trace_scan_file(struct tkl_trace *trace, struct tkl_error *err);

// Whether a stream of this kind in the trace's file can have so many rows. Names and catalog rows
// are held in arrays, which a few forged bytes must not make vast.
bool tkl_trace_can_hold(const struct tkl_trace *trace, int64_t kind, int64_t row_count);
