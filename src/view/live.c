#include "view/live.h"

#include "model/follower.h"
#include "os/clock.h"
#include "os/path.h"

#define LEAST_PAUSE_NS 200000000
#define PAUSE_RATIO 4 // to the time that a look took, which keeps looking to a fifth of a core

struct watch {
    struct tkl_live_file file;
    struct tkl_follower *follower;
    int64_t size_bytes;
};

// NULL if it has not grown. Failures are the recorder's to report, and leave the last scene up.
static struct tkl_trace *look(struct watch *watch)
{
    const char *path = watch->file.path;
    struct tkl_error err;
    struct tkl_trace *trace = NULL;
    struct tkl_file file;
    if (watch->file.is_complete) {
        trace = tkl_trace_open(path, NULL, &err);
    } else if (watch->file.is_tkl) {
        if (watch->follower || (watch->follower = tkl_follower_create(path, &err)))
            tkl_follower_look(watch->follower, &trace, &err);
    } else if (tkl_file_open(&file, path, &err)) {
        trace = file.size_bytes != watch->size_bytes ? tkl_trace_open(path, NULL, &err) : NULL;
        watch->size_bytes = file.size_bytes;
        tkl_file_close(&file);
    }
    return trace;
}

static void show(struct tkl_live *live, const struct tkl_live_file *file, struct tkl_trace *trace)
{
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    if (bounds.start_ts == bounds.end_ts && !file->is_complete) {
        tkl_trace_destroy(trace);
        return;
    }
    struct tkl_scene *scene = tkl_scene_create(
        trace, &TKL_FILTER_ALL, &(struct tkl_frame_options){0},
        file->is_tkl ? live->outlines : NULL, !file->is_complete, &(struct tkl_error){0});
    if (scene)
        tkl_viewer_show(live->viewer, tkl_path_name(file->path), scene);
}

static bool has_news(const struct tkl_live *live, const struct tkl_live_file *known)
{
    return live->file.number != known->number || live->file.is_complete != known->is_complete;
}

static void follow(void *context)
{
    struct tkl_live *live = context;
    struct watch watch = {0};
    tkl_os_thread_lower_priority();
    for (int64_t pause_ns = 0;;) {
        tkl_mutex_lock(&live->mutex);
        while (watch.file.is_complete && !has_news(live, &watch.file))
            tkl_condition_wait(&live->changed, &live->mutex);
        if (!has_news(live, &watch.file))
            tkl_condition_wait_for(&live->changed, &live->mutex, pause_ns);
        if (has_news(live, &watch.file)) {
            tkl_follower_destroy(watch.follower);
            watch = (struct watch){live->file};
        }
        tkl_mutex_unlock(&live->mutex);
        int64_t start_ns = tkl_monotonic_ns();
        struct tkl_trace *trace = look(&watch);
        if (trace)
            show(live, &watch.file, trace);
        pause_ns = TKL_MAX(PAUSE_RATIO * (tkl_monotonic_ns() - start_ns), LEAST_PAUSE_NS);
    }
}

bool tkl_live_follow(struct tkl_live *live, const char *path, bool is_tkl, struct tkl_error *err)
{
    tkl_mutex_lock(&live->mutex);
    if (is_tkl) {
        live->outline_store.memory_left = TKL_OUTLINE_MEMORY_BYTES;
        live->outlines = tkl_outlines_create(&live->outline_store);
    }
    bool is_running = live->file.number || tkl_os_thread_start(&live->thread, follow, live);
    live->file = (struct tkl_live_file){.number = live->file.number + is_running, .is_tkl = is_tkl};
    snprintf(live->file.path, sizeof live->file.path, "%s", path);
    tkl_condition_wake_all(&live->changed);
    tkl_mutex_unlock(&live->mutex);
    return is_running || tkl_fail_memory(err);
}

void tkl_live_finish(struct tkl_live *live, const char *path)
{
    tkl_mutex_lock(&live->mutex);
    live->file.is_complete |= !path || strcmp(path, live->file.path) == 0;
    tkl_condition_wake_all(&live->changed);
    tkl_mutex_unlock(&live->mutex);
}
