// Records with LTTng, into a folder of CTF. docs/record/lttng.md says with which daemon.
#pragma once

#include "record/tracer.h"

extern const struct tkl_tracer tkl_lttng_tracer;
