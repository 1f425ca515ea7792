// Nothing runs as a thread exits, since the copy that would run it may have been unloaded. Instead
// a new thread takes over the memory of one that is gone.
#include "probe/linux/open_zones.h"

#include <sys/mman.h>

#define OPEN_ZONES_MOST_TRIES 16

static struct open_zones_pool {
    bool has_key;
    pthread_key_t key;
    _Atomic(struct tkl_open_zones *) first, next_to_try;
} open_zones_own_pool, *open_zones_pool;

static TKL_PROBE_THREAD_LOCAL struct tkl_open_zones *open_zones_mine;

static void open_zones_forked(void)
{
    struct tkl_open_zones *zones =
        open_zones_mine ? open_zones_mine : pthread_getspecific(open_zones_pool->key);
    if (zones) {
        zones->tid = tkl_system_thread_id();
        zones->depth = 0;
    }
}

bool tkl_open_zones_start(void)
{
    struct open_zones_pool *pool = tkl_system_named_place("tickline-zones-1", sizeof *pool);
    open_zones_pool = pool = pool ? pool : &open_zones_own_pool;
    pool->has_key = pool->has_key || pthread_key_create(&pool->key, NULL) == 0;
    return pool->has_key && pthread_atfork(NULL, NULL, open_zones_forked) == 0;
}

static struct tkl_open_zones *open_zones_take_over(struct open_zones_pool *pool, int32_t tid)
{
    struct tkl_open_zones *zones = pool->next_to_try;
    for (int i = 0; i < OPEN_ZONES_MOST_TRIES && pool->first; i++) {
        zones = zones ? zones : pool->first;
        pool->next_to_try = zones->next;
        int32_t owner = zones->tid;
        if (tkl_system_thread_is_gone(owner) &&
            atomic_compare_exchange_strong(&zones->tid, &owner, tid)) {
            zones->depth = 0;
            zones->is_ending = false;
            return zones;
        }
        zones = zones->next;
    }
    return NULL;
}

static struct tkl_open_zones *open_zones_add(struct open_zones_pool *pool, int32_t tid)
{
    struct tkl_open_zones *zones =
        mmap(NULL, sizeof *zones, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zones == MAP_FAILED)
        return NULL;
    zones->tid = tid;
    while (!atomic_compare_exchange_weak(&pool->first, &zones->next, zones))
        continue;
    return zones;
}

static TKL_PROBE_OUT_OF_LINE struct tkl_open_zones *open_zones_find(struct open_zones_pool *pool)
{
    struct tkl_system_saved saved = tkl_system_enter();
    int32_t tid = tkl_system_thread_id();
    struct tkl_open_zones *zones = pthread_getspecific(pool->key);
    zones = zones ? zones : open_zones_take_over(pool, tid);
    open_zones_mine = zones = zones ? zones : open_zones_add(pool, tid);
    pthread_setspecific(pool->key, zones); // last, as it may call an allocator that has zones
    tkl_system_leave(saved);
    return zones;
}

struct tkl_open_zones *tkl_open_zones_get(void)
{
    return TKL_PROBE_LIKELY(open_zones_mine) ? open_zones_mine : open_zones_find(open_zones_pool);
}
