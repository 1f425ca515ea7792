#include "base/str.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tkl_str_hash(struct tkl_str s)
{
    return XXH3_64bits(s.size ? s.data : "", s.size);
}

uint64_t tkl_checksum(const void *data, size_t size)
{
    return tkl_str_hash((struct tkl_str){data, size});
}
