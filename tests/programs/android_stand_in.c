// Stands in for libandroid.so: prints as ftrace text what Android would write to trace_marker.
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

bool ATrace_isEnabled(void);
void ATrace_beginSection(const char *name);
void ATrace_endSection(void);
void ATrace_beginAsyncSection(const char *name, int32_t cookie);
void ATrace_endAsyncSection(const char *name, int32_t cookie);
void ATrace_setCounter(const char *name, int64_t value);

static void print(char letter, const char *name, const int64_t *number)
{
    if (!ATrace_isEnabled())
        return;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char tail[32] = "";
    if (number)
        snprintf(tail, sizeof tail, "|%" PRId64, *number);
    printf("app-%d [000] ..... %ld.%09ld: tracing_mark_write: %c|%d%s%s%s\n", gettid(),
           (long)now.tv_sec, now.tv_nsec, letter, getpid(), name ? "|" : "", name ? name : "",
           tail);
    errno = EBADF; // as a write may
}

bool ATrace_isEnabled(void)
{
    return !getenv("STAND_IN_OFF");
}

void ATrace_beginSection(const char *name)
{
    print('B', name, NULL);
}

void ATrace_endSection(void)
{
    print('E', NULL, NULL);
}

void ATrace_beginAsyncSection(const char *name, int32_t cookie)
{
    print('S', name, &(int64_t){cookie});
}

void ATrace_endAsyncSection(const char *name, int32_t cookie)
{
    print('F', name, &(int64_t){cookie});
}

void ATrace_setCounter(const char *name, int64_t value)
{
    print('C', name, &value);
}
