// Runs a program and records it, with its descendants, to a .tkl file.
#pragma once

#include "base/error.h"
#include "model/trace.h"
#include "os/file.h"

struct tkl_record_options {
    char *const *command; // ends with NULL
    const char *path;     // NULL makes up a name from the time
    bool replace;
    void (*notify)(const char *message); // for what the user should hear of at once
};

struct tkl_recording {
    struct tkl_file file;
    struct tkl_trace *trace;
    int status; // the program's, as a shell gives it
    bool found_probe;
};

// Returns once the program has ended, even on failure. If it cannot be started no file is made or
// replaced; after that, what has been written stays.
bool tkl_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                struct tkl_error *err);
// Whether or not it succeeded.
void tkl_recording_deinit(struct tkl_recording *recording);
