#include "view/scene.h"

struct tkl_scene *tkl_scene_create(struct tkl_trace *trace, const struct tkl_filter *filter,
                                   const struct tkl_frame_options *options,
                                   struct tkl_outlines *outlines, struct tkl_error *err)
{
    struct tkl_scene *scene = malloc(sizeof *scene);
    if (!scene) {
        tkl_trace_destroy(trace);
        tkl_fail_memory(err);
        return NULL;
    }
    *scene = (struct tkl_scene){trace, *filter, .holders = 1, .owns_outlines = !outlines,
                                .outline_store.memory_left = TKL_OUTLINE_MEMORY_BYTES};
    scene->outlines = outlines ? outlines : tkl_outlines_create(&scene->outline_store);
    if ((scene->outlines || tkl_fail_memory(err)) &&
        tkl_frame_times_init(&scene->frames, trace, filter, options, err))
        return scene;
    tkl_scene_release(scene);
    return NULL;
}

struct tkl_scene *tkl_scene_hold(struct tkl_scene *scene)
{
    if (scene)
        scene->holders++;
    return scene;
}

void tkl_scene_release(struct tkl_scene *scene)
{
    if (!scene || --scene->holders)
        return;
    if (scene->owns_outlines)
        tkl_outlines_destroy(scene->outlines);
    tkl_store_deinit(&scene->outline_store);
    tkl_frame_times_deinit(&scene->frames);
    tkl_trace_destroy(scene->trace);
    free(scene);
}
