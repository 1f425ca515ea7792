// `dump` for bundles of ftrace events. Their times are as recorded, on the bundle's clock.
#include "readers/perfetto/event_fields.h"
#include "readers/perfetto/ftrace.h"
#include "readers/perfetto/ftrace_format.h"

struct compact_kind {
    enum tkl_ftrace_type type;
    enum tkl_compact_field times;
    struct {
        enum tkl_compact_field field;
        const char *key;
    } arrays[4]; // the first indexes the names
};

static const struct compact_kind compact_kinds[] = {
    {TKL_FTRACE_SWITCH,
     TKL_COMPACT_SWITCH_TS,
     {{TKL_COMPACT_NEXT_COMM, "next_comm"},
      {TKL_COMPACT_NEXT_TID, "next_pid"},
      {TKL_COMPACT_NEXT_PRIORITY, "next_prio"},
      {TKL_COMPACT_PREV_STATE, "prev_state"}}},
    {TKL_FTRACE_WAKING,
     TKL_COMPACT_WAKING_TS,
     {{TKL_COMPACT_WAKING_COMM, "comm"},
      {TKL_COMPACT_WAKING_TID, "pid"},
      {TKL_COMPACT_WAKING_PRIORITY, "prio"},
      {TKL_COMPACT_WAKING_CPU, "target_cpu"}}},
};

static void dump_compact(struct tkl_record_sink *sink, struct tkl_record record,
                         const struct tkl_compact *compact, const struct compact_kind *kind)
{
    struct tkl_cursor times = tkl_compact_array(compact, kind->times);
    struct tkl_cursor arrays[TKL_COUNT_OF(kind->arrays)];
    for (size_t i = 0; i < TKL_COUNT_OF(arrays); i++)
        arrays[i] = tkl_compact_array(compact, kind->arrays[i].field);
    record.name = tkl_event_name(tkl_ftrace_description(kind->type));
    while (tkl_cursor_left(&times) && !sink->stopped) {
        const uint8_t *start = times.at;
        record.ts += (int64_t)tkl_cursor_varint(&times);
        record.size_bytes = times.at - start;
        uint64_t values[TKL_COUNT_OF(arrays)];
        for (size_t i = 0; i < TKL_COUNT_OF(arrays); i++) {
            start = arrays[i].at;
            values[i] = tkl_cursor_varint(&arrays[i]);
            record.size_bytes += arrays[i].at - start;
        }
        if (!tkl_dump_begin(sink, &record))
            continue;
        if (!arrays[0].failed && values[0] < compact->names.count)
            tkl_dump_text(sink, tkl_str_of(kind->arrays[0].key), compact->names.items[values[0]]);
        for (size_t i = 1; i < TKL_COUNT_OF(arrays); i++) {
            if (!arrays[i].failed)
                tkl_dump_int(sink, tkl_str_of(kind->arrays[i].key), (int64_t)values[i]);
        }
        tkl_dump_end(sink);
    }
}

static void dump_event(struct tkl_record_sink *sink, struct tkl_record record,
                       const struct tkl_ftrace_types *types, struct tkl_cursor message)
{
    struct tkl_ftrace_event event;
    char room[TKL_FTRACE_NAME_BYTES];
    record.has_ts = tkl_ftrace_event_decode(message, &event);
    record.name = tkl_ftrace_name(types, &event, room);
    record.size_bytes = (int64_t)tkl_cursor_left(&message);
    record.thread = event.tid;
    record.ts = event.ts;
    if (!tkl_dump_begin(sink, &record))
        return;
    if (event.type == TKL_FTRACE_GENERIC)
        tkl_event_dump_generic(sink, event.fields);
    else
        tkl_event_dump(sink, tkl_ftrace_types_get(types, event.type), event.fields);
    tkl_dump_end(sink);
}

void tkl_ftrace_dump(struct tkl_record_sink *sink, const struct tkl_packet *packet,
                     struct tkl_ftrace_types *types, struct tkl_builder *builder)
{
    struct tkl_cursor in = tkl_packet_payload(packet), ahead = in;
    for (struct tkl_field field; tkl_field_next(&ahead, &field);) {
        if (field.number == TKL_BUNDLE_DESCRIPTOR)
            tkl_builder_allocated(builder, tkl_ftrace_types_add(types, field.bytes));
    }
    struct tkl_record record = tkl_record_named(TKL_STR(""));
    record.offset = packet->offset;
    record.cpu = (uint32_t)tkl_message_number(in, TKL_BUNDLE_CPU);
    record.has_ts = true;
    struct tkl_compact compact = {0};
    for (struct tkl_field field; !sink->stopped && tkl_field_next(&in, &field);) {
        if (field.number == TKL_BUNDLE_EVENT)
            dump_event(sink, record, types, field.bytes);
        if (field.number != TKL_BUNDLE_COMPACT ||
            !tkl_builder_allocated(builder, tkl_compact_load(&compact, &field.bytes)))
            continue;
        for (size_t i = 0; i < TKL_COUNT_OF(compact_kinds); i++)
            dump_compact(sink, record, &compact, &compact_kinds[i]);
    }
    tkl_compact_deinit(&compact);
}
