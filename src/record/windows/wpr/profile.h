// The .wprp file that tells wpr what to record.
#pragma once

#include "base/buffer.h"

// Always has switches, wakers, samples, memory and presents. With `providers`, which has commas
// between names or GUIDs and may be empty, also those and the probe's.
void tkl_wpr_profile_write(struct tkl_buffer *out, const char *providers);
