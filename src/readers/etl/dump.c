#include "readers/etl/dump.h"

#include "readers/etl/streams.h"
#include "readers/etl/tracelogging.h"
#include "readers/etl/types.h"

static void dump_header(struct tkl_etl_output *out, const struct tkl_etl_record *record,
                        const struct tkl_etl_event *event)
{
    struct tkl_record_sink *sink = out->sink;
    tkl_dump_open_object(sink, TKL_STR("header"));
    if (record->pid != TKL_ETL_NO_ID)
        tkl_dump_uint(sink, TKL_STR("pid"), record->pid);
    if (record->form == TKL_ETL_KERNEL)
        tkl_dump_uint(sink, TKL_STR("group"), record->id >> 8);
    tkl_etl_guid_dump(out, TKL_STR("provider"), tkl_etl_stored_provider(record));
    tkl_dump_uint(sink, TKL_STR("opcode"), record->opcode);
    tkl_dump_uint(sink, TKL_STR("version"), record->version);
    if (record->form == TKL_ETL_EVENT) {
        tkl_dump_uint(sink, TKL_STR("id"), record->id);
        tkl_dump_uint(sink, TKL_STR("level"), event->level);
        tkl_dump_uint(sink, TKL_STR("channel"), event->channel);
        tkl_dump_uint(sink, TKL_STR("task"), event->task);
        tkl_dump_uint(sink, TKL_STR("keywords"), event->keywords);
        tkl_etl_guid_dump(out, TKL_STR("activity"), event->activity);
        tkl_etl_guid_dump(out, TKL_STR("related_activity"), event->related_activity);
    }
    struct tkl_etl_value stack = {TKL_ETL_ADDRESSES, event->stack_width, event->stack};
    if (event->stack.size)
        tkl_etl_value_dump(out, TKL_STR("stack"), &stack, 0);
    tkl_dump_close(sink);
}

// What is not understood is shown as bytes. False if the record is malformed.
static bool dump_payload(struct tkl_etl_output *out, const struct tkl_etl_record_type *type,
                         const struct tkl_etl_record *record, const struct tkl_etl_event *event)
{
    struct tkl_str rest = tkl_cursor_rest(&event->payload);
    struct tkl_etl_fields fields;
    bool ok;
    if (type->role == TKL_ETL_ROLE_TRACELOGGING || type->role == TKL_ETL_ROLE_PROBE) {
        ok = tkl_etl_tracelogging_dump(out, event);
        rest.size *= !ok;
    } else if ((ok = tkl_etl_fields_read(&fields, type->layout, record, event->payload))) {
        tkl_etl_fields_dump(out, &fields);
        rest = fields.rest;
    }
    if (rest.size)
        tkl_dump_bytes(out->sink, TKL_STR("payload"), rest);
    return ok;
}

static void dump_record(struct tkl_etl_output *out, struct tkl_etl_types *types,
                        const struct tkl_etl_record *record, int64_t offset)
{
    struct tkl_etl_event event;
    tkl_etl_event_read(&event, record);
    const struct tkl_etl_record_type *type = tkl_etl_type_count(types, record, &event);
    if (!type)
        return;
    struct tkl_record shown = {tkl_builder_text(types->builder, type->name),
                               offset,
                               record->size,
                               record->tid == TKL_ETL_NO_ID ? TKL_NONE : record->tid,
                               record->cpu,
                               record->ts,
                               record->form != TKL_ETL_MESSAGE};
    if (!tkl_dump_begin(out->sink, &shown))
        return;
    if (record->form != TKL_ETL_MESSAGE)
        dump_header(out, record, &event);
    if (!dump_payload(out, type, record, &event))
        tkl_etl_report_malformed(types->builder, type, offset);
    tkl_dump_end(out->sink);
}

bool tkl_etl_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                  struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_etl_file file;
    bool ok = tkl_etl_file_open(&file, input, builder, err);
    if (ok) {
        struct tkl_etl_streams streams = {&file, builder};
        struct tkl_etl_types types = {builder};
        struct tkl_etl_output out = {sink};
        tkl_etl_streams_start(&streams);
        for (const struct tkl_etl_record *record;
             !sink->stopped && (record = tkl_etl_streams_next(&streams));) {
            if (record->form != TKL_ETL_GAP)
                dump_record(&out, &types, record, streams.latest->offset);
        }
        tkl_builder_allocated(builder, !out.text.failed);
        tkl_buffer_deinit(&out.text);
        tkl_etl_types_finish(&types);
        tkl_etl_streams_deinit(&streams);
    }
    tkl_etl_file_close(&file);
    return ok;
}
