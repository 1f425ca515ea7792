// The thread that moves one connection's bytes to its file.
#pragma once

#include <stdatomic.h>

#include "os/socket.h"
#include "record/unreal_files.h"

// Set the first two members; the rest starts zeroed.
struct tkl_unreal_saver {
    struct tkl_socket socket;
    struct tkl_unreal_files *files;
    struct tkl_os_thread thread;
    atomic_bool stopping;        // set it to have the thread save what has arrived, and end
    _Atomic int64_t saved_bytes; // once this is above 0, others may read `file`
    struct tkl_file file;
    atomic_bool ended; // and once this is set, the rest
    bool is_trace, failed;
    struct tkl_error error;
};

// Takes over the socket, even on failure.
bool tkl_unreal_saver_start(struct tkl_unreal_saver *saver, struct tkl_error *err);
// Waits for the thread to end.
void tkl_unreal_saver_deinit(struct tkl_unreal_saver *saver);
