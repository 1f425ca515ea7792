// Draws each thread's samples as nested zones, as Unreal Insights does. A sample covers half the
// interval on either side of its time, as far as the midpoint to its neighbour. Frames that it
// shares with a sample up to one and a half intervals before it are the same zones.
#pragma once

#include "base/array.h"
#include "model/builder.h"

struct tkl_waiting_sample {
    struct tkl_sample sample;
    int64_t interval_ns;
};

// Set `builder` and leave the rest zero.
struct tkl_sample_zones {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_sampled_thread) threads; // by utid
    TKL_ARRAY(struct tkl_sampled_call) calls;     // by callsite
    TKL_ARRAY(int64_t) times;                     // these hold the events of one sample
    TKL_ARRAY(tkl_name_id) ends, names;
    struct tkl_waiting_sample waiting[32];
    size_t waiting_count;
};

// A time before that of the thread's previous sample is raised to it.
void tkl_sample_zones_add(struct tkl_sample_zones *zones, const struct tkl_sample *sample,
                          int64_t interval_ns);
// Ends the last samples' zones, and frees everything.
void tkl_sample_zones_finish(struct tkl_sample_zones *zones);
