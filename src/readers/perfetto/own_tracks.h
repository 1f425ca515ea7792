// The tracks on which `convert` writes frames and log messages, which the format has no better
// place for. Their events go back to those tables, and are no slices.
#pragma once

#include "readers/perfetto/track_event.h"

// `message` is the TrackEvent.
void tkl_own_track_read(struct tkl_track_events *events, struct tkl_sequence *sequence,
                        struct tkl_perfetto_track *track, const struct tkl_track_event *event,
                        struct tkl_str message);

// A frame that is still open stays unfinished.
void tkl_own_tracks_finish(struct tkl_perfetto_tracks *tracks);
