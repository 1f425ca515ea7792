// What the fuzzers share.
#pragma once

#include <stdlib.h>

#include "base/buffer.h"

struct tkl_input;

#define fuzz_require(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Opens the bytes as a trace of whatever format, reads every block, and runs the analyses.
void fuzz_trace(struct tkl_str bytes);
// The same for an input, which it closes, and which may be NULL.
void fuzz_input(struct tkl_input *input);

// A copy in which any blocks of a .tkl have right checksums, or no mutation would get past them.
struct tkl_buffer fuzz_mend_checksums(const uint8_t *data, size_t size);
// The path of a file that holds the bytes, until the next call.
const char *fuzz_file(const uint8_t *data, size_t size);
