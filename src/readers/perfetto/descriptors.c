// The descriptors of tracks, and of the threads, processes and counters that they stand for.
#include "model/identity.h"
#include "readers/perfetto/chrome_names.h"
#include "readers/perfetto/tracks.h"

enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT_UUID = 5,
    TRACK_CHROME_PROCESS = 6,
    TRACK_CHROME_THREAD = 7,
    TRACK_COUNTER = 8,
    TRACK_KEEPS_APART = 9, // from the thread's zones in other kinds of event
    TRACK_STATIC_NAME = 10,
    TRACK_ATRACE_NAME = 13,
    TRACK_DESCRIPTION = 14,
};

enum {
    DESCRIPTOR_PID = 1,
    THREAD_TID = 2,
    THREAD_SORT_INDEX = 3,
    THREAD_NAME = 5,
    THREAD_BASE_US = 6,
    THREAD_TIME_BASE_US = 7,
    PROCESS_CMDLINE = 2,
    PROCESS_NAME = 6,
    CHROME_TYPE = 1, // in Chrome's own descriptors
};

enum {
    COUNTER_TYPE = 1,
    COUNTER_UNIT = 3,
    COUNTER_MULTIPLIER = 4,
    COUNTER_IS_INCREMENTAL = 5,
    COUNTER_UNIT_NAME = 6,
};

static int64_t id_in(struct tkl_cursor in, uint32_t number)
{
    struct tkl_field field = tkl_message_field(in, number);
    return field.number ? (int64_t)field.value : TKL_NONE;
}

int64_t tkl_read_thread_descriptor(struct tkl_sequence *sequence, struct tkl_cursor in)
{
    struct tkl_builder *builder = sequence->system->builder;
    int64_t utid = tkl_identify_thread(builder, id_in(in, DESCRIPTOR_PID), id_in(in, THREAD_TID));
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == THREAD_NAME && tkl_cursor_left(&field.bytes)) {
            thread->name = tkl_builder_intern(builder, tkl_field_text(&field));
        } else if (field.number == THREAD_SORT_INDEX) {
            thread->sort_hint = (int32_t)field.value;
        } else if (field.number == THREAD_BASE_US) {
            sequence->base_us = (int64_t)field.value;
            sequence->has_bases = true;
        } else if (field.number == THREAD_TIME_BASE_US) {
            sequence->thread_base_us = (int64_t)field.value;
        }
    }
    return sequence->utid = utid;
}

int64_t tkl_read_process_descriptor(struct tkl_builder *builder, struct tkl_cursor in)
{
    int64_t upid = tkl_identify_process(builder, id_in(in, DESCRIPTOR_PID));
    struct tkl_process *process = tkl_builder_process(builder, upid);
    tkl_perfetto_read_cmdline(builder, process, in, PROCESS_CMDLINE);
    struct tkl_str name = tkl_message_text(in, PROCESS_NAME);
    if (name.size)
        process->name = tkl_builder_intern(builder, name);
    return upid;
}

static void read_counter(struct tkl_builder *builder, struct tkl_perfetto_track *track,
                         struct tkl_cursor in)
{
    static const char *const units[] = {NULL, "ns", "count", "bytes"};
    static const char *const builtin_names[] = {NULL, "thread_time", "thread_instruction_count"};
    track->is_counter = true;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == COUNTER_TYPE && field.value - 1 < TKL_COUNT_OF(builtin_names) - 1) {
            track->name = tkl_builder_intern_text(builder, builtin_names[field.value]);
            track->unit = tkl_builder_intern_text(builder, units[field.value]);
        } else if (field.number == COUNTER_UNIT && field.value - 1 < TKL_COUNT_OF(units) - 1) {
            track->unit = tkl_builder_intern_text(builder, units[field.value]);
        } else if (field.number == COUNTER_UNIT_NAME) {
            track->unit = tkl_builder_intern(builder, tkl_field_text(&field));
        } else if (field.number == COUNTER_MULTIPLIER && field.value) {
            track->multiplier = (double)(int64_t)field.value;
        } else if (field.number == COUNTER_IS_INCREMENTAL) {
            track->is_incremental = field.value != 0;
        }
    }
}

// The first track to describe a thread becomes that thread's own.
static void give_to_thread(struct tkl_perfetto_tracks *tracks, struct tkl_perfetto_track *track,
                           int64_t utid, bool keeps_apart)
{
    if (utid == TKL_NONE || track->utid != TKL_NONE)
        return;
    track->utid = utid;
    if (keeps_apart || track->id != TKL_NONE || track->is_counter ||
        tkl_map_get(&tracks->number_of, (uint64_t)utid, TKL_TRACK_OF_THREAD))
        return;
    track->is_own = true;
    size_t number = tkl_map_get(&tracks->number_of, track->uuid, TKL_TRACK_OF_UUID);
    tkl_builder_allocated(tracks->builder, tkl_map_set(&tracks->number_of, (uint64_t)utid,
                                                       TKL_TRACK_OF_THREAD, number));
}

void tkl_read_track_descriptor(struct tkl_perfetto_tracks *tracks, struct tkl_sequence *sequence,
                               struct tkl_cursor in)
{
    struct tkl_builder *builder = tracks->builder;
    struct tkl_perfetto_track *track =
        tkl_tracks_get(tracks, TKL_TRACK_OF_UUID, tkl_message_number(in, TRACK_UUID));
    bool keeps_apart = tkl_message_number(in, TRACK_KEEPS_APART);
    if (!track)
        return;
    uint64_t process_type = 0, thread_type = 0;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        switch (field.number) {
        case TRACK_PARENT_UUID:
            track->parent_uuid = field.value;
            break;
        case TRACK_NAME:
        case TRACK_STATIC_NAME:
        case TRACK_ATRACE_NAME:
            track->name = tkl_builder_intern(builder, tkl_field_text(&field));
            break;
        case TRACK_DESCRIPTION:
            if (tkl_str_is(tkl_field_text(&field), "tickline frames"))
                track->holds = TKL_KIND_FRAME;
            else if (tkl_str_is(tkl_field_text(&field), "tickline log"))
                track->holds = TKL_KIND_LOG;
            break;
        case TRACK_PROCESS:
            track->upid = tkl_read_process_descriptor(builder, field.bytes);
            break;
        case TRACK_THREAD:
            give_to_thread(tracks, track, tkl_read_thread_descriptor(sequence, field.bytes),
                           keeps_apart);
            break;
        case TRACK_CHROME_PROCESS:
            process_type = tkl_message_number(field.bytes, CHROME_TYPE);
            break;
        case TRACK_CHROME_THREAD:
            thread_type = tkl_message_number(field.bytes, CHROME_TYPE);
            break;
        case TRACK_COUNTER:
            if (track->is_counter || (!track->spans && !track->is_own))
                read_counter(builder, track, field.bytes);
            break;
        default:
            break;
        }
    }
    tkl_chrome_name_process(builder, track->upid, process_type);
    tkl_chrome_name_thread(builder, track->utid, thread_type);
    if (in.failed)
        tkl_perfetto_malformed(sequence->system, sequence->offset, "TrackDescriptor");
}
