// Chrome gives its processes and threads a type, and in a trace that is filtered for privacy no
// name.
#pragma once

#include "model/builder.h"

// These leave a name that is there, except that a renderer is always called one, as in Perfetto.
void tkl_chrome_name_process(struct tkl_builder *builder, int64_t upid, uint64_t type);
void tkl_chrome_name_thread(struct tkl_builder *builder, int64_t utid, uint64_t type);
