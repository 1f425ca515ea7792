// The wrappers that are decoded as they are read.
#pragma once

#include "readers/input.h"

bool tkl_unwrap_gzip(struct tkl_input *input, struct tkl_error *err);
// One stream; whatever follows it is ignored.
bool tkl_unwrap_zlib(struct tkl_input *input, struct tkl_error *err);
bool tkl_unwrap_zstd(struct tkl_input *input, struct tkl_error *err);
bool tkl_unwrap_utf16(struct tkl_input *input, struct tkl_error *err);
