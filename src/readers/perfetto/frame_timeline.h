// Android's frame timeline: when each frame was expected on the display, and when it got there.
// All are slices, and the actual ones are rows of `frame` too.
#pragma once

#include "readers/perfetto/system.h"

// Keeps a FrameTimelineEvent in `events`, since an end may come before its start in the file.
void tkl_frame_timeline_add(struct tkl_sorter *events, struct tkl_perfetto_system *system,
                            const struct tkl_packet *packet, int64_t ts);

void tkl_frame_timeline_finish(struct tkl_sorter *events);
