// Loads a tracer's library, in a program that may be static or linked without -ldl.
#pragma once

#include <dlfcn.h>
#include <stddef.h>

// Before glibc 2.34 these are in a library of their own, which a program need not link.
#pragma weak dlsym
#pragma weak dlerror

typedef void *tkl_probe_load_fn(const char *path, int flags);

// dlopen, or NULL. Naming it would make the linker warn of every static program.
static inline tkl_probe_load_fn *tkl_probe_loader(void)
{
#ifdef __ANDROID__ // whose dlopen goes by the address of its caller
    return dlopen;
#else
    return dlsym ? (tkl_probe_load_fn *)dlsym(RTLD_DEFAULT, "dlopen") : NULL;
#endif
}
