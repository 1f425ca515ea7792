// The scenes of several processes, or several copies of the probe.
#include "scenes.h"

#include <pthread.h>

// Plays a scene in another process while a third plays `everything`.
static void beside_everything(const char *name)
{
    intptr_t first = spawn_scene(name, "4"), second = spawn_scene("everything", "-");
    CHECK(reap(first) == 0 && reap(second) == 0);
}

static void children(const char *count)
{
    intptr_t started[64];
    int end = atoi(count);
    CHECK(end <= 64);
    for (int i = 0; i < end; i++)
        started[i] = spawn_scene("pairs", "1000");
    for (int i = 0; i < end; i++)
        CHECK(reap(started[i]) == 0);
}

static void *use_plugin(void *path)
{
    void *library = open_library(path);
    CHECK(library);
    void (*run)(void) = library_function(library, "plugin_run");
    run();
    TKL_BEGIN("host");
    run();
    TKL_END();
    close_library(library);
    return NULL;
}

static void plugin(const char *path)
{
    use_plugin((void *)path);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_plugin, (void *)path) == 0);
    pthread_join(thread, NULL);
}

const struct scene process_scenes[] = {
    {"beside-everything", beside_everything},
    {"children", children},
    {"plugin", plugin},
    {NULL, NULL},
};
