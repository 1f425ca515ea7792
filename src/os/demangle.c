#include "os/demangle.h"

#include <string.h>

#include "os/library.h"

// From the Itanium C++ ABI. Its header is for C++ only.
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

#define FUNCTIONS(X) X(__cxa_demangle)
TKL_LIBRARY(runtime, "libstdc++.so.6", FUNCTIONS);

char *tkl_demangle(const char *symbol)
{
    struct tkl_error ignored;
    int status;
    return strncmp(symbol, "_Z", 2) == 0 && runtime_load(&ignored)
               ? runtime.__cxa_demangle(symbol, NULL, NULL, &status)
               : NULL;
}
