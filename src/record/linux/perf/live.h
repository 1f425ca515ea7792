// Gives the kernel's records their meaning as they come, in order of time.
#pragma once

#include "readers/perf/switches.h"
#include "record/linux/perf/events.h"
#include "record/linux/perf/samples.h"

struct tkl_perf_live {
    struct tkl_builder *builder;
    struct tkl_perf_header header; // an empty one
    struct tkl_perf_tasks tasks;
    struct tkl_perf_switches switches;
    struct tkl_perf_samples samples;
    struct tkl_map comm_of;   // by tid, of the living threads that have been met: a name, plus 1
    struct tkl_map described; // by pid: its mappings are known
    int64_t switched_ts;
    int64_t lost[TKL_PERF_RING_KINDS];
    int64_t counts[TKL_PERF_TYPE_COUNT]; // since the last checkpoint
};

// `live` is zeroed. Call tkl_perf_live_finish whatever this returns.
bool tkl_perf_live_init(struct tkl_perf_live *live, struct tkl_builder *builder,
                        const struct tkl_perf_session *session, bool is_cpu_wide);
// Hands the builder all that is complete.
void tkl_perf_live_checkpoint(struct tkl_perf_live *live);
void tkl_perf_live_finish(struct tkl_perf_live *live);

// Learns from /proc what no record has told of a thread, and of its process.
void tkl_perf_live_meet(struct tkl_perf_live *live, int64_t pid, int64_t tid);
// The same for every process, since one may end before its first sample is read.
void tkl_perf_live_meet_all(struct tkl_perf_live *live);

// False if it must be given again later: see tkl_perf_samples_add.
bool tkl_perf_live_add(struct tkl_perf_live *live, struct tkl_perf_record *record,
                       enum tkl_perf_ring_kind kind);

// Counts what the rings of this kind have lost, if that is more than was known.
void tkl_perf_live_lose(struct tkl_perf_live *live, enum tkl_perf_ring_kind kind, int64_t total);
