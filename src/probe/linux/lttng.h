// How the probe finds its LTTng provider.
#pragma once

#include "probe/backend.h"

#define TKL_LTTNG_LIBRARY "libtickline-lttng.so"
#define TKL_LTTNG_VARIABLE "TICKLINE_LTTNG_LIBRARY"

// All that the provider exports. The number changes whenever a back end, a site or an event does.
#define TKL_LTTNG_SYMBOL "tkl_lttng_provider_1"
__attribute__((visibility("default"))) extern const struct tkl_backend tkl_lttng_provider_1;
