// The session daemon, which runs only for as long as it is needed unless someone else started it.
#pragma once

#include "record/linux/lttng/client.h"

// Starts one if none answers.
bool tkl_lttng_daemon_need(struct tkl_lttng_client *client, bool kernel, struct tkl_error *err);
// Ends it if tickline started it, for this recording or another, and it has no session left.
void tkl_lttng_daemon_release(struct tkl_lttng_client *client);
