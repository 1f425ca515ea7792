// Decoded pages, of which the least recently used go first.
#include "sql/cache.h"

#define EVICTED 1 // in the map, in place of a page's address

struct tkl_cached_page {
    struct tkl_page page;
    uint64_t key[2];
    size_t size_bytes;
    size_t users;
    struct tkl_cached_page *older, *newer;
};

static void unlink_page(struct tkl_page_cache *cache, struct tkl_cached_page *entry)
{
    *(entry == cache->oldest ? &cache->oldest : &entry->older->newer) = entry->newer;
    *(entry == cache->newest ? &cache->newest : &entry->newer->older) = entry->older;
}

static void destroy(struct tkl_cached_page *entry)
{
    if (entry)
        tkl_page_deinit(&entry->page);
    free(entry);
}

void tkl_page_cache_clear(struct tkl_page_cache *cache)
{
    for (struct tkl_cached_page *entry = cache->oldest, *next; entry; entry = next) {
        next = entry->newer;
        destroy(entry);
    }
    tkl_map_deinit(&cache->pages);
    tkl_decoder_deinit(&cache->decoder);
    *cache = (struct tkl_page_cache){0};
}

// Evicts down to the limit. Returns an entry to fill, with the memory of an evicted one if any.
static struct tkl_cached_page *make_room(struct tkl_page_cache *cache, size_t limit_bytes)
{
    struct tkl_cached_page *spare = NULL;
    while (cache->oldest && cache->size_bytes > limit_bytes) {
        destroy(spare);
        spare = cache->oldest;
        unlink_page(cache, spare);
        cache->size_bytes -= spare->size_bytes;
        tkl_map_find(&cache->pages, spare->key[0], spare->key[1])->value = EVICTED;
    }
    return spare ? spare : calloc(1, sizeof *spare);
}

const struct tkl_page *tkl_page_cache_get(struct tkl_page_cache *cache,
                                          const struct tkl_sql_table *table, struct tkl_place place,
                                          uint32_t columns)
{
    uint64_t where = (uintptr_t)place.segment;
    uint64_t what = (uint64_t)place.block << TKL_SQL_MAX_COLUMNS | columns;
    uint64_t known = tkl_map_get(&cache->pages, what, where);
    if (known > EVICTED) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds numbers
        struct tkl_cached_page *entry = (struct tkl_cached_page *)(uintptr_t)known;
        if (entry->users++ == 0)
            unlink_page(cache, entry);
        return &entry->page;
    }

    struct tkl_cached_page *entry =
        make_room(cache, TKL_MIN(cache->earned_bytes, table->source->spare_bytes));
    if (!entry)
        return NULL;
    *entry = (struct tkl_cached_page){entry->page, {what, where}, .users = 1};
    entry->page.columns = columns;
    if (!tkl_sql_table_load(table, place, &cache->decoder, &entry->page) ||
        !tkl_map_set(&cache->pages, what, where, (uintptr_t)entry)) {
        destroy(entry);
        return NULL;
    }
    entry->size_bytes =
        sizeof *entry + entry->page.storage.capacity * sizeof(int64_t) + entry->page.boxes.capacity;
    cache->size_bytes += entry->size_bytes;
    if (known == EVICTED)
        cache->earned_bytes += entry->size_bytes;
    return &entry->page;
}

void tkl_page_cache_release(struct tkl_page_cache *cache, const struct tkl_page *page)
{
    struct tkl_cached_page *entry = (struct tkl_cached_page *)page;
    if (!entry || --entry->users > 0)
        return;
    entry->older = cache->newest;
    entry->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
    cache->newest = entry;
}
