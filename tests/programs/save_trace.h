// The end of a program that makes a .tkl for a test or a benchmark.
#pragma once

#include <stdio.h>

#include "model/builder.h"
#include "model/tkl_file.h"

// Finishes and destroys the builder. Returns the exit status.
static inline int save_trace(struct tkl_builder *builder, const char *path)
{
    struct tkl_error err;
    struct tkl_file file = {0};
    struct tkl_trace *trace = tkl_builder_finish(builder, &err) ? tkl_builder_take(builder) : NULL;
    bool ok =
        trace && tkl_file_create(&file, path, true, &err) && tkl_trace_save(trace, &file, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    tkl_file_close(&file);
    tkl_trace_destroy(trace);
    tkl_builder_destroy(builder);
    return !ok;
}
