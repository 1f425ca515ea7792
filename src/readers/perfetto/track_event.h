// TrackEvent: zones, counters, flows and log messages, as Perfetto's SDK and Chrome write them.
#pragma once

#include "readers/perfetto/annotations.h"
#include "readers/perfetto/tracks.h"
#include "readers/phases.h"

struct tkl_track_events {
    struct tkl_builder *builder;
    struct tkl_perfetto_tracks tracks;
    struct tkl_phases phases;
    struct tkl_annotations annotations;
    struct tkl_map categories; // two joined, by both
    struct tkl_map sites;      // by name and category
    TKL_ARRAY(struct tkl_flow_mark) marks;
    uint64_t mark_count;
    int64_t typed_count;
};

void tkl_track_events_init(struct tkl_track_events *events, struct tkl_builder *builder);
void tkl_track_events_deinit(struct tkl_track_events *events);

// `ts` is the packet's time.
void tkl_track_events_read(struct tkl_track_events *events, struct tkl_sequence *sequence,
                           struct tkl_str message, int64_t ts);

// After the last packet.
void tkl_track_events_finish(struct tkl_track_events *events);

// The rest is between track_event.c, which decodes an event, and legacy.c.

struct tkl_track_event {
    int64_t ts;
    uint64_t type, track_uuid;
    tkl_name_id name, category;
    bool names_track;
    bool has_extras; // counters, a log message or times of the old kind
    struct tkl_str legacy;
};

void tkl_track_events_mark(struct tkl_track_events *events, uint64_t flow_id, uint64_t roles);

// Writes the event as a zone's begin, end or whole, with the arguments and flows gathered for it.
void tkl_track_events_write(struct tkl_track_events *events, struct tkl_sequence *sequence,
                            struct tkl_perfetto_track *track, const struct tkl_track_event *event,
                            enum tkl_span_type type, int64_t dur);

// The thread of the event's track, or else the one that wrote it, or TKL_NONE.
int64_t tkl_track_events_thread(const struct tkl_track_events *events,
                                const struct tkl_sequence *sequence,
                                const struct tkl_perfetto_track *track);

// False if its type counts instead of a phase. It may still gain a name and a track.
bool tkl_read_legacy_event(struct tkl_track_events *events, struct tkl_sequence *sequence,
                           struct tkl_track_event *event, struct tkl_perfetto_track **track);
