// Tells when a recording is over, whatever makes it: the program ends, the user says so, the time
// is up, or the disk is nearly full.
#pragma once

#include "os/program.h"
#include "record/options.h"

enum tkl_ending {
    TKL_GOES_ON,
    TKL_PROGRAM_ENDED, // the one that we ran or attached to
    TKL_TOLD_TO_STOP,  // or the time is up
    TKL_DISK_FULL,
    TKL_MEMORY_FULL, // the flight recorder's, which finds this out itself
};

struct tkl_watch {
    const struct tkl_record_options *options;
    struct tkl_program program; // takes our signals even when there is none to run
    const char *path;
    int64_t reserve_bytes;
    int64_t deadline_ns, look_at_ns;
    bool keyboard;
};

// False if there is no process to attach to. Once recording has begun, that is only its end.
bool tkl_watch_check_process(const struct tkl_record_options *options, struct tkl_error *err);

// From here to tkl_watch_deinit no signal ends this process. Call it before starting any thread.
bool tkl_watch_init(struct tkl_watch *watch, const struct tkl_record_options *options,
                    struct tkl_error *err);
// If the program is still running, says so and waits for it. Returns its status.
int tkl_watch_deinit(struct tkl_watch *watch);

// Recording to `path`, which must outlive the watch, has begun: runs the program, or else tells the
// user how to stop.
bool tkl_watch_begin(struct tkl_watch *watch, const char *path, struct tkl_error *err);
// Never blocks, and is cheap enough to call often. Fills in `err` for a full disk.
enum tkl_ending tkl_watch_poll(struct tkl_watch *watch, struct tkl_error *err);
