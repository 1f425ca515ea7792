// etw_loop ZONES prints the nanoseconds of a zone: through the etw back end, as two direct calls
// with the same bytes, and with no session. Each is the least of many turns.
#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

#include "probe/windows/tracelogging.h"

#define TURNS 200

static PENABLECALLBACK notify;
static __typeof__(EventWriteTransfer) *write_to_system;

// The back end's begin and end, which the direct calls repeat.
static struct copy {
    EVENT_DESCRIPTOR descriptor;
    ULONG count;
    EVENT_DATA_DESCRIPTOR pieces[MAX_EVENT_DATA_DESCRIPTORS];
    char bytes[1024];
} copies[2], *next_copy = copies;

static ULONG WINAPI keep_callback(const GUID *guid, PENABLECALLBACK callback, void *context,
                                  REGHANDLE *handle)
{
    (void)guid, (void)context;
    notify = callback;
    *handle = 1;
    return ERROR_SUCCESS;
}

static ULONG WINAPI keep_copy(REGHANDLE handle, const EVENT_DESCRIPTOR *descriptor,
                              const GUID *activity, const GUID *related, ULONG count,
                              EVENT_DATA_DESCRIPTOR *pieces)
{
    (void)handle, (void)activity, (void)related;
    struct copy *copy = next_copy++;
    copy->descriptor = *descriptor;
    copy->count = count;
    for (size_t i = 0, at = 0; i < count; at += pieces[i++].Size) {
        copy->pieces[i] = pieces[i];
        copy->pieces[i].Ptr =
            (uintptr_t)memcpy(copy->bytes + at, (void *)(uintptr_t)pieces[i].Ptr, pieces[i].Size);
    }
    return ERROR_SUCCESS;
}

// What calls of these imports go through.
__typeof__(EventRegister) *__imp_EventRegister = keep_callback;
__typeof__(EventWriteTransfer) *volatile __imp_EventWriteTransfer = keep_copy;

static void through_probe(long zones)
{
    while (zones--) {
        TKL_ZONE("update physics");
    }
}

static void directly(long zones)
{
    while (zones--)
        for (struct copy *copy = copies; copy < copies + 2; copy++)
            write_to_system(1, &copy->descriptor, NULL, NULL, copy->count, copy->pieces);
}

static void time_turn(double *least_ns, void (*loop)(long), long zones)
{
    int64_t start_ns = TKL_NOW_NS();
    loop(zones);
    double ns = (double)(TKL_NOW_NS() - start_ns) / zones;
    *least_ns = ns < *least_ns ? ns : *least_ns;
}

int main(int argc, char **argv)
{
    if (argc != 2 || !notify)
        return 2;
    long zones = strtol(argv[1], NULL, 10);
    notify(NULL, 1, 0, 0, 0, NULL, NULL);
    through_probe(1);
    if (next_copy != copies + 2)
        return 1;
    __imp_EventWriteTransfer = write_to_system =
        (__typeof__(write_to_system))(void (*)(void))GetProcAddress(LoadLibraryA("advapi32"),
                                                                    "EventWriteTransfer");
    double probe_ns = 1e9, direct_ns = 1e9, idle_ns = 1e9;
    for (int turn = 0; turn < TURNS; turn++) {
        notify(NULL, 1, 0, 0, 0, NULL, NULL);
        time_turn(&probe_ns, through_probe, zones);
        time_turn(&direct_ns, directly, zones);
        notify(NULL, 0, 0, 0, 0, NULL, NULL);
        time_turn(&idle_ns, through_probe, zones);
    }
    printf("%f %f %f\n", probe_ns, direct_ns, idle_ns);
    return 0;
}
