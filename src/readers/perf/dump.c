#include "readers/perf/dump.h"

#include "readers/perf/stream.h"
#include "readers/perf/tracing.h"

enum { // in `branch_sample_type`
    BRANCHES_HAVE_INDEX = 1 << 17,
    BRANCHES_HAVE_COUNTERS = 1 << 19,
};

static void put_numbers(struct tkl_record_sink *sink, const char *key, struct tkl_str numbers)
{
    tkl_dump_open_array(sink, tkl_str_of(key));
    for (size_t at = 0; at < numbers.size; at += sizeof(uint64_t))
        tkl_dump_uint(sink, TKL_NO_KEY, tkl_load(numbers.data + at, sizeof(uint64_t)));
    tkl_dump_close(sink);
}

static void put_if(struct tkl_record_sink *sink, uint64_t present, const char *key, uint64_t value)
{
    if (present)
        tkl_dump_uint(sink, tkl_str_of(key), value);
}

static void read_if(struct tkl_record_sink *sink, uint64_t present, const char *key,
                    struct tkl_cursor *in)
{
    uint64_t value = present ? tkl_cursor_u64le(in) : 0;
    put_if(sink, present && !in->failed, key, value);
}

static void put_branches(struct tkl_record_sink *sink, uint64_t type, struct tkl_cursor *in)
{
    uint64_t count = tkl_cursor_u64le(in);
    read_if(sink, type & BRANCHES_HAVE_INDEX, "branch_index", in);
    tkl_dump_open_array(sink, TKL_STR("branches"));
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        tkl_dump_open_object(sink, TKL_NO_KEY);
        read_if(sink, true, "from", in);
        read_if(sink, true, "to", in);
        read_if(sink, true, "flags", in);
        tkl_dump_close(sink);
    }
    tkl_dump_close(sink);
    if (type & BRANCHES_HAVE_COUNTERS)
        put_numbers(sink, "branch_counters", tkl_perf_read_numbers(in, count));
}

static void put_registers(struct tkl_record_sink *sink, const char *key, uint64_t mask,
                          struct tkl_cursor *in)
{
    bool are_known = tkl_cursor_u64le(in) != 0;
    put_numbers(sink, key, tkl_perf_read_numbers(in, are_known ? tkl_count_bits(mask) : 0));
}

static void put_stack_copy(struct tkl_record_sink *sink, struct tkl_cursor *in)
{
    struct tkl_str stack = tkl_cursor_str(in, tkl_cursor_u64le(in));
    uint64_t used = stack.size ? tkl_cursor_u64le(in) : 0;
    stack.size = TKL_MIN(stack.size, used);
    tkl_dump_bytes(sink, TKL_STR("user_stack"), stack);
}

// What a trace has no use for, and decoding leaves in the body.
static void put_rest_of_sample(struct tkl_record_sink *sink, const struct tkl_perf_event *event,
                               struct tkl_cursor *in)
{
    uint64_t has = event->sample_type;
    if (has & TKL_PERF_HAS_BRANCH_STACK)
        put_branches(sink, event->branch_sample_type, in);
    if (has & TKL_PERF_HAS_REGS_USER)
        put_registers(sink, "user_registers", event->user_registers, in);
    if (has & TKL_PERF_HAS_STACK_USER)
        put_stack_copy(sink, in);
    read_if(sink, has & (TKL_PERF_HAS_WEIGHT | TKL_PERF_HAS_WEIGHT_STRUCT), "weight", in);
    read_if(sink, has & TKL_PERF_HAS_DATA_SRC, "data_source", in);
    read_if(sink, has & TKL_PERF_HAS_TRANSACTION, "transaction", in);
    if (has & TKL_PERF_HAS_REGS_INTR)
        put_registers(sink, "interrupt_registers", event->interrupt_registers, in);
    read_if(sink, has & TKL_PERF_HAS_PHYS_ADDR, "physical_address", in);
    read_if(sink, has & TKL_PERF_HAS_CGROUP, "cgroup", in);
    read_if(sink, has & TKL_PERF_HAS_DATA_PAGE_SIZE, "data_page_size", in);
    read_if(sink, has & TKL_PERF_HAS_CODE_PAGE_SIZE, "code_page_size", in);
    if (has & TKL_PERF_HAS_AUX)
        tkl_dump_bytes(sink, TKL_STR("aux"), tkl_cursor_str(in, tkl_cursor_u64le(in)));
}

// A tracepoint's `raw` is left to the caller.
static void put_sample(struct tkl_record_sink *sink, struct tkl_perf_record *sample,
                       bool is_tracepoint)
{
    uint64_t has = sample->event->sample_type;
    put_if(sink, has & (TKL_PERF_HAS_ID | TKL_PERF_HAS_IDENTIFIER), "id", sample->id);
    put_if(sink, has & TKL_PERF_HAS_IP, "ip", sample->ip);
    put_if(sink, sample->pid != TKL_NONE, "pid", (uint64_t)sample->pid);
    put_if(sink, has & TKL_PERF_HAS_ADDR, "address", sample->address);
    put_if(sink, has & TKL_PERF_HAS_STREAM_ID, "stream_id", sample->stream_id);
    put_if(sink, has & TKL_PERF_HAS_PERIOD, "period", sample->period);
    if (has & TKL_PERF_HAS_READ)
        put_numbers(sink, "counts", sample->counts);
    if (has & TKL_PERF_HAS_CALLCHAIN)
        put_numbers(sink, "callchain", sample->chain);
    if (has & TKL_PERF_HAS_RAW && !is_tracepoint)
        tkl_dump_bytes(sink, TKL_STR("raw"), sample->raw);
    put_rest_of_sample(sink, sample->event, &sample->body);
}

static void put_mapped_file(struct tkl_record_sink *sink, struct tkl_perf_record *record)
{
    struct tkl_perf_mapped_file file = tkl_perf_read_mapped_file(&record->body, record->misc);
    if (record->misc & TKL_PERF_MMAP_HAS_BUILD_ID) {
        tkl_dump_bytes(sink, TKL_STR("build_id"), file.build_id);
        return;
    }
    tkl_dump_uint(sink, TKL_STR("device_major"), file.device_major);
    tkl_dump_uint(sink, TKL_STR("device_minor"), file.device_minor);
    tkl_dump_uint(sink, TKL_STR("inode"), file.inode);
    tkl_dump_uint(sink, TKL_STR("generation"), file.generation);
}

// See TKL_PERF_RECORD_TYPES.
static void put_listed_fields(struct tkl_record_sink *sink, struct tkl_perf_record *record)
{
#define FIELDS_OF_TYPE(number, NAME, fields) [number] = (fields),
    static const char *const lists[] = {TKL_PERF_RECORD_TYPES(FIELDS_OF_TYPE)};
    struct tkl_str list = tkl_str_of(record->type < TKL_COUNT_OF(lists) ? lists[record->type] : "");
    struct tkl_cursor *in = &record->body;
    while (list.size && tkl_cursor_left(in)) {
        char kind = list.data[0];
        struct tkl_str key = tkl_str_until(tkl_str_skip(list, 1), ' ');
        list = tkl_str_skip(list, key.size + 2);
        if (kind == 'n')
            put_mapped_file(sink, record);
        else if (kind == 's')
            tkl_dump_text(sink, key, tkl_perf_read_text(in));
        else if (kind == 'i')
            tkl_dump_int(sink, key, tkl_perf_read_id(in));
        else
            tkl_dump_uint(sink, key, tkl_cursor_uint(in, (size_t)(kind - '0')));
    }
}

static void put_other(struct tkl_record_sink *sink, struct tkl_perf_record *record)
{
    if (record->type == TKL_PERF_SWITCH || record->type == TKL_PERF_SWITCH_CPU_WIDE) {
        tkl_dump_bool(sink, TKL_STR("out"), record->misc & TKL_PERF_SWITCH_IS_OUT);
        tkl_dump_bool(sink, TKL_STR("preempted"), record->misc & TKL_PERF_SWITCH_IS_PREEMPTION);
    } else if (record->type == TKL_PERF_COMM) {
        tkl_dump_bool(sink, TKL_STR("exec"), record->misc & TKL_PERF_COMM_IS_EXEC);
    }
    put_listed_fields(sink, record);
    // What a compressed record holds comes as the next records.
    bool is_packed = record->type == TKL_PERF_COMPRESSED || record->type == TKL_PERF_COMPRESSED2;
    if (tkl_cursor_left(&record->body) && !is_packed)
        tkl_dump_bytes(sink, TKL_STR("data"), tkl_cursor_rest(&record->body));
}

static void put_record(struct tkl_record_sink *sink, const struct tkl_perf_stream *stream,
                       struct tkl_event_formats *formats, struct tkl_perf_record *record)
{
    const struct tkl_event_format *format = tkl_perf_format_of(formats, &stream->header, record);
    struct tkl_record head = {format ? format->name : tkl_str_of(tkl_perf_type_name(record->type)),
                              stream->offset,
                              (int64_t)record->bytes.size,
                              record->tid,
                              record->cpu,
                              record->ts,
                              record->ts != 0};
    if (!tkl_dump_begin(sink, &head))
        return;
    if (format) {
        tkl_event_dump_payload(formats, format, record->raw, sink);
        tkl_dump_open_object(sink, TKL_STR("sample")); // apart, since its keys may be the same
    }
    tkl_dump_uint(sink, TKL_STR("misc"), record->misc);
    if (record->type == TKL_PERF_SAMPLE) {
        tkl_dump_text(sink, TKL_STR("event"),
                      tkl_builder_text(formats->builder, record->event->name));
        put_sample(sink, record, format != NULL);
    } else {
        put_other(sink, record);
    }
    tkl_dump_end(sink);
    if (record->body.failed)
        tkl_builder_report(formats->builder, &tkl_stat_perf_malformed, 1, stream->offset, "%s",
                           tkl_perf_type_name(record->type));
}

bool tkl_perf_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_perf_stream stream;
    struct tkl_event_formats formats = {builder};
    bool ok = tkl_perf_stream_open(&stream, input, NULL, builder, err);
    for (struct tkl_perf_record record;
         ok && !sink->stopped && tkl_perf_stream_next(&stream, &record);)
        put_record(sink, &stream, &formats, &record);
    ok = ok && (sink->stopped || tkl_perf_stream_check(&stream, err));
    tkl_event_formats_finish(&formats);
    tkl_perf_stream_close(&stream);
    return ok;
}
