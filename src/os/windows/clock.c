#include "os/clock.h"

#include <windows.h>

#include "base/compiler.h"

int64_t tkl_monotonic_ns(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return tkl_scale(ticks.QuadPart, 1000000000, (uint64_t)per_second.QuadPart);
}

void tkl_sleep(int64_t ns)
{
    Sleep((DWORD)((ns + 999999) / 1000000));
}
