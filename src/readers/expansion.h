// How much compressed data may expand to. A few kilobytes can stand for terabytes, which would take
// hours to read and might fill the scratch disk.
#pragma once

#include "base/error.h"

#define TKL_FREE_EXPANSION_BYTES (INT64_C(1) << 30) // the largest ring file, which may be blank
#define TKL_MAX_EXPANSION 2048                      // twice what gzip can reach

static inline bool tkl_expansion_check(int64_t expanded_bytes, int64_t source_bytes,
                                       struct tkl_error *err)
{
    return (expanded_bytes - TKL_FREE_EXPANSION_BYTES) / TKL_MAX_EXPANSION <= source_bytes ||
           tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                    "expands past the limit of 1 GiB plus 2,048 times its size");
}
