// A DLL with a copy of the probe of its own.
#include <tickline/probe.h>

__declspec(dllexport) void work(void);

void work(void)
{
    TKL_ZONE("plugin");
}
