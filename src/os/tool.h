// Runs a helper, such as adb, to its end. Its streams are files rather than pipes, so neither side
// waits for the other, and a daemon that it leaves behind with them keeps nobody waiting.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Zeroes are the defaults.
struct tkl_tool {
    const char *const *arguments; // ends with NULL; the first is looked for along PATH
    struct tkl_str input;
    int64_t limit_ns;    // after which it is killed
    bool no_environment; // rather than ours
    bool interruptible;  // by the terminal's Ctrl-C, from which it is otherwise kept
};

enum tkl_tool_ending {
    TKL_TOOL_NOT_RUN,
    TKL_TOOL_NOT_INSTALLED,
    TKL_TOOL_TIMED_OUT,
    TKL_TOOL_EXITED,
};

struct tkl_tool_result {
    enum tkl_tool_ending ending;
    int status; // as a shell gives it: 128 + signal if it was killed
    // Standard output and standard error. A terminator, which `size` does not count, follows each.
    struct tkl_buffer output, messages;
};

// True if it exited, whatever its status. `result` needs tkl_tool_result_deinit in any case.
bool tkl_tool_run(const struct tkl_tool *tool, struct tkl_tool_result *result,
                  struct tkl_error *err);
void tkl_tool_result_deinit(struct tkl_tool_result *result);
