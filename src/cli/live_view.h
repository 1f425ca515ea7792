// `record --view`. Each does nothing if that option was not given.
#pragma once

#include "cli/command.h"

void tkl_live_view_prepare(const struct tkl_arguments *args);
// Starts the viewer, unless it has been. A program that is started later would inherit from it
// that SIGPIPE is ignored.
void tkl_live_view_open(void);
// In place of any recording before it.
void tkl_live_view_follow(const char *path, bool is_tkl);
// That file, which may be NULL, is complete.
void tkl_live_view_finish(const char *path);
// If there is anything to see, goes on serving until Ctrl-C.
void tkl_live_view_linger(void);
