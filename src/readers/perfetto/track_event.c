#include "readers/perfetto/track_event.h"

#include "readers/perfetto/own_tracks.h"

enum {
    TIME_DELTA_US = 1,
    THREAD_TIME_DELTA_US = 2,
    CATEGORY_IIDS = 3,
    ANNOTATION = 4,
    TASK_EXECUTION = 5,
    LEGACY_EVENT = 6,
    TYPE = 9,
    NAME_IID = 10,
    TRACK_UUID = 11,
    EXTRA_VALUES = 12,
    TIME_US = 16,
    THREAD_TIME_US = 17,
    LOG_MESSAGE = 21,
    CATEGORY = 22,
    NAME = 23,
    COUNTER_VALUE = 30,
    EXTRA_UUIDS = 31,
    SOURCE_LOCATION = 33,
    SOURCE_LOCATION_IID = 34,
    OLD_FLOW_IDS = 36,
    OLD_TERMINATING_FLOW_IDS = 42,
    REAL_COUNTER_VALUE = 44,
    EXTRA_REAL_UUIDS = 45,
    EXTRA_REAL_VALUES = 46,
    FLOW_IDS = 47,
    TERMINATING_FLOW_IDS = 48,
};

enum {
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,
};

enum {
    TASK_POSTED_FROM_IID = 1,
    LOG_BODY_IID = 2,
    LOG_PRIORITY = 3,
    LOG_BODY_TEXT = 2,
    MAX_CATEGORY_BYTES = 1024,
};

static const struct tkl_stat stray_counters = {
    "counter_values_without_track", TKL_DATA_LOSS,
    "counter values for a track that had not been described as a counter"};
static const struct tkl_stat baseless = {
    "events_without_time_base", TKL_DATA_LOSS,
    "events timed by a delta whose base, in a thread's descriptor, was lost"};
static const struct tkl_stat typed = {
    "typed_arguments_skipped", TKL_INFO,
    "arguments with a message type of their own, such as Chrome's, which only `dump` shows"};

void tkl_track_events_init(struct tkl_track_events *events, struct tkl_builder *builder)
{
    *events = (struct tkl_track_events){builder, .tracks = {builder}, .phases = {builder}};
}

void tkl_track_events_deinit(struct tkl_track_events *events)
{
    tkl_tracks_deinit(&events->tracks);
    tkl_phases_deinit(&events->phases);
    tkl_annotations_deinit(&events->annotations);
    tkl_map_deinit(&events->categories);
    tkl_map_deinit(&events->sites);
    free(events->marks.items);
}

void tkl_track_events_finish(struct tkl_track_events *events)
{
    tkl_builder_allocated(events->builder, !events->annotations.args.failed);
    tkl_own_tracks_finish(&events->tracks);
    tkl_tracks_finish(&events->tracks);
    if (events->typed_count)
        tkl_builder_count(events->builder, &typed, events->typed_count);
}

// Decoding.

static tkl_name_id join_categories(struct tkl_track_events *events, tkl_name_id first,
                                   tkl_name_id second)
{
    if (!first || !second)
        return first | second;
    tkl_name_id both = (tkl_name_id)tkl_map_get(&events->categories, first, second);
    if (both)
        return both;
    struct tkl_str a = tkl_builder_text(events->builder, first);
    struct tkl_str b = tkl_builder_text(events->builder, second);
    if (a.size + b.size >= MAX_CATEGORY_BYTES)
        return first;
    both =
        tkl_builder_intern_printf(events->builder, "%.*s,%.*s", TKL_STR_ARGS(a), TKL_STR_ARGS(b));
    tkl_builder_allocated(events->builder, tkl_map_set(&events->categories, first, second, both));
    return both;
}

void tkl_track_events_mark(struct tkl_track_events *events, uint64_t flow_id, uint64_t roles)
{
    struct tkl_flow_mark mark = {flow_id, roles, events->mark_count++};
    tkl_builder_allocated(events->builder, tkl_array_push(&events->marks, mark));
}

static void read_flows(struct tkl_track_events *events, struct tkl_field field)
{
    bool is_old = field.number == OLD_FLOW_IDS || field.number == OLD_TERMINATING_FLOW_IDS;
    bool goes_on = field.number == OLD_FLOW_IDS || field.number == FLOW_IDS;
    for (uint64_t id; tkl_field_take(&field, is_old ? TKL_WIRE_VARINT : TKL_WIRE_FIXED64, &id);)
        tkl_track_events_mark(events, id,
                              TKL_FLOW_ARRIVES | (goes_on ? TKL_FLOW_LEAVES : TKL_FLOW_ENDS));
}

static void read_location(struct tkl_track_events *events, struct tkl_sequence *sequence,
                          const char *prefix, uint64_t iid)
{
    struct tkl_cursor location;
    if (tkl_sequence_message(sequence, TKL_INTERNED_SOURCE_LOCATION, iid, &location))
        tkl_annotations_add_location(&events->annotations, events->builder, prefix, location);
}

static TKL_NOINLINE void read_detail(struct tkl_track_events *events, struct tkl_sequence *sequence,
                                     struct tkl_track_event *event, struct tkl_field field)
{
    switch (field.number) {
    case NAME:
        event->name = tkl_builder_intern(events->builder, tkl_field_text(&field));
        break;
    case CATEGORY:
        event->category = join_categories(
            events, event->category, tkl_builder_intern(events->builder, tkl_field_text(&field)));
        break;
    case CATEGORY_IIDS:
        for (uint64_t iid; tkl_field_take(&field, TKL_WIRE_VARINT, &iid);)
            event->category = join_categories(
                events, event->category, tkl_sequence_name(sequence, TKL_INTERNED_CATEGORY, iid));
        break;
    case ANNOTATION:
        tkl_annotations_add(&events->annotations, sequence, field.bytes);
        break;
    case SOURCE_LOCATION:
        tkl_annotations_add_location(&events->annotations, events->builder, "source_location",
                                     field.bytes);
        break;
    case SOURCE_LOCATION_IID:
        read_location(events, sequence, "source_location", field.value);
        break;
    case TASK_EXECUTION:
        read_location(events, sequence, "task.posted_from",
                      tkl_message_number(field.bytes, TASK_POSTED_FROM_IID));
        break;
    case FLOW_IDS:
    case TERMINATING_FLOW_IDS:
    case OLD_FLOW_IDS:
    case OLD_TERMINATING_FLOW_IDS:
        read_flows(events, field);
        break;
    case LEGACY_EVENT:
        event->legacy = tkl_field_text(&field);
        break;
    case TIME_DELTA_US:
    case TIME_US:
    case THREAD_TIME_DELTA_US:
    case THREAD_TIME_US:
    case LOG_MESSAGE:
    case COUNTER_VALUE:
    case REAL_COUNTER_VALUE:
    case EXTRA_VALUES:
    case EXTRA_REAL_VALUES:
    case EXTRA_UUIDS:
    case EXTRA_REAL_UUIDS:
        event->has_extras = true;
        break;
    default:
        events->typed_count += field.type == TKL_WIRE_BYTES;
    }
}

// What comes beside an event's zone. Few events have any, so it is decoded in a second pass.
struct extras {
    struct tkl_counter_list uuids, values, real_uuids, real_values;
    double counter_value;
    bool has_thread_time;
    int64_t thread_time_us;
    struct tkl_str log;
};

// Old writers time an event themselves, in microseconds on the monotonic clock.
static void set_old_time(struct tkl_sequence *sequence, struct tkl_track_event *event, int64_t us)
{
    event->ts = us * 1000;
    tkl_perfetto_convert(sequence->system, TKL_CLOCK_MONOTONIC, &event->ts);
}

// False if the event's time is not known.
static bool read_extras(struct tkl_sequence *sequence, struct tkl_cursor in,
                        struct tkl_track_event *event, struct extras *extras)
{
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        int64_t value = (int64_t)field.value;
        switch (field.number) {
        case TIME_DELTA_US:
            if (!sequence->has_bases)
                return false;
            set_old_time(sequence, event, sequence->base_us += value);
            break;
        case TIME_US:
            set_old_time(sequence, event, value);
            break;
        case THREAD_TIME_DELTA_US:
            extras->thread_time_us = sequence->thread_base_us += value;
            extras->has_thread_time = sequence->has_bases;
            break;
        case THREAD_TIME_US:
            extras->thread_time_us = value;
            extras->has_thread_time = true;
            break;
        case COUNTER_VALUE:
            extras->counter_value = (double)value;
            break;
        case REAL_COUNTER_VALUE:
            extras->counter_value = tkl_real_from_bits(field.value);
            break;
        case EXTRA_UUIDS:
            tkl_counter_list_add(&extras->uuids, &field, TKL_WIRE_VARINT);
            break;
        case EXTRA_VALUES:
            tkl_counter_list_add(&extras->values, &field, TKL_WIRE_VARINT);
            break;
        case EXTRA_REAL_UUIDS:
            tkl_counter_list_add(&extras->real_uuids, &field, TKL_WIRE_VARINT);
            break;
        case EXTRA_REAL_VALUES:
            tkl_counter_list_add(&extras->real_values, &field, TKL_WIRE_FIXED64);
            break;
        case LOG_MESSAGE:
            extras->log = tkl_field_text(&field);
            break;
        default:
            break;
        }
    }
    return true;
}

// Writing.

static void add_counter(struct tkl_track_events *events, struct tkl_sequence *sequence,
                        struct tkl_perfetto_track *track, int64_t ts, double value)
{
    if (!track || !track->is_counter) {
        tkl_builder_report(events->builder, &stray_counters, 1, sequence->offset,
                           "a value on sequence %u", sequence->id);
        tkl_builder_mark_loss(events->builder, &stray_counters, 1, tkl_gap_at(ts));
        return;
    }
    value *= track->multiplier;
    if (track->is_incremental) {
        value += tkl_real_from_bits(tkl_map_get(&sequence->derived, track->uuid, 0));
        tkl_builder_allocated(events->builder, tkl_map_set(&sequence->derived, track->uuid, 0,
                                                           (uint64_t)tkl_real_bits(value)));
    }
    tkl_builder_counter(events->builder, tkl_tracks_row(&events->tracks, track), ts, value);
}

static void add_counters(struct tkl_track_events *events, struct tkl_sequence *sequence, int64_t ts,
                         const struct tkl_counter_list *uuids,
                         const struct tkl_counter_list *values, bool are_real)
{
    for (size_t i = 0; i < values->count; i++) {
        uint64_t bits = values->items[i];
        add_counter(events, sequence,
                    i < uuids->count
                        ? tkl_tracks_get(&events->tracks, TKL_TRACK_OF_UUID, uuids->items[i])
                        : NULL,
                    ts, are_real ? tkl_real_from_bits(bits) : (double)(int64_t)bits);
    }
}

int64_t tkl_track_events_thread(const struct tkl_track_events *events,
                                const struct tkl_sequence *sequence,
                                const struct tkl_perfetto_track *track)
{
    const struct tkl_perfetto_track *owner = tkl_tracks_owner(&events->tracks, track);
    return owner && owner->utid != TKL_NONE ? owner->utid : sequence->utid;
}

static void add_log(struct tkl_track_events *events, struct tkl_sequence *sequence,
                    const struct tkl_track_event *event, int64_t utid, struct tkl_cursor in)
{
    static const char *const levels[] = {[2] = "verbose", "debug", "info",
                                         "warning",       "error", "fatal"};
    uint64_t priority = tkl_message_number(in, LOG_PRIORITY);
    const char *level = priority < TKL_COUNT_OF(levels) ? levels[priority] : NULL;
    struct tkl_log row = {event->ts, utid,
                          tkl_builder_intern_text(events->builder, level ? level : "info"),
                          event->category};
    struct tkl_cursor body;
    if (tkl_sequence_message(sequence, TKL_INTERNED_LOG_BODY, tkl_message_number(in, LOG_BODY_IID),
                             &body))
        tkl_builder_append(events->builder, TKL_KIND_LOG, 0, &row,
                           tkl_message_text(body, LOG_BODY_TEXT));
}

static TKL_NOINLINE bool add_extras(struct tkl_track_events *events, struct tkl_sequence *sequence,
                                    struct tkl_perfetto_track *track, struct tkl_track_event *event,
                                    struct tkl_str message)
{
    struct extras extras = {0};
    if (!read_extras(sequence, tkl_cursor_of(message), event, &extras)) {
        tkl_builder_report(events->builder, &baseless, 1, sequence->offset,
                           "sequence %u has no base", sequence->id);
        tkl_bracket_add(&sequence->losses, &baseless, 1);
        return false;
    }
    const struct tkl_sequence_defaults *defaults = &sequence->defaults;
    add_counters(events, sequence, event->ts,
                 extras.uuids.count ? &extras.uuids : &defaults->counters, &extras.values, false);
    add_counters(events, sequence, event->ts,
                 extras.real_uuids.count ? &extras.real_uuids : &defaults->real_counters,
                 &extras.real_values, true);
    if (event->type == TYPE_COUNTER)
        add_counter(events, sequence, track, event->ts, extras.counter_value);
    int64_t utid = tkl_track_events_thread(events, sequence, track);
    if (extras.has_thread_time && utid != TKL_NONE)
        add_counter(events, sequence,
                    tkl_tracks_get(&events->tracks, TKL_TRACK_OF_THREAD_TIME, (uint64_t)utid),
                    event->ts, 1000 * (double)extras.thread_time_us);
    if (extras.log.data)
        add_log(events, sequence, event, utid, tkl_cursor_of(extras.log));
    return true;
}

// The map spares each event the builder's lock.
static tkl_name_id site_of(struct tkl_track_events *events, const struct tkl_track_event *event)
{
    tkl_name_id site = (tkl_name_id)tkl_map_get(&events->sites, event->name, event->category);
    if (TKL_LIKELY(site))
        return site;
    site = tkl_builder_site(events->builder, (struct tkl_site){event->name, event->category});
    tkl_builder_allocated(events->builder,
                          tkl_map_set(&events->sites, event->name, event->category, site));
    return site;
}

void tkl_track_events_write(struct tkl_track_events *events, struct tkl_sequence *sequence,
                            struct tkl_perfetto_track *track, const struct tkl_track_event *event,
                            enum tkl_span_type type, int64_t dur)
{
    tkl_name_id name =
        event->category && type != TKL_SPAN_END ? site_of(events, event) : event->name;
    struct tkl_span span = {type,
                            event->ts,
                            dur,
                            name,
                            tkl_buffer_str(&events->annotations.args),
                            events->marks.items,
                            events->marks.count};
    tkl_tracks_write(&events->tracks, sequence, track, &span);
}

// A state, a legacy counter, or a kind of event that is newer than this reader.
static void add_plain_event(struct tkl_track_events *events, const struct tkl_track_event *event,
                            int64_t utid)
{
    struct tkl_event row = {event->ts, event->name, TKL_NONE, utid};
    tkl_builder_append(events->builder, TKL_KIND_EVENT, 0, &row,
                       tkl_buffer_str(&events->annotations.args));
}

static struct tkl_perfetto_track *track_of(struct tkl_track_events *events,
                                           struct tkl_sequence *sequence,
                                           const struct tkl_track_event *event)
{
    if (!event->track_uuid && sequence->utid != TKL_NONE && !(event->names_track && event->type))
        return tkl_tracks_get(&events->tracks, TKL_TRACK_OF_THREAD, (uint64_t)sequence->utid);
    if (!sequence->recent_track || sequence->recent_track->uuid != event->track_uuid)
        sequence->recent_track =
            tkl_tracks_get(&events->tracks, TKL_TRACK_OF_UUID, event->track_uuid);
    return sequence->recent_track;
}

void tkl_track_events_read(struct tkl_track_events *events, struct tkl_sequence *sequence,
                           struct tkl_str message, int64_t ts)
{
    struct tkl_track_event event = {ts, .track_uuid = sequence->defaults.track_uuid};
    events->annotations.args.size = events->marks.count = 0;
    struct tkl_cursor in = tkl_cursor_of(message);
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == TYPE) {
            event.type = field.value;
        } else if (field.number == TRACK_UUID) {
            event.track_uuid = field.value;
            event.names_track = true;
        } else if (field.number == NAME_IID) {
            event.name = tkl_sequence_name(sequence, TKL_INTERNED_EVENT_NAME, field.value);
        } else {
            read_detail(events, sequence, &event, field);
        }
    }
    if (TKL_UNLIKELY(in.failed)) {
        tkl_perfetto_malformed(sequence->system, sequence->offset, "TrackEvent");
        tkl_tracks_interrupt(&events->tracks, sequence);
        return;
    }
    struct tkl_perfetto_track *track = track_of(events, sequence, &event);
    if (TKL_UNLIKELY(track && track->holds)) {
        tkl_own_track_read(events, sequence, track, &event, message);
        return;
    }
    if (!track || ((event.has_extras || event.type == TYPE_COUNTER) &&
                   !add_extras(events, sequence, track, &event, message)))
        return;
    if (event.legacy.size && tkl_read_legacy_event(events, sequence, &event, &track))
        return;
    static const enum tkl_span_type types[] = {[TYPE_BEGIN] = TKL_SPAN_BEGIN,
                                               [TYPE_END] = TKL_SPAN_END,
                                               [TYPE_INSTANT] = TKL_SPAN_INSTANT};
    if (event.type >= TYPE_BEGIN && event.type <= TYPE_INSTANT)
        tkl_track_events_write(events, sequence, track, &event, types[event.type], 0);
    else if (event.type != TYPE_COUNTER)
        add_plain_event(events, &event, tkl_track_events_thread(events, sequence, track));
}
