// The tracks that track events are written on. A descriptor may come after its track's events or
// its children, so who owns a track is settled at the end.
#pragma once

#include "base/arena.h"
#include "model/spans.h"
#include "readers/perfetto/sequence.h"

struct tkl_perfetto_track {
    struct tkl_span_writer *spans;     // once it has had a zone
    const struct tkl_sequence *writer; // the last to write it, unless that has had a loss since
    int64_t latest_ts;
    int64_t id; // of its row, or TKL_NONE until it needs one

    uint64_t uuid, parent_uuid;
    int64_t utid, upid; // if it stands for a thread or a process itself
    tkl_name_id name, first_zone_name, unit;
    bool is_own; // it is its thread's own track, which other kinds of event write too
    bool is_counter, is_incremental, settled;
    double multiplier;

    enum tkl_kind holds; // frames or log messages (see own_tracks.h), else 0
    bool has_frame;
    struct tkl_frame frame; // the one that is open
};

// Set `builder` and leave the rest zero.
struct tkl_perfetto_tracks {
    struct tkl_builder *builder;
    struct tkl_arena arena;
    TKL_ARRAY(struct tkl_perfetto_track *) all;
    struct tkl_map number_of; // index + 1, by a key and what it is
    struct tkl_map listed;    // by row and sequence: the track is in the sequence's list
    TKL_ARRAY(struct tkl_sequence *) writers; // whose lists are not empty, and perhaps others
};

enum tkl_track_key {
    TKL_TRACK_OF_UUID,
    TKL_TRACK_OF_THREAD,      // by utid
    TKL_TRACK_OF_THREAD_TIME, // likewise
};

void tkl_tracks_deinit(struct tkl_perfetto_tracks *tracks);

struct tkl_perfetto_track *tkl_tracks_add(struct tkl_perfetto_tracks *tracks,
                                          enum tkl_track_key kind, uint64_t key);

// Made on first use. NULL when memory runs out.
static inline struct tkl_perfetto_track *tkl_tracks_get(struct tkl_perfetto_tracks *tracks,
                                                        enum tkl_track_key kind, uint64_t key)
{
    size_t number = tkl_map_get(&tracks->number_of, key, kind);
    return TKL_LIKELY(number) ? tracks->all.items[number - 1] : tkl_tracks_add(tracks, kind, key);
}

// Made on first use.
int64_t tkl_tracks_row(struct tkl_perfetto_tracks *tracks, struct tkl_perfetto_track *track);

// The nearest of the track and its ancestors that stands for a thread or a process, or NULL.
const struct tkl_perfetto_track *tkl_tracks_owner(const struct tkl_perfetto_tracks *tracks,
                                                  const struct tkl_perfetto_track *track);

// False if the track takes no zones.
bool tkl_tracks_enter(struct tkl_perfetto_tracks *tracks, struct tkl_sequence *sequence,
                      struct tkl_perfetto_track *track, const struct tkl_span *span);

static inline void tkl_tracks_write(struct tkl_perfetto_tracks *tracks,
                                    struct tkl_sequence *sequence, struct tkl_perfetto_track *track,
                                    const struct tkl_span *span)
{
    if (TKL_UNLIKELY(track->writer != sequence) && !tkl_tracks_enter(tracks, sequence, track, span))
        return;
    track->latest_ts = TKL_MAX(track->latest_ts, span->ts);
    sequence->latest_ts = TKL_MAX(sequence->latest_ts, span->ts);
    tkl_spans_add(track->spans, span);
}

// The sequence has lost packets, and perhaps ends: zones open on its tracks stay unfinished.
void tkl_tracks_interrupt(struct tkl_perfetto_tracks *tracks, struct tkl_sequence *sequence);

void tkl_tracks_interrupt_all(struct tkl_perfetto_tracks *tracks);

// Names every row, and gives it its owner and its parent.
void tkl_tracks_finish(struct tkl_perfetto_tracks *tracks);

// Each takes the message of that name.
void tkl_read_track_descriptor(struct tkl_perfetto_tracks *tracks, struct tkl_sequence *sequence,
                               struct tkl_cursor in);
int64_t tkl_read_thread_descriptor(struct tkl_sequence *sequence, struct tkl_cursor in);
int64_t tkl_read_process_descriptor(struct tkl_builder *builder, struct tkl_cursor in);
