// perf.data, as `perf record` writes it to a file or a pipe.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_perf_reader;
