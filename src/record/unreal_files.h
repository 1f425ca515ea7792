// Names and creates the files of a session: run.utrace, run-2.utrace and so on.
#pragma once

#include "base/buffer.h"
#include "os/file.h"
#include "os/thread.h"

struct tkl_unreal_files {
    struct tkl_buffer first; // the first name, with its terminator
    bool replace;
    struct tkl_mutex mutex;
    unsigned used;
};

// `path` is as in tkl_unreal_options. Fails if the first file could not be made, so that this is
// known before a game connects. Call deinit either way.
bool tkl_unreal_files_init(struct tkl_unreal_files *files, const char *path, bool replace,
                           struct tkl_error *err);
void tkl_unreal_files_deinit(struct tkl_unreal_files *files);

// Passes over names that are taken, unless they may be replaced. Any thread.
bool tkl_unreal_files_create(struct tkl_unreal_files *files, struct tkl_file *file,
                             struct tkl_error *err);
