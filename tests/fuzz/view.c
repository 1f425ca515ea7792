// Asks a viewer anything, of traces that have some of everything. Each line of the input is a
// question: its name, a space, its query, a space, and its text.
#include <stdlib.h>

#include "view/viewer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct tkl_viewer *view(const char *path)
{
    struct tkl_error err;
    struct tkl_viewer *viewer = tkl_viewer_create(&err);
    struct tkl_trace *trace = tkl_trace_open(path, NULL, &err);
    struct tkl_scene *scene =
        trace ? tkl_scene_create(trace, &TKL_FILTER_ALL, &(struct tkl_frame_options){0}, NULL,
                                 false, &err)
              : NULL;
    if (!viewer || !scene)
        abort();
    tkl_viewer_show(viewer, path, scene);
    return viewer;
}

#define FIXTURE(name) TKL_SOURCE_DIR "/tests/fixtures/" name

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {
        FIXTURE("tkl/version-1.tkl"),
        FIXTURE("json/phases.json"),
        FIXTURE("utrace/frames.utrace"),
        FIXTURE("utrace/loggers.utrace"),
        FIXTURE("perfetto/samples.pftrace"),
        FIXTURE("perfetto/kernel-loss.pftrace"),
        FIXTURE("perfetto/kernel-scheduling.pftrace"),
    };
    static struct tkl_viewer *viewers[TKL_COUNT_OF(paths)];
    struct tkl_str input = {(const char *)data, size};
    for (int count = 0; input.size && count < 24; count++) {
        struct tkl_str line = tkl_str_take(&input, '\n');
        struct tkl_str name = tkl_str_take(&line, ' '), query = tkl_str_take(&line, ' ');
        if (tkl_str_is(name, "sql")) // which may run for ever, and has a fuzzer of its own
            continue;
        char *text = strndup(line.data, line.size);
        for (size_t i = 0; text && i < TKL_COUNT_OF(paths); i++) {
            struct tkl_buffer out = {0};
            viewers[i] = viewers[i] ? viewers[i] : view(paths[i]);
            tkl_viewer_answer(viewers[i], name, query, text, &out, &(struct tkl_error){0});
            tkl_buffer_deinit(&out);
        }
        free(text);
    }
    return 0;
}
