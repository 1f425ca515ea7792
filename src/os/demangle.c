#include "os/demangle.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static char *(*cxa_demangle)(const char *symbol, char *buffer, size_t *size, int *status);

// Linking the C++ runtime would add a millisecond to every start.
static void load_runtime(void)
{
    void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY);
    void *function = runtime ? dlsym(runtime, "__cxa_demangle") : NULL;
    memcpy(&cxa_demangle, &function, sizeof function);
}

char *tkl_demangle(const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(symbol, "_Z", 2) != 0)
        return NULL;
    pthread_once(&once, load_runtime);
    int status;
    return cxa_demangle ? cxa_demangle(symbol, NULL, NULL, &status) : NULL;
}
