// What programs' own events mean: zones, calls of functions, counters and messages.
#pragma once

#include "readers/ctf/digest.h"

// Set `builder` and leave the rest zero.
struct tkl_ctf_programs {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_ctf_thread) threads;    // by utid
    TKL_ARRAY(struct tkl_ctf_process) processes; // by upid + 1
    int64_t unmatched;
};

void tkl_ctf_programs_finish(struct tkl_ctf_programs *programs);

// Events come in order of time. Its thread and its process may be TKL_NONE.
void tkl_ctf_program_event(struct tkl_ctf_programs *programs, const struct tkl_ctf_batch *batch,
                           const struct tkl_ctf_event *event, int64_t utid, int64_t upid);
