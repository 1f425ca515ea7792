// The `lttng` back end: loads the provider in src/lttng, so that only it depends on LTTng.
#include <stdio.h>

#include "probe/backend.h"
#include "probe/linux/library.h"
#include "probe/linux/lttng.h"

static const char *lttng_load_failure(void)
{
    static char text[400];
    const char *cause = dlerror();
    snprintf(text, sizeof text, "%.300s; set " TKL_LTTNG_VARIABLE " to the provider's path",
             cause ? cause : "it cannot be loaded");
    return text;
}

static const char *lttng_load(void)
{
    tkl_probe_load_fn *load = tkl_probe_loader();
    if (!load)
        return "this program cannot load libraries: it is static, or was linked without -ldl";
    const char *path = tkl_system_setting(TKL_LTTNG_VARIABLE);
    if (path && *path && *path != '/') // what is loaded must not depend on the current folder
        return TKL_LTTNG_VARIABLE " must be an absolute path";
    // Loading waits for LTTng's threads. They allocate, and the allocator may be instrumented.
    tkl_backend_put = tkl_backend_put_nowhere;
    // It stays for good: its threads and its handlers of forks outlive any copy of the probe.
    void *library = load(path && *path ? path : TKL_LTTNG_LIBRARY, RTLD_NOW | RTLD_NODELETE);
    const struct tkl_backend *provider = library ? dlsym(library, TKL_LTTNG_SYMBOL) : NULL;
    if (!provider)
        return lttng_load_failure();
    tkl_backend_lttng.put = provider->put;
    return provider->open();
}

struct tkl_backend tkl_backend_lttng = {lttng_load};
