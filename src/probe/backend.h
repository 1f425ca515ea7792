// Where events go. Each back end is one of these, in a file of its own, and a row in backend.c.
#pragma once

#include <tickline/probe.h>

#include "probe/event.h"

// `site` is NULL for a kind that has none, and for a zone named by its text. Its name may be NULL.
// Any thread or signal handler may call. It must keep errno and be no cancellation point.
typedef void tkl_backend_put_fn(struct tkl_probe_site *site, const struct tkl_probe_event *event);

struct tkl_backend {
    // Called once in each copy of the probe. NULL when it is ready, else why it is not available.
    const char *(*open)(void);
    tkl_backend_put_fn *put;
    // Or NULL. Called as this copy is unloaded or the process exits; events may still follow.
    void (*close)(void);
};

extern const struct tkl_backend tkl_backend_ring;
extern const struct tkl_backend tkl_backend_atrace, tkl_backend_gpuvis;
extern const struct tkl_backend tkl_backend_etw;
extern struct tkl_backend tkl_backend_lttng; // its `put` is known once it is open

static inline void tkl_backend_put_nowhere(struct tkl_probe_site *site,
                                           const struct tkl_probe_event *event)
{
    (void)site;
    (void)event;
}

// What the macros test, unless the back end points tkl_probe_switch elsewhere.
extern int tkl_probe_on;

// The chosen back end's `put`. At first, one that chooses.
extern _Atomic(tkl_backend_put_fn *) tkl_backend_put;
