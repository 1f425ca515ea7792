// What a fuzzer does with any trace that it manages to open.
#pragma once

#include "readers/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Opens the bytes as a trace of whatever format, reads every block, and runs the analyses.
void fuzz_trace(struct tkl_str bytes);
// The same for an input, which it closes, and which may be NULL.
void fuzz_input(struct tkl_input *input);
