// What the tracepoints take their fields from.
#pragma once

#include <tickline/probe.h>

struct tkl_lttng_thread {
    int32_t pid, tid;
};

// The head goes in the event itself, and the rest in events before it.
struct tkl_lttng_text {
    const char *data;
    uint16_t head_size;
    uint32_t rest_size;
};
