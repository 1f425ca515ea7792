// What a command does around a server: says where it is, opens the browser, and waits.
#pragma once

#include <stdatomic.h>

#include "cli/command.h"

// Prints `address`. The browser gets `for_browser`, which must last, unless --no-browser is given.
void tkl_serving_announce(const struct tkl_arguments *args, const char *address,
                          const char *for_browser);
// Unless it has been.
void tkl_serving_open_browser(void);
// Until Ctrl-C or `done`, which may be NULL. Opens the browser, at the latest.
void tkl_serve_until(const atomic_bool *done, const char *doing, const char *what);
