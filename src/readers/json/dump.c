#include "readers/json/dump.h"

#include "readers/json/pipeline.h"

static void dump_value(struct tkl_record_sink *sink, struct tkl_str key,
                       struct tkl_json_scanner *in);

static void dump_members(struct tkl_record_sink *sink, struct tkl_json_scanner *in)
{
    for (bool more = tkl_json_enter(in, '}'); more; more = tkl_json_next(in, '}'))
        dump_value(sink, tkl_json_key(in), in);
}

static void dump_value(struct tkl_record_sink *sink, struct tkl_str key,
                       struct tkl_json_scanner *in)
{
    char first = tkl_json_peek(in);
    if (first == '{') {
        tkl_dump_open_object(sink, key);
        dump_members(sink, in);
        tkl_dump_close(sink);
    } else if (first == '[') {
        tkl_dump_open_array(sink, key);
        for (bool more = tkl_json_enter(in, ']'); more; more = tkl_json_next(in, ']'))
            dump_value(sink, TKL_NO_KEY, in);
        tkl_dump_close(sink);
    } else {
        tkl_dump_arg(sink, key, tkl_json_scalar(in));
    }
}

static bool dump_events(struct tkl_json_consumer *consumer, struct tkl_json_piece *piece,
                        int64_t offset)
{
    struct tkl_record_sink *sink = consumer->sink;
    for (size_t i = 0; i < piece->events.count; i++) {
        const struct tkl_json_event *event = &piece->events.items[i];
        struct tkl_record record = tkl_record_named((struct tkl_str){&event->phase, 1});
        record.offset = offset + event->start;
        record.size_bytes = event->size;
        record.thread = TKL_MAX(event->tid, TKL_NONE);
        record.has_ts = event->ts != TKL_JSON_ABSENT;
        record.ts = record.has_ts ? event->ts : 0;
        if (tkl_dump_begin(sink, &record)) {
            struct tkl_json_scanner in = tkl_json_scan(&piece->text, event->start);
            dump_members(sink, &in);
            tkl_dump_end(sink);
        }
    }
    return !sink->stopped;
}

static void dump_member(struct tkl_json_consumer *consumer, struct tkl_str key,
                        struct tkl_json_scanner *value, int64_t offset)
{
    struct tkl_record_sink *sink = consumer->sink;
    struct tkl_record record = tkl_record_named(key);
    record.offset = offset;
    record.size_bytes = (int64_t)value->size;
    if (tkl_dump_begin(sink, &record)) {
        dump_value(sink, TKL_STR("value"), value);
        tkl_dump_end(sink);
    }
}

bool tkl_json_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_json_consumer consumer = {dump_events, dump_member, sink};
    return tkl_json_read(input, TKL_JSON_PIECE_BYTES, &consumer, builder, err);
}
