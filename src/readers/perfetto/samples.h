// PerfSample: a thread's call stack at one moment.
#pragma once

#include "readers/perfetto/sequence.h"

void tkl_read_perf_sample(struct tkl_sequence *sequence, struct tkl_cursor in, int64_t ts);
