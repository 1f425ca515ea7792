// Chooses the back end: by TICKLINE_BACKEND in the environment, unless that macro fixes it here.
#include "probe/backend.h"

#include <stdio.h>

#define QUOTED(word) #word
#define QUOTED_VALUE(macro) QUOTED(macro)

#ifdef _WIN32
#define ON_LINUX(backend) NULL
#define ON_WINDOWS(backend) &backend
#else
#define ON_LINUX(backend) &backend
#define ON_WINDOWS(backend) NULL
#endif

static const struct {
    const char *name;
    const struct tkl_backend *backend;
} backends[] = {
    {"ring", &tkl_backend_ring},
    {"atrace", ON_LINUX(tkl_backend_atrace)},
    {"gpuvis", ON_LINUX(tkl_backend_gpuvis)},
    {"etw", ON_WINDOWS(tkl_backend_etw)},
    {"lttng", ON_LINUX(tkl_backend_lttng)},
};

static const struct tkl_backend *chosen;
static TKL_PROBE_OWN_SLOT bool choosing_slot;
#define choosing TKL_PROBE_OWN(choosing_slot)

static const char *wanted_name(void)
{
#ifdef TICKLINE_BACKEND
    return QUOTED_VALUE(TICKLINE_BACKEND);
#else
    const char *name = tkl_system_setting("TICKLINE_BACKEND");
    return name && *name ? name : "ring";
#endif
}

static const char *open_backend(const char *name)
{
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++) {
        const struct tkl_backend *backend = backends[i].backend;
        if (strcmp(name, backends[i].name) != 0)
            continue;
        const char *failure = backend ? backend->open() : "this system has no such tracer";
        chosen = failure ? NULL : backend;
        return failure;
    }
    return "TICKLINE_BACKEND must be ring, atrace, gpuvis, lttng or etw";
}

static void choose(void)
{
    choosing = true;
    const char *name = wanted_name(), *failure = open_backend(name);
    if (failure) {
        char line[512];
        snprintf(line, sizeof line, "tickline: the %.32s back end is not available: %.400s\n", name,
                 failure);
        tkl_system_say(line);
        TKL_PROBE_STORE(tkl_probe_on, 0);
    }
    tkl_backend_put = failure ? tkl_backend_put_nowhere : chosen->put;
}

void tkl_probe_loaded(void)
{
    struct tkl_system_saved saved = tkl_system_enter();
    tkl_system_choose_once(choose);
    tkl_system_leave(saved);
}

void tkl_probe_unloading(void)
{
    struct tkl_system_saved saved = tkl_system_enter();
    if (chosen && chosen->close)
        chosen->close();
    tkl_system_leave(saved);
}

// For an event that comes before the probe's own constructor has run.
static void choose_and_put(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    // A tracer may allocate as it opens, and the allocator may be instrumented.
    if (choosing)
        return;
    tkl_probe_loaded();
    tkl_backend_put(site, event);
}

int tkl_probe_on = 1;
const int *tkl_probe_switch = &tkl_probe_on;
_Atomic(tkl_backend_put_fn *) tkl_backend_put = choose_and_put;
