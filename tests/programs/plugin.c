// A shared library with a copy of the probe of its own.
#include <tickline/probe.h>

__attribute__((visibility("default"))) void plugin_run(void);

void plugin_run(void)
{
    TKL_ZONE("plugin");
}
