// Decodes the bundles of ftrace events as the merge asks for them.
#include "base/varint.h"
#include "readers/perfetto/ftrace.h"
#include "readers/perfetto/ftrace_events.h"
#include "readers/perfetto/ftrace_format.h"

struct replay {
    struct tkl_bundle_reader reader;
    struct tkl_perfetto_system *system;
    TKL_ARRAY(tkl_name_id) compact_names;
    struct tkl_map comms;
    struct tkl_compact compact;
    struct tkl_ftrace_events events; // the other core's
};

static TKL_INLINE tkl_name_id take_comm(const struct replay *replay, struct tkl_cursor *indexes)
{
    uint64_t index = tkl_varint_take_padded(indexes);
    return index < replay->compact_names.count && !indexes->failed
               ? replay->compact_names.items[index]
               : 0;
}

// These two read their arrays side by side, which hides each one's chain of dependent loads. They
// are false if an array that is needed ends early. The window has room.
static bool decode_switches(const struct replay *replay, uint16_t cpu,
                            struct tkl_event_window *window)
{
    const struct tkl_compact *compact = &replay->compact;
    struct tkl_cursor times = tkl_compact_array(compact, TKL_COMPACT_SWITCH_TS);
    struct tkl_cursor states = tkl_compact_array(compact, TKL_COMPACT_PREV_STATE);
    struct tkl_cursor tids = tkl_compact_array(compact, TKL_COMPACT_NEXT_TID);
    struct tkl_cursor priorities = tkl_compact_array(compact, TKL_COMPACT_NEXT_PRIORITY);
    struct tkl_cursor comms = tkl_compact_array(compact, TKL_COMPACT_NEXT_COMM);
    for (int64_t ts = 0; tkl_cursor_left(&times); window->events.count++) {
        struct tkl_bundled_event *event = &window->events.items[window->events.count];
        event->ts = ts += (int64_t)tkl_varint_take_padded(&times);
        event->tid = (uint32_t)tkl_varint_take_padded(&tids);
        event->prev_state = (uint16_t)tkl_varint_take_padded(&states);
        event->priority = (int16_t)tkl_varint_take_padded(&priorities);
        event->name = take_comm(replay, &comms);
        event->cpu = cpu;
        event->kind = TKL_BUNDLED_SWITCH;
        if (TKL_UNLIKELY(times.failed || tids.failed || states.failed))
            return false;
    }
    return !tkl_cursor_left(&tids);
}

static bool decode_wakings(const struct replay *replay, uint16_t cpu,
                           struct tkl_event_window *window)
{
    const struct tkl_compact *compact = &replay->compact;
    struct tkl_cursor times = tkl_compact_array(compact, TKL_COMPACT_WAKING_TS);
    struct tkl_cursor tids = tkl_compact_array(compact, TKL_COMPACT_WAKING_TID);
    struct tkl_cursor comms = tkl_compact_array(compact, TKL_COMPACT_WAKING_COMM);
    struct tkl_cursor flags = tkl_compact_array(compact, TKL_COMPACT_WAKING_FLAGS);
    for (int64_t ts = 0; tkl_cursor_left(&times); window->events.count++) {
        struct tkl_bundled_event *event = &window->events.items[window->events.count];
        event->ts = ts += (int64_t)tkl_varint_take_padded(&times);
        event->tid = (uint32_t)tkl_varint_take_padded(&tids);
        event->name = take_comm(replay, &comms);
        event->cpu = cpu;
        event->context =
            (uint16_t)(tkl_cursor_left(&flags) ? tkl_linux_context(tkl_varint_take_padded(&flags))
                                               : TKL_CONTEXT_UNKNOWN);
        event->kind = TKL_BUNDLED_WAKING;
        if (TKL_UNLIKELY(times.failed || tids.failed))
            return false;
    }
    return !tkl_cursor_left(&tids);
}

static bool decode_compact(struct replay *replay, const struct tkl_bundle *bundle,
                           struct tkl_cursor message, struct tkl_event_window *window)
{
    struct tkl_compact *compact = &replay->compact;
    if (!tkl_compact_load(compact, &message) ||
        !tkl_array_reserve(&replay->compact_names, compact->names.count) ||
        !tkl_array_reserve(&window->events, window->events.count +
                                                compact->arrays[TKL_COMPACT_SWITCH_TS].size +
                                                compact->arrays[TKL_COMPACT_WAKING_TS].size))
        return false;
    replay->compact_names.count = compact->names.count;
    for (size_t i = 0; i < compact->names.count; i++)
        replay->compact_names.items[i] =
            tkl_comm_intern(&replay->comms, replay->system->builder, compact->names.items[i]);
    // Wakings first: of two events at one time, the waking is the cause.
    bool whole = decode_wakings(replay, (uint16_t)bundle->cpu, window);
    if (!decode_switches(replay, (uint16_t)bundle->cpu, window) || !whole || message.failed) {
        int64_t ts = tkl_bundle_time(replay->system, bundle, bundle->first_ts);
        tkl_perfetto_malformed_event(replay->system, bundle->offset, "CompactSched",
                                     tkl_gap_of_cpu(bundle->cpu, ts, ts));
    }
    return true;
}

static bool decode(struct tkl_bundle_reader *reader, const struct tkl_bundle *bundle,
                   struct tkl_event_window *window)
{
    struct tkl_cursor in = tkl_cursor_of(bundle->bytes), functions = tkl_cursor_of(bundle->notes);
    bool ok = true;
    for (struct tkl_field field; ok && tkl_field_next(&in, &field);) {
        struct tkl_ftrace_event event;
        if (field.number == TKL_BUNDLE_COMPACT) {
            ok = decode_compact((struct replay *)reader, bundle, field.bytes, window);
        } else if (field.number == TKL_BUNDLE_EVENT &&
                   tkl_ftrace_event_decode(field.bytes, &event)) {
            struct tkl_bundled_event bundled = {event.ts, .cpu = (uint16_t)bundle->cpu};
            if (tkl_ftrace_has_function(event.type))
                bundled.name = (tkl_name_id)tkl_cursor_varint(&functions);
            ok = tkl_event_window_add(window, bundled, tkl_field_text(&field));
        }
    }
    return ok;
}

static void apply(struct tkl_bundle_reader *reader, const struct tkl_event_window *window)
{
    tkl_ftrace_events_apply(&((struct replay *)reader)->events, window);
}

void tkl_ftrace_replay(struct tkl_ftrace *ftrace)
{
    struct replay replay = {{decode, apply}, ftrace->merge.system};
    if (!ftrace->merge.queues.count ||
        !tkl_ftrace_events_init(&replay.events, replay.system, &ftrace->types))
        return;
    tkl_bundle_merge_run(&ftrace->merge, &replay.reader);
    tkl_ftrace_events_finish(&replay.events);
    tkl_compact_deinit(&replay.compact);
    free(replay.compact_names.items);
    tkl_map_deinit(&replay.comms);
}
