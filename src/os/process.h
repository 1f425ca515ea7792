// Processes that are not ours to wait for.
#pragma once

#include "base/error.h"

int64_t tkl_own_process_id(void);
// False for one that has ended, even if its parent has yet to notice.
bool tkl_process_is_running(int64_t pid);

// Runs this program again, apart from our terminal and streams. `arguments` ends with NULL, and its
// first is only a name.
bool tkl_process_start_apart(const char *const *arguments, int64_t *pid, struct tkl_error *err);

// Shows a web address in the user's browser: $BROWSER, or else the system's. Does not wait for it.
bool tkl_process_open_browser(const char *address, struct tkl_error *err);

// For the programs that we start from now on.
bool tkl_process_pass_on(const char *variable, const char *value);
