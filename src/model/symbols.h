// Gives function names to the frames of a finished trace that have only addresses.
#pragma once

#include "model/symbol_files.h"

// Zones that stand for those frames are renamed too. No other thread may be reading the trace.
bool tkl_trace_symbolize(struct tkl_trace *trace, const struct tkl_symbol_files *files,
                         struct tkl_error *err);
