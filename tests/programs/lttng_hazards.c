// What a program may do that LTTng alone would not survive. The argument names one.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <tickline/probe.h>

#ifndef TKL_SANITIZED // which brings its own allocator
static bool instruments_allocator(void)
{
    return getenv("INSTRUMENT_ALLOCATOR") != NULL;
}

void *__libc_malloc(size_t size); // NOLINT

__attribute__((visibility("default"))) void *malloc(size_t size)
{
    if (instruments_allocator())
        TKL_INSTANT("malloc");
    return __libc_malloc(size);
}
#endif

static atomic_bool finished;

// Fills many sub-buffers, each of which has LTTng write to a pipe.
static void *mark_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 20000; i++) {
        TKL_ZONE("cancelled");
    }
    finished = true;
    return unused;
}

static void *allocate(void *unused)
{
    TKL_ZONE("allocate");
    void *volatile memory = malloc(1);
    free(memory);
    finished = true;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 2 ||
        pthread_create(&thread, NULL, strcmp(argv[1], "cancel") ? allocate : mark_while_cancelled,
                       NULL) != 0)
        return 2;
    pthread_join(thread, NULL);
    return !finished;
}
