#include "readers/perfetto/tracks.h"

#define MAX_ANCESTORS 256

static const struct tkl_stat bad_ancestry = {
    "track_parents_invalid", TKL_ERROR,
    "tracks left without a parent, since their ancestors form a loop or number over 256"};
static const struct tkl_stat zones_on_counters = {"slices_on_counter_tracks", TKL_DATA_LOSS,
                                                  "begins, ends and instants on a counter's track"};

void tkl_tracks_deinit(struct tkl_perfetto_tracks *tracks)
{
    tkl_arena_deinit(&tracks->arena);
    free(tracks->all.items);
    free(tracks->writers.items);
    tkl_map_deinit(&tracks->number_of);
    tkl_map_deinit(&tracks->listed);
}

struct tkl_perfetto_track *tkl_tracks_add(struct tkl_perfetto_tracks *tracks,
                                          enum tkl_track_key kind, uint64_t key)
{
    struct tkl_builder *builder = tracks->builder;
    struct tkl_perfetto_track *track = tkl_arena_new(&tracks->arena, struct tkl_perfetto_track, 1);
    if (!track || !tkl_array_push(&tracks->all, track) ||
        !tkl_map_set(&tracks->number_of, key, kind, tracks->all.count)) {
        tkl_builder_allocated(builder, false);
        return NULL;
    }
    *track = (struct tkl_perfetto_track){.latest_ts = INT64_MIN,
                                         .id = TKL_NONE,
                                         .utid = TKL_NONE,
                                         .upid = TKL_NONE,
                                         .multiplier = 1};
    if (kind == TKL_TRACK_OF_UUID) {
        track->uuid = key;
        track->name = key ? 0 : tkl_builder_intern_text(builder, "Default Track");
        return track;
    }
    track->utid = (int64_t)key;
    track->is_own = kind == TKL_TRACK_OF_THREAD;
    if (kind == TKL_TRACK_OF_THREAD_TIME) {
        track->is_counter = true;
        track->name = tkl_builder_intern_text(builder, "thread_time");
        track->unit = tkl_builder_intern_text(builder, "ns");
    }
    return track;
}

int64_t tkl_tracks_row(struct tkl_perfetto_tracks *tracks, struct tkl_perfetto_track *track)
{
    if (track->id != TKL_NONE)
        return track->id;
    if (track->is_own)
        return track->id = tkl_builder_thread_track(tracks->builder, track->utid);
    track->id =
        tkl_builder_add_track(tracks->builder, track->is_counter ? "counter" : "track_event", 0);
    tkl_builder_track(tracks->builder, track->id)->is_counter = track->is_counter;
    return track->id;
}

static struct tkl_perfetto_track *parent_of(const struct tkl_perfetto_tracks *tracks,
                                            const struct tkl_perfetto_track *track)
{
    size_t number = tkl_map_get(&tracks->number_of, track->parent_uuid, TKL_TRACK_OF_UUID);
    return track->parent_uuid && number ? tracks->all.items[number - 1] : NULL;
}

const struct tkl_perfetto_track *tkl_tracks_owner(const struct tkl_perfetto_tracks *tracks,
                                                  const struct tkl_perfetto_track *track)
{
    for (int i = 0; track && i <= MAX_ANCESTORS; i++, track = parent_of(tracks, track)) {
        if (track->utid != TKL_NONE || track->upid != TKL_NONE)
            return track;
    }
    return NULL;
}

bool tkl_tracks_enter(struct tkl_perfetto_tracks *tracks, struct tkl_sequence *sequence,
                      struct tkl_perfetto_track *track, const struct tkl_span *span)
{
    if (track->is_counter) {
        tkl_builder_report(tracks->builder, &zones_on_counters, 1, sequence->offset,
                           "track %llu is a counter", (unsigned long long)track->uuid);
        tkl_builder_mark_loss(tracks->builder, &zones_on_counters, 1, tkl_gap_at(span->ts));
        return false;
    }
    if (!track->spans)
        track->spans = tkl_builder_spans(tracks->builder, tkl_tracks_row(tracks, track));
    if (!track->first_zone_name)
        track->first_zone_name = span->name;
    bool listed = tkl_map_get(&tracks->listed, (uint64_t)track->id, sequence->id) ||
                  ((sequence->tracks.count || tkl_array_push(&tracks->writers, sequence)) &&
                   tkl_array_push(&sequence->tracks, track) &&
                   tkl_map_set(&tracks->listed, (uint64_t)track->id, sequence->id, 1));
    if (!tkl_builder_allocated(tracks->builder, listed) || !track->spans)
        return false;
    track->writer = track->first_zone_name ? sequence : NULL; // so that a later zone can name it
    return true;
}

void tkl_tracks_interrupt(struct tkl_perfetto_tracks *tracks, struct tkl_sequence *sequence)
{
    while (sequence->tracks.count) {
        struct tkl_perfetto_track *track = sequence->tracks.items[--sequence->tracks.count];
        // Other sequences may have written the track far ahead of this one.
        struct tkl_span gap = {TKL_SPAN_GAP, TKL_MIN(track->latest_ts, sequence->latest_ts)};
        tkl_spans_add(track->spans, &gap);
        tkl_map_set(&tracks->listed, (uint64_t)track->id, sequence->id, 0);
        track->writer = NULL;
    }
}

void tkl_tracks_interrupt_all(struct tkl_perfetto_tracks *tracks)
{
    while (tracks->writers.count)
        tkl_tracks_interrupt(tracks, tracks->writers.items[--tracks->writers.count]);
}

static bool has_root(const struct tkl_perfetto_tracks *tracks,
                     const struct tkl_perfetto_track *track)
{
    for (int i = 0; track && i <= MAX_ANCESTORS; i++)
        track = parent_of(tracks, track);
    return !track;
}

// Returns the parent, which now has a row too.
static struct tkl_perfetto_track *settle(struct tkl_perfetto_tracks *tracks,
                                         struct tkl_perfetto_track *track)
{
    struct tkl_builder *builder = tracks->builder;
    struct tkl_perfetto_track *parent = track->utid == TKL_NONE ? parent_of(tracks, track) : NULL;
    if (!has_root(tracks, parent)) {
        tkl_builder_count(builder, &bad_ancestry, 1);
        parent = NULL;
    }
    const struct tkl_perfetto_track *owner = tkl_tracks_owner(tracks, track);
    int64_t parent_id = parent ? tkl_tracks_row(tracks, parent) : TKL_NONE;
    struct tkl_track *row = tkl_builder_track(builder, track->id);
    row->parent_id = parent_id;
    row->unit = track->unit;
    if (track->name)
        row->name = track->name;
    else if (owner != track && track->first_zone_name)
        row->name = tkl_builder_intern(builder, tkl_builder_text(builder, track->first_zone_name));
    if (owner && owner->utid != TKL_NONE)
        row->utid = owner->utid;
    else if (owner)
        row->upid = owner->upid;
    track->settled = true;
    return parent;
}

void tkl_tracks_finish(struct tkl_perfetto_tracks *tracks)
{
    for (size_t i = 0; i < tracks->all.count; i++) {
        struct tkl_perfetto_track *track = tracks->all.items[i];
        while (track && track->id != TKL_NONE && !track->settled)
            track = settle(tracks, track);
    }
}
