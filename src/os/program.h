// Runs another program on the user's behalf, standing between it and the signals sent to us.
#pragma once

#include <signal.h>

#include "base/error.h"

#ifdef _WIN32
#define TKL_PROGRAM_HAS_REQUESTS false
#else
#define TKL_PROGRAM_HAS_REQUESTS true
#endif

struct tkl_program {
    int64_t pid;
    int descriptor; // ready when tkl_program_update has something to do; or -1
    bool running;
    bool has_descendants;   // of those that it left behind, some are still running
    int status;             // once it has ended, as a shell gives it: 128 + signal if it was killed
    unsigned interruptions; // how many signals have asked us to stop
    unsigned requests;      // and how many (SIGUSR1) to save and go on
#ifdef _WIN32
    void *job;
#else
    sigset_t original_mask;
#endif
};

// From here to tkl_program_deinit no signal to stop ends this process, nor does a write to a closed
// pipe or past the limit on files. Call it before starting any thread that takes signals.
bool tkl_program_init(struct tkl_program *program, struct tkl_error *err);
void tkl_program_deinit(struct tkl_program *program);

// `arguments` ends with NULL, and its first is looked for as a shell would. The program inherits
// our environment and standard streams.
bool tkl_program_start(struct tkl_program *program, char *const *arguments, struct tkl_error *err);

// Passes signals on to the program and notes what has ended. Never blocks.
void tkl_program_update(struct tkl_program *program);
void tkl_program_wait(struct tkl_program *program);
