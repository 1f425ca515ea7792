#include "view/scene.h"

#include "model/thread_samples.h"

static void destroy(struct tkl_scene *scene)
{
    if (scene->owns_outlines)
        tkl_outlines_destroy(scene->outlines);
    tkl_store_deinit(&scene->outline_store);
    tkl_frame_times_deinit(&scene->frames);
    for (size_t i = 0; i < TKL_MOST_SERIES; i++)
        tkl_frame_times_deinit(&scene->series[i]);
    tkl_trace_destroy(scene->trace);
    free(scene);
}

struct tkl_scene *tkl_scene_create(struct tkl_trace *trace, const struct tkl_filter *filter,
                                   const struct tkl_frame_options *options,
                                   struct tkl_outlines *outlines, bool is_live,
                                   struct tkl_error *err)
{
    struct tkl_scene *scene = malloc(sizeof *scene);
    if (!scene) {
        tkl_trace_destroy(trace);
        tkl_fail_memory(err);
        return NULL;
    }
    *scene = (struct tkl_scene){trace,
                                *filter,
                                is_live,
                                .budget_ns = options->budget_ns,
                                .holders = 1,
                                .owns_outlines = !outlines,
                                .outline_store.memory_left = TKL_OUTLINE_MEMORY_BYTES};
    scene->outlines = outlines ? outlines : tkl_outlines_create(&scene->outline_store);
    // The index's last blocks would change as a recording grows, which an outline's may not.
    if ((scene->outlines || tkl_fail_memory(err)) &&
        (is_live || tkl_trace_index_samples(trace, err)) &&
        tkl_frame_times_init(&scene->frames, trace, filter, options, err))
        return scene;
    destroy(scene);
    return NULL;
}

const struct tkl_frame_times *tkl_scene_series(struct tkl_scene *scene, int64_t index,
                                               struct tkl_error *err)
{
    if ((uint64_t)index >= TKL_MIN(scene->frames.all_series.count, TKL_MOST_SERIES))
        return &scene->frames;
    const char *name =
        tkl_trace_name(scene->trace, scene->frames.all_series.items[index].name)->text;
    struct tkl_frame_options options = {name ? name : "", scene->budget_ns};
    struct tkl_frame_times *times = &scene->series[index];
    tkl_mutex_lock(&scene->series_mutex);
    bool ok = times->all_series.count ||
              tkl_frame_times_init(times, scene->trace, &scene->filter, &options, err);
    if (!ok) {
        tkl_frame_times_deinit(times);
        *times = (struct tkl_frame_times){0};
    }
    tkl_mutex_unlock(&scene->series_mutex);
    return ok ? times : NULL;
}

struct tkl_scene *tkl_scene_hold(struct tkl_scene *scene)
{
    if (scene)
        scene->holders++;
    return scene;
}

void tkl_scene_release(struct tkl_scene *scene)
{
    if (scene && !--scene->holders)
        destroy(scene);
}
