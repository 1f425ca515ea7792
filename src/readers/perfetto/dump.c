// `dump` for Perfetto traces: a record for each packet or kernel event, with known fields by name
// and the rest by number.
#include <stdio.h>

#include "readers/perfetto/etw.h"
#include "readers/perfetto/ftrace.h"
#include "readers/perfetto/messages.h"
#include "readers/perfetto/reader.h"
#include "readers/perfetto/sequence.h"

#define MAX_DEPTH 24 // deeper messages are shown as bytes

struct dump {
    struct tkl_packet_sink packets;
    struct tkl_record_sink *sink;
    struct tkl_perfetto_system system;
    struct tkl_ftrace_types ftrace_types;
    struct tkl_sequences sequences;
    TKL_ARRAY(struct tkl_field) fields; // of each message that is open, outermost first
};

static bool is_message(struct tkl_cursor in)
{
    for (struct tkl_field field; tkl_field_next(&in, &field);)
        ;
    return !in.failed;
}

// The wire does not tell text from a message, so for an unknown field this guesses.
static enum tkl_proto_type guess_type(const struct tkl_field *field)
{
    struct tkl_str bytes = tkl_field_text(field);
    size_t printable = 0;
    while (printable < bytes.size && (uint8_t)bytes.data[printable] >= ' ')
        printable++;
    return printable == bytes.size ? TKL_PROTO_TEXT : TKL_PROTO_MESSAGE;
}

static void dump_number(struct tkl_record_sink *sink, struct tkl_str key, enum tkl_proto_type type,
                        uint64_t value)
{
    if (type == TKL_PROTO_INT)
        tkl_dump_int(sink, key, (int64_t)value);
    else if (type == TKL_PROTO_BOOL)
        tkl_dump_bool(sink, key, value);
    else if (type == TKL_PROTO_DOUBLE)
        tkl_dump_real(sink, key, tkl_real_from_bits(value));
    else
        tkl_dump_uint(sink, key, value);
}

static void dump_message(struct dump *dump, const struct tkl_proto_field *message,
                         struct tkl_cursor in, int depth);

static void dump_value(struct dump *dump, struct tkl_str key, const struct tkl_proto_field *known,
                       struct tkl_field field, int depth)
{
    struct tkl_record_sink *sink = dump->sink;
    enum tkl_proto_type type = known ? known->type : guess_type(&field);
    if (field.type != TKL_WIRE_BYTES) {
        dump_number(sink, key, type, field.value);
    } else if (known && known->repeated && type < TKL_PROTO_TEXT) {
        enum tkl_wire_type packed = type < TKL_PROTO_FIXED64 ? TKL_WIRE_VARINT : TKL_WIRE_FIXED64;
        for (uint64_t value; tkl_field_take(&field, packed, &value);)
            dump_number(sink, key, type, value);
    } else if (type == TKL_PROTO_TEXT) {
        tkl_dump_text(sink, key, tkl_field_text(&field));
    } else if (type == TKL_PROTO_MESSAGE && depth < MAX_DEPTH && is_message(field.bytes)) {
        tkl_dump_open_object(sink, key);
        dump_message(dump, known ? known->message : NULL, field.bytes, depth + 1);
        tkl_dump_close(sink);
    } else {
        tkl_dump_bytes(sink, key, tkl_field_text(&field));
    }
}

static int compare_fields(const void *first, const void *second)
{
    const struct tkl_field *a = first, *b = second;
    return a->number != b->number ? TKL_ORDER(a->number, b->number)
                                  : TKL_ORDER(a->bytes.at, b->bytes.at);
}

// In order of number, which gathers a repeated field into one array.
static void dump_message(struct dump *dump, const struct tkl_proto_field *message,
                         struct tkl_cursor in, int depth)
{
    size_t first = dump->fields.count;
    for (struct tkl_field field;
         tkl_field_next(&in, &field) &&
         tkl_builder_allocated(dump->system.builder, tkl_array_push(&dump->fields, field));)
        ;
    size_t end = dump->fields.count;
    if (end > first)
        tkl_sort(dump->fields.items + first, end - first, sizeof(struct tkl_field), compare_fields);
    for (size_t i = first; i < end;) {
        uint32_t number = dump->fields.items[i].number;
        const struct tkl_proto_field *known = tkl_proto_find(message, number);
        char digits[12];
        if (!known)
            snprintf(digits, sizeof digits, "%u", number);
        struct tkl_str key = tkl_str_of(known ? known->name : digits);
        bool is_array = (known && known->repeated) ||
                        (i + 1 < end && dump->fields.items[i + 1].number == number);
        if (is_array)
            tkl_dump_open_array(dump->sink, key);
        for (; i < end && dump->fields.items[i].number == number; i++)
            dump_value(dump, key, known, dump->fields.items[i], depth);
        if (is_array)
            tkl_dump_close(dump->sink);
    }
    dump->fields.count = first;
}

// A record's time is on the trace's clock, as far as the snapshots before it tell.
static bool find_time(struct tkl_sequence *sequence, const struct tkl_packet *packet, int64_t *ts)
{
    tkl_sequence_update(sequence, packet);
    uint32_t clock = tkl_sequence_clock(sequence, packet);
    bool known = packet->flags & TKL_PACKET_HAS_TIMESTAMP;
    *ts = (int64_t)packet->timestamp;
    if (known && clock) {
        known = tkl_sequence_convert(sequence, clock, packet->timestamp, ts) ||
                !sequence->system->clocks.snapshot_count;
        tkl_sequence_advance(sequence, clock, packet->timestamp);
    }
    if (packet->payload_field == TKL_PACKET_CLOCK_SNAPSHOT)
        tkl_sequence_snapshot(sequence, tkl_packet_payload(packet), false);
    return known;
}

static bool dump_packet(struct tkl_packet_sink *packets, const struct tkl_packet *packet)
{
    struct dump *dump = (struct dump *)packets;
    struct tkl_sequence *sequence = tkl_sequences_get(&dump->sequences, packet->sequence_id);
    if (!sequence)
        return false;
    char spare[24];
    struct tkl_record record =
        tkl_record_named(tkl_str_of(tkl_payload_name(packet->payload_field, spare)));
    record.offset = sequence->offset = packet->offset;
    record.size_bytes = (int64_t)packet->bytes.size;
    record.has_ts = !packet->machine_id && find_time(sequence, packet, &record.ts);
    if (packet->payload_field == TKL_PACKET_FTRACE_EVENTS) {
        tkl_ftrace_dump(dump->sink, packet, &dump->ftrace_types, dump->system.builder);
    } else if (packet->payload_field == TKL_PACKET_ETW_EVENTS) {
        tkl_etw_dump(dump->sink, packet);
    } else if (tkl_dump_begin(dump->sink, &record)) {
        dump_message(dump, tkl_proto_trace_packet, tkl_cursor_of(packet->bytes), 0);
        tkl_dump_end(dump->sink);
    }
    return !dump->sink->stopped;
}

bool tkl_perfetto_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                       struct tkl_builder *builder, struct tkl_error *err)
{
    struct dump dump = {{dump_packet}, sink, .sequences = {&dump.system}};
    tkl_perfetto_system_init(&dump.system, builder);
    bool ok = tkl_packets_read(input, &dump.packets, builder, err);
    tkl_sequences_deinit(&dump.sequences);
    tkl_ftrace_types_deinit(&dump.ftrace_types);
    tkl_perfetto_system_deinit(&dump.system);
    free(dump.fields.items);
    return ok;
}
