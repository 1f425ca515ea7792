#include "readers/perfetto/own_tracks.h"

enum {
    EVENT_LOG = 21,
    LOG_BODY_IID = 2,
    BODY_TEXT = 2,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
};

// Zero, unless the event has that argument with that type.
static struct tkl_arg find_arg(struct tkl_track_events *events, const char *key,
                               enum tkl_arg_type type)
{
    struct tkl_cursor set = tkl_cursor_of(tkl_buffer_str(&events->annotations.args));
    for (struct tkl_arg arg; tkl_args_next(&set, &arg);)
        if (arg.type == type && tkl_str_is(tkl_builder_text(events->builder, arg.key), key))
            return arg;
    return (struct tkl_arg){.text = {0}};
}

static void close_frame(struct tkl_builder *builder, struct tkl_perfetto_track *track)
{
    if (track->has_frame)
        tkl_builder_append(builder, TKL_KIND_FRAME, 0, &track->frame, TKL_STR(""));
    track->has_frame = false;
}

static void read_frame(struct tkl_track_events *events, struct tkl_perfetto_track *track,
                       const struct tkl_track_event *event)
{
    struct tkl_builder *builder = events->builder;
    if (event->type == TYPE_END && event->ts >= track->frame.ts)
        track->frame.dur = tkl_sub_clamped(event->ts, track->frame.ts);
    close_frame(builder, track);
    if (event->type != TYPE_BEGIN)
        return;
    const struct tkl_perfetto_track *owner = tkl_tracks_owner(&events->tracks, track);
    int64_t utid = owner ? owner->utid : TKL_NONE, upid = owner ? owner->upid : TKL_NONE;
    struct tkl_str jank = find_arg(events, "debug.jank_type", TKL_ARG_TYPE_TEXT).text;
    track->frame =
        (struct tkl_frame){event->ts,
                           TKL_UNFINISHED,
                           event->name,
                           find_arg(events, "debug.number", TKL_ARG_TYPE_INT).integer,
                           utid,
                           utid == TKL_NONE ? upid : tkl_builder_thread(builder, utid)->upid,
                           jank.size ? tkl_builder_intern(builder, jank) : 0};
    track->has_frame = true;
}

void tkl_own_track_read(struct tkl_track_events *events, struct tkl_sequence *sequence,
                        struct tkl_perfetto_track *track, const struct tkl_track_event *event,
                        struct tkl_str message)
{
    if (track->holds == TKL_KIND_FRAME) {
        read_frame(events, track, event);
        return;
    }
    struct tkl_field log = tkl_message_field(tkl_cursor_of(message), EVENT_LOG);
    struct tkl_str text = find_arg(events, "debug.message", TKL_ARG_TYPE_TEXT).text;
    struct tkl_cursor body;
    if (log.number && tkl_sequence_message(sequence, TKL_INTERNED_LOG_BODY,
                                           tkl_message_number(log.bytes, LOG_BODY_IID), &body))
        text = tkl_message_text(body, BODY_TEXT);
    struct tkl_log row = {event->ts, tkl_track_events_thread(events, sequence, track), event->name,
                          event->category};
    tkl_builder_append(events->builder, TKL_KIND_LOG, 0, &row, text);
}

void tkl_own_tracks_finish(struct tkl_perfetto_tracks *tracks)
{
    for (size_t i = 0; i < tracks->all.count; i++)
        close_frame(tracks->builder, tracks->all.items[i]);
}
