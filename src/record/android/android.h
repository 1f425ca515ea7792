// Records an Android device with its own Perfetto.
#pragma once

#include "record/tracer.h"

extern const struct tkl_tracer tkl_android_tracer;

// Saves our leftovers, and restarts the device's tracing daemons. That ends every recording there,
// so it refuses while one is running unless `options->replace`, which is --force.
bool tkl_android_cleanup(const struct tkl_record_options *options, struct tkl_error *err);
