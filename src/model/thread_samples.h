// Samples are one stream. This indexes them by thread, as streams of TKL_KIND_THREAD_SAMPLE, so
// that each thread's can be sketched alone.
#pragma once

#include "model/trace.h"

#define TKL_MOST_INDEXED_SAMPLES 20000000 // what takes half a second; more get no index

// No other thread may be using the trace.
bool tkl_trace_index_samples(struct tkl_trace *trace, struct tkl_error *err);
