// A random trace, built through the model and also kept as plain arrays to check it against.
#pragma once

#include "base/array.h"
#include "model/builder.h"
#include "model/trace.h"
#include "support/traces.h"

#define SAMPLE_TRACKS 3
#define SAMPLE_NAMES 300

struct sample_zone {
    int64_t ts, end_ts, self_dur, parent;
    uint32_t depth;
    tkl_name_id name;
    bool finished;
};

struct sample {
    TKL_ARRAY(struct sample_zone) zones[SAMPLE_TRACKS]; // by track, in order of begin
    TKL_ARRAY(struct tkl_sched) sched;                  // each with a log row of the same time
    int64_t end_ts;
};

// Feeds `builder` this many events a track, with now and then a checkpoint.
void sample_build(struct sample *sample, struct tkl_builder *builder, uint64_t seed, size_t events);
// The same, into a trace of its own.
struct tkl_trace *sample_trace(struct sample *sample, uint64_t seed, size_t events,
                               size_t memory_bytes);
// Likewise, but half of its zones draw on that many names.
struct tkl_trace *sample_trace_with_names(struct sample *sample, uint64_t seed, size_t events,
                                          size_t name_count);
void sample_deinit(struct sample *sample);

// Asserts that the trace holds just the sample.
void sample_check(const struct sample *sample, struct tkl_trace *trace);

struct tkl_builder *new_builder(void);
