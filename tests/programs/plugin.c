// A shared library with a copy of the probe of its own.
#include <tickline/probe.h>

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    void plugin_run(void);

void plugin_run(void)
{
    TKL_ZONE("plugin");
}
