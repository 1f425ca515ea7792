// What a fuzzer does with any trace that it manages to open.
#pragma once

#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Opens the bytes as a trace of whatever format, reads every block, and runs the analyses.
void fuzz_trace(struct tkl_str bytes);
