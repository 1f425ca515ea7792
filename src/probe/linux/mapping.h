// What regions and ring files both need to get their memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

static inline void *tkl_probe_map(size_t size_bytes, int flags, int descriptor)
{
    void *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

// The limit on files holds for a memfd too, and passing it raises a signal that kills.
static inline bool tkl_probe_within_file_limit(size_t size_bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size_bytes <= limit.rlim_cur;
}
