#include "readers/perfetto/ftrace.h"

#include "model/scheduler.h"
#include "readers/perfetto/ftrace_format.h"

enum {
    CLOCK_MONOTONIC_RAW_ID = 4, // of FtraceClock
    EVENT_FUNCTION = 2,         // in each event that has one
};

// The sequence's interned names will be gone by the replay, so functions are looked up now.
// Unless the recording asked for symbols, the number is an address that has none.
static void survey_event(struct tkl_ftrace *ftrace, const struct tkl_sequence *sequence,
                         struct tkl_cursor message, struct tkl_bundle *bundle)
{
    struct tkl_ftrace_event event;
    if (!tkl_ftrace_event_decode(message, &event)) {
        tkl_perfetto_malformed(ftrace->merge.system, bundle->offset, "FtraceEvent");
        return;
    }
    bundle->first_ts = TKL_MIN(bundle->first_ts, event.ts);
    if (tkl_ftrace_has_function(event.type))
        tkl_buffer_put_varint(&ftrace->functions,
                              tkl_map_get(&sequence->interned,
                                          tkl_message_number(event.fields, EVENT_FUNCTION),
                                          TKL_INTERNED_KERNEL_SYMBOL));
}

// Each array of times starts with its earliest.
static void survey_compact(struct tkl_cursor message, struct tkl_bundle *bundle)
{
    unsigned wanted = 1 << TKL_COMPACT_SWITCH_TS | 1 << TKL_COMPACT_WAKING_TS;
    for (struct tkl_field field; wanted && tkl_field_next(&message, &field);) {
        uint64_t ts;
        if (field.number < TKL_COMPACT_FIELDS && (wanted >> field.number & 1) &&
            tkl_field_take(&field, TKL_WIRE_VARINT, &ts)) {
            bundle->first_ts = TKL_MIN(bundle->first_ts, (int64_t)ts);
            wanted &= ~(1u << field.number);
        }
    }
}

// The first pair of readings serves for all bundles, which keeps their events in order.
static void choose_clock(struct tkl_ftrace *ftrace, const uint64_t *numbers,
                         struct tkl_bundle *bundle)
{
    uint64_t clock = numbers[TKL_BUNDLE_CLOCK];
    bundle->clock = clock == CLOCK_MONOTONIC_RAW_ID ? TKL_CLOCK_MONOTONIC_RAW : TKL_CLOCK_BOOT;
    if (!clock || clock == CLOCK_MONOTONIC_RAW_ID)
        return;
    if (!ftrace->has_shift && numbers[TKL_BUNDLE_BOOT_TS]) {
        ftrace->shift_ns = (int64_t)(numbers[TKL_BUNDLE_BOOT_TS] - numbers[TKL_BUNDLE_FTRACE_TS]);
        ftrace->has_shift = true;
    }
    bundle->shift_ns = ftrace->shift_ns;
}

void tkl_ftrace_add(struct tkl_ftrace *ftrace, const struct tkl_sequence *sequence,
                    const struct tkl_packet *packet)
{
    struct tkl_perfetto_system *system = ftrace->merge.system;
    struct tkl_bundle bundle = {packet->offset, .first_ts = INT64_MAX, .bytes = packet->payload};
    uint64_t numbers[TKL_BUNDLE_PREVIOUS_END_TS + 1] = {[TKL_BUNDLE_CPU] = UINT64_MAX};
    struct tkl_cursor in = tkl_packet_payload(packet);
    ftrace->functions.size = 0;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == TKL_BUNDLE_EVENT)
            survey_event(ftrace, sequence, field.bytes, &bundle);
        else if (field.number == TKL_BUNDLE_COMPACT)
            survey_compact(field.bytes, &bundle);
        else if (field.number == TKL_BUNDLE_DESCRIPTOR)
            tkl_builder_allocated(system->builder,
                                  tkl_ftrace_types_add(&ftrace->types, field.bytes));
        else if (field.number < TKL_COUNT_OF(numbers))
            numbers[field.number] = field.value;
    }
    if (in.failed)
        tkl_perfetto_malformed(system, packet->offset, "FtraceEventBundle");
    // A sequence's first packet has this flag too, and a long recording has several sequences.
    if ((packet->flags & TKL_PACKET_FOLLOWS_LOSS) && sequence == ftrace->sequence)
        tkl_bundle_merge_lose(&ftrace->merge);
    ftrace->sequence = sequence;
    if (numbers[TKL_BUNDLE_CPU] >= TKL_MAX_CPUS) {
        if (bundle.first_ts == INT64_MAX)
            return;
        tkl_builder_report(system->builder, &tkl_stat_invalid_cpu, 1, packet->offset,
                           "this bundle of ftrace events was dropped");
        tkl_bracket_add(&system->damage, &tkl_stat_invalid_cpu, 1);
        return;
    }
    bundle.cpu = (uint32_t)numbers[TKL_BUNDLE_CPU];
    bundle.follows_loss = numbers[TKL_BUNDLE_LOST_EVENTS] != 0;
    bundle.previous_end_ts = (int64_t)numbers[TKL_BUNDLE_PREVIOUS_END_TS];
    bundle.whole_from_ts =
        TKL_MAX(bundle.previous_end_ts, (int64_t)numbers[TKL_BUNDLE_LAST_READ_TS]);
    bundle.notes = tkl_buffer_str(&ftrace->functions);
    choose_clock(ftrace, numbers, &bundle);
    if (tkl_builder_allocated(system->builder, !ftrace->functions.failed))
        tkl_bundle_merge_add(&ftrace->merge, &bundle);
}

void tkl_ftrace_deinit(struct tkl_ftrace *ftrace)
{
    tkl_bundle_merge_deinit(&ftrace->merge);
    tkl_ftrace_types_deinit(&ftrace->types);
    tkl_buffer_deinit(&ftrace->functions);
}
