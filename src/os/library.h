// Shared libraries that few runs need. Loading libzip or the C++ runtime takes longer than reading
// a small trace does, so they are loaded on first use.
//
//     #define FUNCTIONS(X) X(zip_open) X(zip_close)
//     TKL_LIBRARY(libzip, "libzip.so.4", FUNCTIONS);
//     if (libzip_load(err)) libzip.zip_open(...);
#pragma once

#include "base/error.h"

#define TKL_LIBRARY_POINTER(function) __typeof__(function) *function;

#ifdef _WIN32 // where they are linked in, so that the program is one file
#define TKL_LIBRARY_ADDRESS(function) function,
#define TKL_LIBRARY(name, file, FUNCTIONS)         \
    static bool name##_load(struct tkl_error *err) \
    {                                              \
        (void)err;                                 \
        return true;                               \
    }                                              \
    static const struct {                          \
        FUNCTIONS(TKL_LIBRARY_POINTER)             \
    } name = {FUNCTIONS(TKL_LIBRARY_ADDRESS)}
#else
#define TKL_LIBRARY_NAME(function) #function "\0"
#define TKL_LIBRARY(name, file, FUNCTIONS)                                               \
    static struct {                                                                      \
        FUNCTIONS(TKL_LIBRARY_POINTER)                                                   \
    } name;                                                                              \
    static bool name##_load(struct tkl_error *err)                                       \
    {                                                                                    \
        static bool loaded;                                                              \
        return tkl_library_load(file, FUNCTIONS(TKL_LIBRARY_NAME), &name, &loaded, err); \
    }                                                                                    \
    _Static_assert(sizeof name, "this line takes the semicolon")

// Fills in a pointer for each of `names`, unless `loaded` says that it has. Any thread.
bool tkl_library_load(const char *file, const char *names, void *pointers, bool *loaded,
                      struct tkl_error *err);
#endif
