// trace.dat, the file of trace-cmd: copies of the kernel's ring buffers and of their descriptions.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_tracedat_reader;
