// One Android device, by way of the adb program. A failure that is due to the device's state says
// so, and what to do about it.
#pragma once

#include "os/tool.h"

// Zero it to begin.
struct tkl_adb {
    char serial[128];
    struct tkl_tool_result last; // of adb, and so of a script
    bool dropped;                // the last call failed for want of the device
};

// Picks the device with that serial number, or with NULL the only one. It must be ready.
bool tkl_adb_choose(struct tkl_adb *adb, const char *serial, struct tkl_error *err);
void tkl_adb_deinit(struct tkl_adb *adb);

// Waits for a device that has dropped away, as it does when its adb daemon restarts.
bool tkl_adb_reconnect(struct tkl_adb *adb, struct tkl_error *err);

// `words` are a command of adb's with at most two arguments, and then NULL.
bool tkl_adb_run(struct tkl_adb *adb, const char *const *words, int64_t limit_ns,
                 struct tkl_error *err);

// Runs a script in the device's shell, and fails unless that succeeds. Nothing in it may come from
// the user: that goes in `input`. `purpose` follows "cannot" in a message.
TKL_PRINTF(5, 6)
bool tkl_adb_shell(struct tkl_adb *adb, const char *purpose, struct tkl_str input,
                   struct tkl_error *err, const char *script, ...);

// What the last call printed, trimmed.
struct tkl_str tkl_adb_output(const struct tkl_adb *adb);
// The last line of that which is a number, or -1.
int64_t tkl_adb_number(const struct tkl_adb *adb);
