// Large regions straight from the system.
#pragma once

#include <stddef.h>

#define TKL_HUGE_PAGE_BYTES ((size_t)2 << 20)

// Zeroed, or NULL. Multiples of TKL_HUGE_PAGE_BYTES ask for huge pages, which are several times
// cheaper to touch for the first time.
void *tkl_pages_alloc(size_t size_bytes);
void tkl_pages_free(void *pages, size_t size_bytes);

// What this process may use: the least of the machine's memory, its limits and its control group's.
size_t tkl_memory_allowed(void);
