// Puts events on the threads of running processes, once each. A thread may have inherited them,
// which only its record of starting shows, so a list of threads waits for the records of its time.
#pragma once

#include "record/linux/perf/live.h"
#include "record/options.h"

// Set the first three, and leave the rest zero.
struct tkl_perf_attacher {
    const struct tkl_record_options *options;
    struct tkl_perf_session *session;
    struct tkl_perf_live *live;
    TKL_ARRAY(struct tkl_perf_request) requests;
    bool has_complained;
};

void tkl_perf_attacher_deinit(struct tkl_perf_attacher *attacher);

void tkl_perf_attacher_request(struct tkl_perf_attacher *attacher, int64_t pid);
// All records before `settled_ts` have been added. What is not done by the deadline waits.
void tkl_perf_attacher_work(struct tkl_perf_attacher *attacher, int64_t settled_ts,
                            int64_t deadline_ns);
