#include "view/outliner.h"

#define OUTLINES_A_TURN 16

// The caller holds the mutex. NULL when there is nothing to do.
static const struct tkl_stream *choose(struct tkl_outliner *outliner)
{
    if (outliner->wanted_count)
        return outliner->wanted[outliner->wanted_count - 1];
    for (; outliner->scene && outliner->kind < TKL_KIND_COUNT; outliner->kind++) {
        size_t count;
        const struct tkl_stream *streams =
            tkl_trace_streams(outliner->scene->trace, (enum tkl_kind)outliner->kind, &count);
        if (outliner->stream < count)
            return &streams[outliner->stream];
        outliner->stream = 0;
    }
    return NULL;
}

// Likewise.
static void cross_off(struct tkl_outliner *outliner, const struct tkl_stream *stream)
{
    if (!outliner->wanted_count && choose(outliner) == stream)
        outliner->stream++;
    for (size_t i = 0; i < outliner->wanted_count; i++)
        if (outliner->wanted[i] == stream)
            outliner->wanted[i] = outliner->wanted[--outliner->wanted_count];
}

static void work(void *context)
{
    struct tkl_outliner *outliner = context;
    struct tkl_outline_work memory = {0};
    tkl_os_thread_lower_priority();
    tkl_mutex_lock(&outliner->mutex);
    for (;;) {
        const struct tkl_stream *stream = choose(outliner);
        if (!stream) {
            tkl_condition_wait(&outliner->has_work, &outliner->mutex);
            continue;
        }
        struct tkl_scene *scene = tkl_scene_hold(outliner->scene);
        tkl_mutex_unlock(&outliner->mutex);
        unsigned made = 0;
        while (made < OUTLINES_A_TURN &&
               tkl_outlines_advance(scene->outlines, &memory, scene->trace, stream))
            made++;
        tkl_mutex_lock(&outliner->mutex);
        if (made < OUTLINES_A_TURN && scene == outliner->scene)
            cross_off(outliner, stream);
        tkl_scene_release(scene);
    }
}

void tkl_outliner_take(struct tkl_outliner *outliner, struct tkl_scene *scene)
{
    tkl_mutex_lock(&outliner->mutex);
    struct tkl_scene *before = outliner->scene;
    outliner->scene = tkl_scene_hold(scene);
    outliner->wanted_count = outliner->stream = 0;
    // The cores are the game's while it runs, so only what is looked at is outlined then.
    outliner->kind = scene->is_live ? TKL_KIND_COUNT : TKL_KIND_ZONES;
    while (outliner->thread_count < (scene->is_live ? 1 : tkl_worker_count()) &&
           tkl_os_thread_start(&outliner->threads[outliner->thread_count], work, outliner))
        outliner->thread_count++;
    tkl_condition_wake_all(&outliner->has_work);
    tkl_mutex_unlock(&outliner->mutex);
    tkl_scene_release(before);
}

void tkl_outliner_want(struct tkl_outliner *outliner, const struct tkl_scene *scene,
                       const struct tkl_stream *stream)
{
    tkl_mutex_lock(&outliner->mutex);
    size_t i = 0;
    while (i < outliner->wanted_count && outliner->wanted[i] != stream)
        i++;
    if (scene == outliner->scene && i == outliner->wanted_count && i < TKL_MOST_WANTED) {
        outliner->wanted[outliner->wanted_count++] = stream;
        tkl_condition_wake_all(&outliner->has_work);
    }
    tkl_mutex_unlock(&outliner->mutex);
}
