// Decoded pages, kept for the joins that come back to them. The cache starts empty and grows only
// when it has had to decode a page again, so a single pass over a large table costs no memory.
#pragma once

#include "sql/table.h"

// A zeroed one is empty. It borrows the memory that nothing else has taken.
struct tkl_page_cache {
    size_t earned_bytes, size_bytes;
    struct tkl_map pages;
    struct tkl_cached_page *oldest, *newest; // of those not in use
    struct tkl_decoder decoder;
};

// Every page must have been released.
void tkl_page_cache_clear(struct tkl_page_cache *cache);

// The page stays until released. NULL when memory runs out.
const struct tkl_page *tkl_page_cache_get(struct tkl_page_cache *cache,
                                          const struct tkl_sql_table *table, struct tkl_place place,
                                          uint32_t columns);
// `page` may be NULL.
void tkl_page_cache_release(struct tkl_page_cache *cache, const struct tkl_page *page);
