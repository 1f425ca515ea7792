#include "os/machine.h"

#include <windows.h>

#include "os/clock.h"

#define UNIX_EPOCH INT64_C(116444736000000000) // as a FILETIME

struct tkl_machine tkl_machine_now(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    struct tkl_machine machine = {.monotonic_ns = tkl_monotonic_ns(), .is_windows = true};
    machine.realtime_ns =
        (((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - UNIX_EPOCH) * 100;
    DWORD size = sizeof machine.host_name;
    if (!GetComputerNameA(machine.host_name, &size))
        machine.host_name[0] = '\0';
    return machine;
}
