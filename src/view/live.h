// Shows a viewer a recording as it grows. All the reading is on a thread of its own, so that the
// recorder never waits for it.
#pragma once

#include "view/viewer.h"

// Set `viewer`, and leave the rest zero. It must not move, and it goes on until the process ends.
struct tkl_live {
    struct tkl_viewer *viewer;

    struct tkl_os_thread thread;
    struct tkl_mutex mutex;
    struct tkl_condition changed;
    struct tkl_live_file {
        char path[4096];
        unsigned number; // of those so far
        bool is_tkl, is_complete;
    } file;
    struct tkl_store outline_store;
    struct tkl_outlines *outlines; // of the .tkl, for all of its scenes
};

// In place of any before it. A .tkl, of which there may be one, is scanned as it grows; any other
// file is read again each time.
bool tkl_live_follow(struct tkl_live *live, const char *path, bool is_tkl, struct tkl_error *err);
// That file, or with NULL the one that is being followed, is complete.
void tkl_live_finish(struct tkl_live *live, const char *path);
