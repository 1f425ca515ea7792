// What this process was started with, as UTF-8.
#pragma once

// Call it first. It keeps any file opened later from taking the place of a closed standard stream.
// On Windows it makes the streams binary and the console UTF-8, and replaces the arguments, which
// main got in the user's code page. There, standard error needs flushing.
void tkl_environment_init(int *argc, char ***argv);

// A variable's value, for the caller to free. NULL if it is not set, or is empty.
char *tkl_environment_get(const char *name);
