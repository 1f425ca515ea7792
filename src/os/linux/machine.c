#include "os/machine.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ATTEMPTS 4 // of which the quickest was not interrupted

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) ? 0 : (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct tkl_machine tkl_machine_now(void)
{
    struct tkl_machine machine = {0};
    int64_t quickest_ns = INT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t before_ns = read_clock(CLOCK_MONOTONIC);
        struct tkl_machine reading = {.realtime_ns = read_clock(CLOCK_REALTIME)};
        reading.boot_ns = read_clock(CLOCK_BOOTTIME);
        reading.raw_ns = read_clock(CLOCK_MONOTONIC_RAW);
        int64_t taken_ns = read_clock(CLOCK_MONOTONIC) - before_ns;
        reading.monotonic_ns = before_ns + taken_ns / 2;
        if (taken_ns < quickest_ns) {
            quickest_ns = taken_ns;
            machine = reading;
        }
    }
    gethostname(machine.host_name, sizeof machine.host_name - 1);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        if (fscanf(file, "%39s", machine.boot_id) != 1)
            machine.boot_id[0] = '\0';
        fclose(file);
    }
    return machine;
}
