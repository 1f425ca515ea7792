// The inside of a tkl_windows, for the files that implement it.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/identity.h"
#include "model/scheduler.h"
#include "readers/kernel/windows.h"

#define TKL_WINDOWS_STATES 10
#define TKL_WAIT_REASONS 43

struct tkl_windows {
    struct tkl_builder *builder;
    struct tkl_scheduler *scheduler;
    struct tkl_tid_cache *tids;
    int64_t anonymous_utid;
    tkl_state_id states[TKL_WINDOWS_STATES];
    tkl_name_id reasons[TKL_WAIT_REASONS];
    struct tkl_map page_tracks; // by list and priority

    struct tkl_map io_tracks;  // by utid and device
    struct tkl_map request_of; // by address
    TKL_ARRAY(struct tkl_file_request) requests;
};

// Writes the file operations that never ended, and frees what windows_io.c keeps.
void tkl_windows_finish_io(struct tkl_windows *kernel);
