// What an LTTng session of ours records.
#pragma once

#include "record/linux/lttng/client.h"
#include "record/options.h"

// Sets up a session that has just been created.
bool tkl_lttng_session_configure(struct tkl_lttng_client *client, const char *session,
                                 const struct tkl_record_options *options, struct tkl_error *err);
