// Writes the flight recorder's files, one at a time and on a thread of its own, so that the rings
// go on being read meanwhile.
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "model/recent.h"
#include "os/thread.h"
#include "record/options.h"

struct tkl_flight_window {
    int64_t from_ts, to_ts;
    char reason[64];
};

struct tkl_flight_saver {
    const struct tkl_record_options *options;
    struct tkl_buffer first_path, path; // each with a terminator
    unsigned saved_count;

    struct tkl_builder *snapshot; // while a save is under way
    struct tkl_flight_window window;
    int64_t cut_ns; // from its start, for want of memory
    struct tkl_os_thread thread;
    bool has_thread, saved;
    atomic_bool ended; // releases `saved`, `error` and `path`
    struct tkl_error error;
};

bool tkl_flight_saver_init(struct tkl_flight_saver *saver, const struct tkl_record_options *options,
                           const char *first_path, struct tkl_error *err);
// No save may be under way.
void tkl_flight_saver_deinit(struct tkl_flight_saver *saver);

// Saves what the builder has of the window, which is nothing before `whole_from_ts`.
bool tkl_flight_saver_begin(struct tkl_flight_saver *saver, struct tkl_builder *builder,
                            const struct tkl_flight_window *window, int64_t whole_from_ts,
                            struct tkl_error *err);
// Waits for the save that is under way, if any, and tells the user of its file.
bool tkl_flight_saver_end(struct tkl_flight_saver *saver, struct tkl_error *err);
