// Tells probes that the recorder is alive. It has a thread of its own, so that a slow disk or a
// busy machine does not pass for a recorder that has stopped.
#pragma once

#include <stdatomic.h>

#include "base/array.h"
#include "base/error.h"
#include "os/thread.h"

struct tkl_heartbeat {
    struct tkl_os_thread thread;
    struct tkl_mutex mutex;
    struct tkl_condition stop_requested;
    bool running;
    TKL_ARRAY(_Atomic uint32_t *) words;
};

// A zeroed one is stopped. It must not move while it runs.
bool tkl_heartbeat_start(struct tkl_heartbeat *heartbeat, struct tkl_error *err);
void tkl_heartbeat_stop(struct tkl_heartbeat *heartbeat);

// Advances `word` several times a second until it is removed. False when memory runs out.
bool tkl_heartbeat_add(struct tkl_heartbeat *heartbeat, _Atomic uint32_t *word);
void tkl_heartbeat_remove(struct tkl_heartbeat *heartbeat, const _Atomic uint32_t *word);
