#include "readers/ctf/dump.h"

#include "readers/ctf/merge.h"
#include "readers/ctf/value.h"

struct dump {
    struct tkl_ctf_consumer consumer;
    struct tkl_record_sink *sink;
    struct tkl_buffer spare;
};

static void dump_integer(struct tkl_record_sink *sink, struct tkl_str key,
                         const struct tkl_ctf_value *value)
{
    if (value->field->is_signed)
        tkl_dump_int(sink, key, (int64_t)value->bits);
    else
        tkl_dump_uint(sink, key, value->bits);
}

static void dump_number(struct tkl_record_sink *sink, const struct tkl_ctf_value *value)
{
    const struct tkl_ctf_type *type = value->field->type;
    struct tkl_str key = value->field->name;
    if (type->kind == TKL_CTF_REAL && type->bits == 32) {
        tkl_dump_float(sink, key, tkl_ctf_real(value));
    } else if (type->kind == TKL_CTF_REAL) {
        tkl_dump_real(sink, key, tkl_ctf_real(value));
    } else if (!type->labels && !type->is_bool) {
        dump_integer(sink, key, value);
    } else if (tkl_ctf_is_bool(type)) {
        tkl_dump_bool(sink, key, value->bits);
    } else {
        tkl_dump_open_object(sink, key);
        dump_integer(sink, TKL_STR("value"), value);
        struct tkl_str label = tkl_ctf_label(value);
        if (label.data)
            tkl_dump_text(sink, TKL_STR("label"), label);
        tkl_dump_close(sink);
    }
}

// The payload's members are the record's own, and each context is an object before them.
static void dump_values(struct dump *dump, const struct tkl_ctf_batch *batch,
                        const struct tkl_ctf_event *event)
{
    struct tkl_record_sink *sink = dump->sink;
    unsigned open = 0;
    for (size_t i = 0; i < event->value_count; i++) {
        const struct tkl_ctf_value *value = &batch->values.items[event->first_value + i];
        const struct tkl_ctf_field *field = value->field;
        for (; open && open + (field->scope == TKL_CTF_PAYLOAD) > field->level; open--)
            tkl_dump_close(sink);
        enum tkl_ctf_kind kind = field->type->kind;
        if (!field->level && field->scope == TKL_CTF_PAYLOAD)
            continue;
        open += kind >= TKL_CTF_STRUCT;
        if (kind <= TKL_CTF_VARINT)
            dump_number(sink, value);
        else if (kind == TKL_CTF_BLOB)
            tkl_dump_bytes(sink, field->name,
                           tkl_ctf_bytes(value, batch->bytes.data, &dump->spare));
        else if (kind < TKL_CTF_BLOB)
            tkl_dump_text(sink, field->name, tkl_ctf_bytes(value, batch->bytes.data, &dump->spare));
        else if (kind == TKL_CTF_ARRAY)
            tkl_dump_open_array(sink, field->name);
        else
            tkl_dump_open_object(sink, field->name);
    }
}

static void fill(struct tkl_ctf_consumer *consumer, struct tkl_ctf_stream *stream,
                 struct tkl_ctf_batch *batch)
{
    (void)consumer;
    while (tkl_ctf_stream_next(stream, batch))
        ;
}

static bool take(struct tkl_ctf_consumer *consumer, const struct tkl_ctf_batch *batch,
                 const struct tkl_ctf_event *event)
{
    struct dump *dump = (struct dump *)consumer;
    if (!event->class)
        return true;
    struct tkl_record record = {event->class->name,
                                batch->offset + event->start,
                                event->size,
                                event->tid,
                                event->cpu,
                                event->ts,
                                batch->stream_class->role_bits[TKL_CTF_TIME] != 0};
    if (tkl_dump_begin(dump->sink, &record)) {
        dump_values(dump, batch, event);
        tkl_dump_end(dump->sink);
    }
    return !dump->sink->stopped;
}

bool tkl_ctf_dump(const struct tkl_ctf_folder *folder, struct tkl_record_sink *sink,
                  struct tkl_error *err)
{
    struct dump dump = {{fill, take}, sink};
    bool ok =
        tkl_ctf_merge(folder, &dump.consumer, err) && (!dump.spare.failed || tkl_fail_memory(err));
    tkl_buffer_deinit(&dump.spare);
    return ok;
}
