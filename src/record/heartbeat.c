#include "record/heartbeat.h"

#define BEAT_NS 80000000

static void beat(void *context)
{
    struct tkl_heartbeat *heartbeat = context;
    tkl_mutex_lock(&heartbeat->mutex);
    while (heartbeat->running) {
        for (size_t i = 0; i < heartbeat->words.count; i++)
            atomic_fetch_add_explicit(heartbeat->words.items[i], 1, memory_order_relaxed);
        tkl_condition_wait_for(&heartbeat->stop_requested, &heartbeat->mutex, BEAT_NS);
    }
    tkl_mutex_unlock(&heartbeat->mutex);
}

bool tkl_heartbeat_start(struct tkl_heartbeat *heartbeat, struct tkl_error *err)
{
    heartbeat->running = true;
    if (tkl_os_thread_start(&heartbeat->thread, beat, heartbeat))
        return true;
    heartbeat->running = false;
    return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot start a thread");
}

void tkl_heartbeat_stop(struct tkl_heartbeat *heartbeat)
{
    if (!heartbeat->running)
        return;
    tkl_mutex_lock(&heartbeat->mutex);
    heartbeat->running = false;
    tkl_condition_wake_one(&heartbeat->stop_requested);
    tkl_mutex_unlock(&heartbeat->mutex);
    tkl_os_thread_join(&heartbeat->thread);
    free(heartbeat->words.items);
}

bool tkl_heartbeat_add(struct tkl_heartbeat *heartbeat, _Atomic uint32_t *word)
{
    tkl_mutex_lock(&heartbeat->mutex);
    bool added = tkl_array_push(&heartbeat->words, word);
    tkl_mutex_unlock(&heartbeat->mutex);
    return added;
}

void tkl_heartbeat_remove(struct tkl_heartbeat *heartbeat, const _Atomic uint32_t *word)
{
    tkl_mutex_lock(&heartbeat->mutex);
    for (size_t i = 0; i < heartbeat->words.count; i++)
        if (heartbeat->words.items[i] == word)
            heartbeat->words.items[i] = heartbeat->words.items[--heartbeat->words.count];
    tkl_mutex_unlock(&heartbeat->mutex);
}
