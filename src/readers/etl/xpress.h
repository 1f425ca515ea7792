// Expands the plain LZ77 "XPRESS" of [MS-XCA], section 2.4. libfwnt can too, but takes most of
// the time that a whole load may.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TKL_XPRESS_SLACK 64 // bytes after both buffers that may be touched

// Returns how many bytes it made: fewer than `out_size` if the input is cut short or damaged.
size_t tkl_xpress_expand(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);
