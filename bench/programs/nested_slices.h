// The slices that the SQL benchmarks ask about, the same in every format: 8 threads of uneven load
// with 400 names of uneven frequency, nested up to 12 deep.
#pragma once

#include <stdio.h>

#include "base/random.h"

#define SLICE_THREADS 8
#define SLICE_NAMES 400
#define SLICE_MAX_DEPTH 12
#define SLICE_PID 1000 // thread i has the tid SLICE_PID + i
#define SLICE_START_NS INT64_C(1000000000000)
#define SLICE_END (-1)

struct slice_event {
    int64_t ts;
    int thread;
    int name; // or SLICE_END
};

// Zeroed, and then given `begins_left`, it is ready.
struct slice_source {
    int64_t begins_left, open, elapsed_ns;
    uint64_t seed;
    int depths[SLICE_THREADS];
};

// Below `limit`, and more often small.
static inline int skewed(uint64_t *seed, uint64_t limit)
{
    return (int)tkl_random_below(seed, tkl_random_below(seed, limit) + 1);
}

// Events come in time order. False once every slice has ended.
static inline bool next_slice_event(struct slice_source *source, struct slice_event *event)
{
    while (source->begins_left > 0 || source->open > 0) {
        int thread = skewed(&source->seed, SLICE_THREADS);
        int *depth = &source->depths[thread];
        bool begins = source->begins_left > 0 &&
                      (int)tkl_random_below(&source->seed, SLICE_MAX_DEPTH) >= *depth;
        if (!begins && *depth == 0)
            continue;
        source->elapsed_ns += 1 + skewed(&source->seed, 12000);
        source->begins_left -= begins;
        source->open += begins ? 1 : -1;
        *depth += begins ? 1 : -1;
        int name = begins ? skewed(&source->seed, SLICE_NAMES) : SLICE_END;
        *event = (struct slice_event){SLICE_START_NS + source->elapsed_ns, thread, name};
        return true;
    }
    return false;
}

static inline const char *slice_name(int name, char text[static 32])
{
    static const char *const systems[] = {"Render", "Physics", "Audio", "AI", "Streaming"};
    snprintf(text, 32, "%s::Update%d", systems[name % TKL_COUNT_OF(systems)], name);
    return text;
}

static inline const char *slice_thread_name(int thread, char text[static 32])
{
    snprintf(text, 32, "Worker %d", thread);
    return text;
}
