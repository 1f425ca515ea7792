// LegacyEvent: the part of a track event that says what an event of Chrome's JSON would.
#include "model/identity.h"
#include "readers/perfetto/track_event.h"

enum {
    NAME_IID = 1,
    PHASE = 2,
    DURATION_US = 3,
    UNSCOPED_ID = 6,
    ID_SPACE = 7,
    BIND_ID = 8,
    LOCAL_ID = 10,
    GLOBAL_ID = 11,
    BIND_TO_ENCLOSING = 12,
    FLOW_DIRECTION = 13,
    INSTANT_SCOPE = 14,
    PID_OVERRIDE = 18,
    TID_OVERRIDE = 19,
};

enum {
    FLOW_IN = 1,
    FLOW_OUT = 2,
    SCOPE_GLOBAL = 1,
    SCOPE_PROCESS = 2,
};

struct legacy {
    struct tkl_phase_event event;
    int64_t pid, tid; // or TKL_NONE
};

static bool decode(struct tkl_sequence *sequence, struct tkl_cursor in, struct legacy *legacy)
{
    struct tkl_phase_event *event = &legacy->event;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        switch (field.number) {
        case NAME_IID:
            event->name = tkl_sequence_name(sequence, TKL_INTERNED_EVENT_NAME, field.value);
            break;
        case PHASE:
            event->phase = (char)field.value;
            break;
        case DURATION_US:
            event->dur = (int64_t)field.value * 1000;
            break;
        case UNSCOPED_ID:
        case LOCAL_ID:
        case GLOBAL_ID:
            event->id = field.value;
            event->id_scope = field.number == LOCAL_ID ? TKL_PHASE_PROCESS : TKL_PHASE_GLOBAL;
            break;
        case ID_SPACE:
            event->id_space = tkl_builder_intern(sequence->system->builder, tkl_field_text(&field));
            break;
        case BIND_ID:
            event->bind_id = field.value;
            break;
        case BIND_TO_ENCLOSING:
            event->binds_to_enclosing = field.value != 0;
            break;
        case FLOW_DIRECTION:
            event->flow_in = field.value & FLOW_IN;
            event->flow_out = field.value & FLOW_OUT;
            break;
        case INSTANT_SCOPE:
            event->instant_scope = field.value == SCOPE_GLOBAL    ? TKL_PHASE_GLOBAL
                                   : field.value == SCOPE_PROCESS ? TKL_PHASE_PROCESS
                                                                  : TKL_PHASE_UNSCOPED;
            break;
        case PID_OVERRIDE:
            legacy->pid = (int32_t)field.value;
            break;
        case TID_OVERRIDE:
            legacy->tid = (int32_t)field.value;
            break;
        default:
            break;
        }
    }
    return !in.failed;
}

// An event that names only its process goes to that process's main thread.
static int64_t overriding_thread(struct tkl_builder *builder, const struct tkl_sequence *sequence,
                                 const struct legacy *legacy)
{
    int64_t pid = legacy->pid;
    if (pid == TKL_NONE)
        pid = tkl_builder_process(builder, tkl_builder_thread(builder, sequence->utid)->upid)->pid;
    return tkl_identify_thread(builder, pid, legacy->tid > 0 ? legacy->tid : pid);
}

// The thread that stands for the event where phases need its process.
static int64_t thread_of(struct tkl_track_events *events, const struct tkl_sequence *sequence,
                         const struct tkl_perfetto_track *track)
{
    struct tkl_builder *builder = events->builder;
    int64_t utid = tkl_track_events_thread(events, sequence, track);
    const struct tkl_perfetto_track *owner = tkl_tracks_owner(&events->tracks, track);
    if (!owner || owner->utid != TKL_NONE || tkl_builder_thread(builder, utid)->upid == owner->upid)
        return utid;
    int64_t pid = tkl_builder_process(builder, owner->upid)->pid;
    return tkl_identify_thread(builder, pid, pid);
}

// Unlike in JSON, a zone goes on the event's track, which need not be a thread's.
static bool is_zone(const struct tkl_phase_event *event, enum tkl_span_type *type)
{
    char phase = event->phase;
    *type = phase == 'B'   ? TKL_SPAN_BEGIN
            : phase == 'E' ? TKL_SPAN_END
            : phase == 'X' ? TKL_SPAN_WHOLE
                           : TKL_SPAN_INSTANT;
    return *type != TKL_SPAN_INSTANT ||
           ((phase == 'i' || phase == 'I' || phase == 'R') && !event->instant_scope);
}

// Here the steps of the older async events are instants, inside the zone of the same id and name.
static void make_nestable(struct tkl_phase_event *event)
{
    static const char older[] = "STpF", nestable[] = "bnne";
    const char *found = strchr(older, event->phase);
    if (!found)
        return;
    event->phase = nestable[found - older];
    if (!event->id_space)
        event->id_space = event->name;
}

bool tkl_read_legacy_event(struct tkl_track_events *events, struct tkl_sequence *sequence,
                           struct tkl_track_event *event, struct tkl_perfetto_track **track)
{
    struct legacy legacy = {
        {.ts = event->ts, .name = event->name, .category = event->category}, TKL_NONE, TKL_NONE};
    struct tkl_phase_event *phase = &legacy.event;
    if (!decode(sequence, tkl_cursor_of(event->legacy), &legacy)) {
        tkl_perfetto_malformed(sequence->system, sequence->offset, "LegacyEvent");
        tkl_tracks_interrupt(&events->tracks, sequence);
        return true;
    }
    // Chrome ends the innermost zone with an empty name.
    if (phase->phase == 'e' && !tkl_builder_text(events->builder, phase->name).size)
        phase->name = 0;
    event->name = phase->name;
    if (!event->track_uuid && (legacy.pid != TKL_NONE || legacy.tid != TKL_NONE))
        *track = tkl_tracks_get(&events->tracks, TKL_TRACK_OF_THREAD,
                                (uint64_t)overriding_thread(events->builder, sequence, &legacy));
    if (!*track)
        return true;
    if (phase->flow_in)
        tkl_track_events_mark(events, phase->bind_id,
                              TKL_FLOW_ARRIVES | (phase->flow_out ? TKL_FLOW_GOES_ON : 0));
    else if (phase->flow_out)
        tkl_track_events_mark(events, phase->bind_id, TKL_FLOW_LEAVES);
    if (!phase->phase || phase->phase == 'C') // as in Perfetto, whose `counter` has no such rows
        return false;
    enum tkl_span_type type;
    if (is_zone(phase, &type)) {
        tkl_track_events_write(events, sequence, *track, event, type, phase->dur);
        return true;
    }
    make_nestable(phase);
    phase->utid = thread_of(events, sequence, *track);
    phase->args = tkl_buffer_str(&events->annotations.args);
    phase->marks = events->marks.items;
    phase->mark_count = events->marks.count;
    tkl_phases_add(&events->phases, phase);
    return true;
}
