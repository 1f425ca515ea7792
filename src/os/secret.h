// Bytes that nobody can guess.
#pragma once

#include "base/error.h"

// `size` is at most 256.
bool tkl_secret_bytes(void *bytes, size_t size, struct tkl_error *err);
