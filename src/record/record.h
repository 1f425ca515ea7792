// Our own recorder: writes the probe's rings, and what the system adds, to a .tkl file.
#pragma once

#include "record/options.h"

// Returns once a program that it ran has ended, even on failure. If recording cannot begin no file
// is made or replaced; after that, what has been written stays.
bool tkl_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                struct tkl_error *err);
