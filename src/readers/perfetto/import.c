// Reads a Perfetto trace into the model: each packet goes, with its sequence and its time, to the
// reader of its payload.
#include "model/losses.h"
#include "readers/perfetto/etw.h"
#include "readers/perfetto/frame_timeline.h"
#include "readers/perfetto/ftrace.h"
#include "readers/perfetto/losses.h"
#include "readers/perfetto/messages.h"
#include "readers/perfetto/reader.h"
#include "readers/perfetto/samples.h"
#include "readers/perfetto/track_event.h"

enum {
    COUNTED_FIELDS = 1024 // payloads with higher numbers are counted together, as 0
};

static const struct tkl_stat packet_loss = {"previous_packet_dropped", TKL_DATA_LOSS,
                                            "places where a writer's packets were lost"};
static const struct tkl_stat stateless = {
    "packets_without_state", TKL_DATA_LOSS,
    "packets skipped because the interned data or defaults that they need were lost"};
static const struct tkl_stat timeless = {
    "clock_sync_failure", TKL_DATA_LOSS,
    "packets dropped because no clock snapshot joins their clock to the trace's"};
static const struct tkl_stat foreign = {"other_machine_packets", TKL_DATA_LOSS,
                                        "packets skipped for coming from a further machine"};

struct import {
    struct tkl_packet_sink sink;
    struct tkl_perfetto_system system;
    struct tkl_ftrace ftrace;
    struct tkl_bundle_merge etw;
    struct tkl_sequences sequences;
    struct tkl_track_events events;
    struct tkl_sorter frames;
    struct tkl_perfetto_losses losses;
    struct tkl_sorter held; // packets, by offset
    bool input_ended;
    int64_t last_ts;
    int64_t counts[COUNTED_FIELDS];
};

static TKL_NOINLINE void read_payload(struct import *import, struct tkl_sequence *sequence,
                                      const struct tkl_packet *packet, int64_t ts)
{
    struct tkl_perfetto_system *system = &import->system;
    struct tkl_cursor in = tkl_packet_payload(packet);
    switch (packet->payload_field) {
    case TKL_PACKET_FTRACE_EVENTS:
        tkl_ftrace_add(&import->ftrace, sequence, packet);
        break;
    case TKL_PACKET_ETW_EVENTS:
        tkl_etw_add(&import->etw, packet);
        break;
    case TKL_PACKET_CLOCK_SNAPSHOT:
        tkl_sequence_snapshot(sequence, in, false);
        break;
    case TKL_PACKET_PROCESS_TREE:
        tkl_perfetto_add_tree(system, ts, packet->payload);
        break;
    case TKL_PACKET_TRACK_DESCRIPTOR:
        tkl_read_track_descriptor(&import->events.tracks, sequence, in);
        break;
    case TKL_PACKET_THREAD_DESCRIPTOR:
        tkl_read_thread_descriptor(sequence, in);
        break;
    case TKL_PACKET_PROCESS_DESCRIPTOR:
        tkl_read_process_descriptor(system->builder, in);
        break;
    case TKL_PACKET_PERF_SAMPLE:
        tkl_read_perf_sample(sequence, in, ts);
        break;
    case TKL_PACKET_FRAME_TIMELINE:
        tkl_frame_timeline_add(&import->frames, system, packet, ts);
        break;
    case TKL_PACKET_TRACE_STATS:
        tkl_read_trace_stats(&import->losses, in);
        break;
    case TKL_PACKET_FTRACE_STATS:
        tkl_read_ftrace_stats(&import->losses, system->builder, in);
        break;
    case TKL_PACKET_SYSTEM_INFO:
        tkl_perfetto_system_info(system, in);
        break;
    case TKL_PACKET_SERVICE_EVENT:
        tkl_perfetto_service_event(system, packet);
        break;
    default:
        break;
    }
}

// A packet whose time cannot be told yet waits for the end of the input, and so that it still finds
// its sequence's state as it is now, so do the packets after it.
static void hold(struct import *import, struct tkl_sequence *sequence,
                 const struct tkl_packet *packet)
{
    if (packet->payload_field == TKL_PACKET_CLOCK_SNAPSHOT)
        tkl_sequence_snapshot(sequence, tkl_packet_payload(packet), true);
    if (packet->bytes.size)
        tkl_sorter_add(&import->held, (struct tkl_sort_key){packet->offset}, packet->bytes,
                       TKL_STR(""));
    sequence->held = true;
}

static bool needs_time(const struct tkl_packet *packet)
{
    return packet->payload_field == TKL_PACKET_TRACK_EVENT ||
           packet->payload_field == TKL_PACKET_PERF_SAMPLE ||
           packet->payload_field == TKL_PACKET_FRAME_TIMELINE;
}

// False if the packet cannot be read for want of its time. One with no timestamp has the last.
static bool find_time(struct import *import, struct tkl_sequence *sequence,
                      const struct tkl_packet *packet, int64_t *ts)
{
    struct tkl_perfetto_system *system = &import->system;
    uint32_t clock = tkl_sequence_clock(sequence, packet);
    bool stamped = packet->flags & TKL_PACKET_HAS_TIMESTAMP;
    *ts = stamped ? (int64_t)packet->timestamp : import->last_ts;
    if (stamped && clock) {
        bool usable = tkl_sequence_convert(sequence, clock, packet->timestamp, ts) ||
                      !needs_time(packet) ||
                      (import->input_ended && !system->clocks.snapshot_count);
        if (!usable && !import->input_ended) {
            hold(import, sequence, packet);
            return false;
        }
        tkl_sequence_advance(sequence, clock, packet->timestamp);
        if (!usable) {
            tkl_builder_report(system->builder, &timeless, 1, packet->offset,
                               "this packet is timed on clock %u", clock);
            tkl_bracket_add(&sequence->losses, &timeless, 1);
            tkl_tracks_interrupt(&import->events.tracks, sequence);
            return false;
        }
        system->trace_clock_used |= needs_time(packet);
    }
    import->last_ts = *ts;
    return true;
}

// False if the packet needs state that was lost.
static bool update_state(struct import *import, struct tkl_sequence *sequence,
                         const struct tkl_packet *packet)
{
    struct tkl_builder *builder = import->system.builder;
    // The service also sets this flag on a sequence's first packet.
    if ((packet->flags & TKL_PACKET_FOLLOWS_LOSS) && sequence->started) {
        tkl_builder_report(builder, &packet_loss, 1, packet->offset,
                           "sequence %u lost packets before this one", sequence->id);
        tkl_bracket_add(&sequence->losses, &packet_loss, 1);
        tkl_tracks_interrupt(&import->events.tracks, sequence);
    }
    sequence->started = true;
    if (packet->flags & (TKL_PACKET_CLEARS_STATE | TKL_PACKET_FOLLOWS_LOSS | TKL_PACKET_ADDS_STATE))
        tkl_sequence_update(sequence, packet);
    if (sequence->valid || !(packet->flags & TKL_PACKET_NEEDS_STATE))
        return true;
    tkl_builder_report(builder, &stateless, 1, packet->offset,
                       "sequence %u has not started afresh since a loss", sequence->id);
    tkl_bracket_add(&sequence->losses, &stateless, 1);
    tkl_tracks_interrupt(&import->events.tracks, sequence);
    return false;
}

static bool take_packet(struct tkl_packet_sink *sink, const struct tkl_packet *packet)
{
    struct import *import = (struct import *)sink;
    struct tkl_builder *builder = import->system.builder;
    import->counts[packet->payload_field < COUNTED_FIELDS ? packet->payload_field : 0] +=
        !import->input_ended;
    if (TKL_UNLIKELY(packet->machine_id)) {
        tkl_builder_report(builder, &foreign, 1, packet->offset, "this one is from machine %u",
                           packet->machine_id);
        return true;
    }
    struct tkl_sequence *sequence = tkl_sequences_get(&import->sequences, packet->sequence_id);
    if (TKL_UNLIKELY(!sequence))
        return false;
    sequence->offset = packet->offset;
    bool updated = sequence->held; // the first packet to be held had got this far
    if (TKL_UNLIKELY(sequence->held) && !import->input_ended) {
        hold(import, sequence, packet);
        return true;
    }
    sequence->held = false;
    int64_t ts;
    if (!(updated || update_state(import, sequence, packet)) ||
        !find_time(import, sequence, packet, &ts))
        return true;
    if (needs_time(packet) && (packet->flags & TKL_PACKET_HAS_TIMESTAMP)) {
        tkl_bracket_pass(&sequence->losses, ts);
        tkl_bracket_pass(&import->system.damage, ts);
    }
    if (packet->payload_field == TKL_PACKET_TRACK_EVENT)
        tkl_track_events_read(&import->events, sequence, packet->payload, ts);
    else
        read_payload(import, sequence, packet, ts);
    return true;
}

static void interrupt_all(struct import *import)
{
    tkl_tracks_interrupt_all(&import->events.tracks);
    tkl_bundle_merge_lose(&import->ftrace.merge);
}

// The loss takes its turn among the held packets too, as a record with no bytes.
static void lose_packets(struct tkl_packet_sink *sink, int64_t offset, const struct tkl_stat *cause,
                         int64_t count)
{
    struct import *import = (struct import *)sink;
    interrupt_all(import);
    tkl_bracket_add(&import->system.damage, cause, count);
    if (import->held.count)
        tkl_sorter_add(&import->held, (struct tkl_sort_key){offset}, TKL_STR(""), TKL_STR(""));
}

static void count_packets(struct import *import)
{
    char spare[24];
    for (uint32_t field = 0; field < COUNTED_FIELDS; field++) {
        // Bundles count their events instead.
        if (import->counts[field] && field != TKL_PACKET_FTRACE_EVENTS &&
            field != TKL_PACKET_ETW_EVENTS)
            tkl_perfetto_count(&import->system, tkl_payload_name(field, spare),
                               import->counts[field]);
    }
}

static void finish(struct import *import)
{
    import->input_ended = true;
    tkl_bracket_finish(&import->system.damage);
    import->events.tracks.writers.count = 0; // the other sequences have had their losses
    struct tkl_sort_key key;
    struct tkl_packet packet;
    for (struct tkl_str bytes; tkl_sorter_next(&import->held, &key, &bytes);) {
        if (!bytes.size)
            interrupt_all(import);
        else if (tkl_packet_decode(bytes, key.key, &packet))
            take_packet(&import->sink, &packet);
    }
    for (size_t i = 0; i < import->sequences.all.count; i++)
        tkl_bracket_finish(&import->sequences.all.items[i]->losses);
    tkl_bracket_finish(&import->system.damage);
    tkl_ftrace_replay(&import->ftrace);
    tkl_etw_replay(&import->etw);
    tkl_perfetto_apply_trees(&import->system, INT64_MAX);
    tkl_track_events_finish(&import->events);
    tkl_frame_timeline_finish(&import->frames);
    tkl_perfetto_losses_count(&import->losses, import->system.builder);
    count_packets(import);
    tkl_perfetto_tell_origin(&import->system);
}

static bool import_trace(struct tkl_input *input, const struct tkl_read_options *options,
                         struct tkl_builder *builder, struct tkl_error *err)
{
    (void)options;
    struct import import = {.sink = {take_packet, lose_packets},
                            .sequences = {&import.system},
                            .frames = {builder},
                            .held = {builder}};
    tkl_perfetto_system_init(&import.system, builder);
    import.ftrace.merge.system = import.etw.system = &import.system;
    tkl_track_events_init(&import.events, builder);
    bool ok = tkl_packets_read(input, &import.sink, builder, err);
    if (ok)
        finish(&import);
    tkl_sequences_deinit(&import.sequences);
    tkl_track_events_deinit(&import.events);
    tkl_sorter_deinit(&import.frames);
    tkl_sorter_deinit(&import.held);
    tkl_ftrace_deinit(&import.ftrace);
    tkl_bundle_merge_deinit(&import.etw);
    tkl_perfetto_system_deinit(&import.system);
    return ok && tkl_builder_check(builder, err);
}

const struct tkl_reader tkl_perfetto_reader = {
    .format = "perfetto",
    .recognize = tkl_packets_recognize,
    .import = import_trace,
    .dump = tkl_perfetto_dump,
};
