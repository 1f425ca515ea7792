#include "base/huge_pages.h"

#include <stdint.h>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>

#define LEAST_BYTES ((size_t)4 << 20) // holds a whole huge page wherever it starts

void *tkl_prefer_huge_pages(void *memory, size_t size_bytes)
{
    if (!memory || size_bytes < LEAST_BYTES)
        return memory;
    // From the start of the page, since realloc cannot move a mapping that advice has split.
    size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - before, before + size_bytes, MADV_HUGEPAGE);
    return memory;
}
#else
void *tkl_prefer_huge_pages(void *memory, size_t size_bytes)
{
    (void)size_bytes;
    return memory;
}
#endif
