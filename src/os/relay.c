#include "os/relay.h"

#include <stdlib.h>

#include "os/pool.h"

#define SLOTS_PER_WORKER 3

// A worker has a slot from when it is submitted until it is waited for.
struct slot {
    struct tkl_task task;
    struct tkl_strand strand;
    bool (*work)(void *piece);
    void *piece;
    bool has_memory;
};

static void work_on(struct tkl_task *task)
{
    struct slot *slot = (struct slot *)task;
    slot->has_memory = slot->work(slot->piece);
}

static bool run(struct tkl_relay *relay, struct tkl_pool *pool, struct slot *slots,
                struct tkl_error *err)
{
    size_t count = SLOTS_PER_WORKER * tkl_worker_count();
    for (size_t filled = 0, taken = 0; !relay->stopped; taken++) {
        for (; !relay->filled_last && filled < taken + count; filled++) {
            struct slot *slot = &slots[filled % count];
            if (!slot->piece)
                *slot = (struct slot){{work_on}, {0}, relay->work, calloc(1, relay->piece_size)};
            if (!(slot->piece ? relay->fill(relay, slot->piece, err) : tkl_fail_memory(err)))
                return false;
            tkl_pool_submit(pool, &slot->strand, &slot->task);
        }
        if (taken == filled)
            break;
        struct slot *slot = &slots[taken % count];
        tkl_pool_wait(pool, &slot->strand);
        if (!(slot->has_memory ? relay->take(relay, slot->piece, err) : tkl_fail_memory(err)))
            return false;
    }
    return true;
}

bool tkl_relay_run(struct tkl_relay *relay, struct tkl_error *err)
{
    struct slot slots[SLOTS_PER_WORKER * TKL_MAX_WORKERS] = {0};
    struct tkl_pool *pool = tkl_pool_create();
    bool ok = pool ? run(relay, pool, slots, err) : tkl_fail_memory(err);
    tkl_pool_destroy(pool);
    for (size_t i = 0; i < TKL_COUNT_OF(slots) && slots[i].piece; i++) {
        relay->deinit(slots[i].piece);
        free(slots[i].piece);
    }
    return ok;
}
