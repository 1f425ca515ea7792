#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

#include "os/thread.h"

static bool load(const char *file, const char *names, char *pointers)
{
    void *library = dlopen(file, RTLD_LAZY);
    for (; library && *names; names += strlen(names) + 1, pointers += sizeof(void *)) {
        void *function = dlsym(library, names);
        if (!function)
            return false;
        memcpy(pointers, &function, sizeof function);
    }
    return library != NULL;
}

bool tkl_library_load(const char *file, const char *names, void *pointers, bool *loaded,
                      struct tkl_error *err)
{
    static struct tkl_mutex mutex;
    tkl_mutex_lock(&mutex);
    bool ok = *loaded = *loaded || load(file, names, pointers);
    tkl_mutex_unlock(&mutex);
    return ok || tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET, "a library is missing: %s",
                          dlerror());
}
