// Makes the outlines that a scene lacks, in the background: first those that are on the screen.
#pragma once

#include "os/pool.h"
#include "view/scene.h"

#define TKL_MOST_WANTED 64

// A zeroed one is ready. It must not move, and its threads last as long as the process.
struct tkl_outliner {
    struct tkl_mutex mutex;
    struct tkl_condition has_work;
    struct tkl_scene *scene;
    const struct tkl_stream *wanted[TKL_MOST_WANTED];
    size_t wanted_count;
    size_t kind, stream; // the next of the others
    unsigned thread_count;
    struct tkl_os_thread threads[TKL_MAX_WORKERS];
};

// Drops the scene before it.
void tkl_outliner_take(struct tkl_outliner *outliner, struct tkl_scene *scene);
// A picture had to leave out part of this stream. Any thread.
void tkl_outliner_want(struct tkl_outliner *outliner, const struct tkl_scene *scene,
                       const struct tkl_stream *stream);
