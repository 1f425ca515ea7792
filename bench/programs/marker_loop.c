// marker_loop prints, for each of many turns, the nanoseconds that a zone takes through the probe
// and written by hand. It writes to the whole machine's trace, so it is for a guest.
#include <tickline/probe.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TURNS 300
#define ZONES 200

static int marker;
static char begin[64], end[32];

static void put(const char *text, size_t size)
{
    if (write(marker, text, size) < 0)
        exit(1);
}

static void through_probe(void)
{
    TKL_ZONE("UpdateParticles");
}

static void atrace_text(void)
{
    put(begin, strlen(begin));
    put(end, strlen(end));
}

static void gpuvis_text(void)
{
    static const char text[] = "UpdateParticles (lduration=-0123)";
    put(text, sizeof text - 1);
}

// The least that gives gpuvis a true duration.
static void gpuvis_timed(void)
{
    char text[64];
    int64_t start_ns = TKL_NOW_NS();
    put(text, snprintf(text, sizeof text, "UpdateParticles (lduration=-%lld)",
                       (long long)(TKL_NOW_NS() - start_ns)));
}

static double time_ns(void (*zone)(void))
{
    int64_t start_ns = TKL_NOW_NS();
    for (int i = 0; i < ZONES; i++)
        zone();
    return (double)(TKL_NOW_NS() - start_ns) / ZONES;
}

int main(void)
{
    const char *backend = getenv("TICKLINE_BACKEND");
    if (!backend || !TKL_PROBE_IS_ON())
        return 2;
    marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
    snprintf(begin, sizeof begin, "B|%d|UpdateParticles", getpid());
    snprintf(end, sizeof end, "E|%d", getpid());
    int is_gpuvis = strcmp(backend, "gpuvis") == 0;
    for (int turn = 0; turn < TURNS; turn++) {
        printf("%.1f ", time_ns(through_probe));
        printf("%.1f ", time_ns(is_gpuvis ? gpuvis_text : atrace_text));
        printf("%.1f\n", is_gpuvis ? time_ns(gpuvis_timed) : 0);
    }
    return 0;
}
