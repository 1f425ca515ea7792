#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A size in /proc/PID/status, such as "VmRSS:", or -1.
static inline long status_kib(long pid, const char *key)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%ld/status", pid);
    FILE *status = fopen(line, "r");
    long kib = -1;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = atol(line + strlen(key));
    if (status)
        fclose(status);
    return kib;
}
