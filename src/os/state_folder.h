// Where tickline remembers things for this user between runs.
#pragma once

// The path of a file in $XDG_STATE_HOME/tickline or ~/.local/state/tickline, which is made if need
// be. NULL if the user has no home. The caller frees it.
char *tkl_state_path(const char *name);
