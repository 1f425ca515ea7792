// What to record, and what came of it. Zeroes are the defaults.
#pragma once

#include "base/error.h"

struct tkl_record_options {
    // With neither of these, all instrumented programs of this user, until a key is pressed.
    char *const *command; // to run; ends with NULL
    int64_t pid;          // to attach to

    const char *path; // NULL makes up a name from the time
    bool replace;
    int64_t duration_ns;
    bool no_system;  // the probe alone
    bool all;        // other programs' threads too
    int64_t rate_hz; // of stack samples, for each running thread

    int64_t last_ns;      // keeps only this much of the past: see flight.h
    int64_t trigger_ns;   // and saves it for a frame that is longer than this
    int64_t memory_bytes; // for that past

    const struct tkl_tracer *tracer; // NULL for our own recorder
    const char *device;              // which one the tracer is to drive, where there are several
    const char *providers;           // for the tracer to add, with commas between; or ""
    bool kernel;                     // LTTng's scheduling events too
    const char *apps;                // on Android, whose markers; with commas between
    const char *config;              // a file, in place of the default one for Perfetto

    struct tkl_ticket *ticket;           // of a recorder in the background
    void (*notify)(const char *message); // for what the user should hear of at once
    void (*began)(const char *path);     // may be NULL; our own recorder is writing to that file
    void (*saved)(const char *path);     // for each trace that is complete
};

struct tkl_recording {
    int status;           // the program's, as a shell gives it
    bool was_interrupted; // by a signal, for our own recorder
    bool lacks_probe;     // our own recorder found none
};

TKL_PRINTF(2, 3)
void tkl_record_notify(const struct tkl_record_options *options, const char *format, ...);
// Of a failure that does not end the command.
void tkl_record_warn(const struct tkl_record_options *options, const char *what,
                     const struct tkl_error *err);
