// EtwTraceEventBundle: the Windows kernel's events, as Chrome records them.
#pragma once

#include "readers/perfetto/bundle_merge.h"

void tkl_etw_add(struct tkl_bundle_merge *merge, const struct tkl_packet *packet);
// After the last packet: applies the events, and the process trees among them, in order of time.
void tkl_etw_replay(struct tkl_bundle_merge *merge);

// A record for each event of the bundle.
void tkl_etw_dump(struct tkl_record_sink *sink, const struct tkl_packet *packet);
