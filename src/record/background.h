// Recording between two calls: `--start` and `--stop`. Our own recorder is this program again,
// which reports through its ticket. So is the guard of a platform's tracer, where that needs one.
#pragma once

#include "record/options.h"

// Returns once recording has really begun. `arguments` run this program with the same options; to
// them is added the name of a ticket, for tkl_background_serve.
bool tkl_background_start(const struct tkl_record_options *options, const char *const *arguments,
                          struct tkl_error *err);
bool tkl_background_serve(const struct tkl_record_options *options, const char *ticket_name,
                          struct tkl_error *err);

// Stops what was started, of the options' tracer and device if they name one, and saves it.
bool tkl_background_stop(const struct tkl_record_options *options, struct tkl_recording *recording,
                         struct tkl_error *err);
