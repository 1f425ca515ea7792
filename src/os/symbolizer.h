// Asks llvm-symbolizer for the functions of a Windows binary. It gets no environment, and so knows
// of no symbol server and no debuginfod.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// `addresses` count from the image's base. Take their answers from `answers`, in the same order.
bool tkl_symbolizer_run(const char *path, const uint64_t *addresses, size_t count,
                        struct tkl_buffer *answers, struct tkl_error *err);

// The next function's name; empty if it is not known.
struct tkl_str tkl_symbolizer_take(struct tkl_str *answers);
