// Where tickline remembers things for this user between runs.
#pragma once

// The path of a file in a folder named tickline, which is made if need be: in $TICKLINE_STATE, or
// else $XDG_STATE_HOME, ~/.local/state or %LOCALAPPDATA%. NULL if the user has no home. The caller
// frees it.
char *tkl_state_path(const char *name);
