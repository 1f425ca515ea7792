// Merges the buffers by time, and imports or dumps their events.
#include "readers/tracedat/reader.h"

#include "base/heap.h"
#include "readers/tracedat/pages.h"

#define EVENTS_BETWEEN_CHECKS 65536
#define MAX_HELD_BYTES ((size_t)2 << 30) // of pages, for all buffers together

static const struct tkl_stat unknown_events = {"tracedat_unknown_events", TKL_DATA_LOSS,
                                               "events whose format is not in the file"};
static const struct tkl_stat backwards = {
    "tracedat_time_backwards", TKL_ERROR,
    "events earlier than the one before on their CPU, which were given its time"};
static const struct tkl_stat repeats = {"tracedat_repeated_events", TKL_INFO,
                                        "events that several instances recorded, used once"};

struct latest_event {
    uint64_t hash;
    tkl_name_id instance;
};

struct reading {
    struct tkl_tracedat dat;
    const struct tkl_read_options *options; // NULL when dumping
    struct tkl_record_sink *sink;           // NULL when importing
    struct tkl_tracepoints points;
    TKL_ARRAY(struct tkl_tracedat_stream) streams;
    struct tkl_heap order;
    size_t held_bytes;
    TKL_ARRAY(struct latest_event) latest; // by CPU
    int64_t events, first_ts, ts, lost;
};

// A tracepoint writes to each instance in turn, so its copies are next to each other on the CPU.
static bool is_repeat(struct reading *reading, const struct tkl_tracedat_stream *stream)
{
    struct tkl_builder *builder = reading->dat.builder;
    if (!tkl_builder_allocated(builder, tkl_array_extend(&reading->latest, stream->buffer.cpu + 1)))
        return false;
    struct latest_event *latest = &reading->latest.items[stream->buffer.cpu];
    struct latest_event event = {tkl_str_hash(stream->payload), stream->buffer.instance};
    if (latest->hash == event.hash && latest->instance != event.instance) {
        tkl_builder_count(builder, &repeats, 1);
        return true;
    }
    *latest = event;
    return false;
}

static void import_event(struct reading *reading, const struct tkl_tracedat_stream *stream,
                         struct tkl_event_format *format)
{
    struct tkl_event_formats *formats = &reading->dat.formats;
    if (TKL_UNLIKELY(stream->ts < reading->ts))
        tkl_builder_report(reading->dat.builder, &backwards, 1, stream->offset, "on CPU %u",
                           stream->buffer.cpu);
    if (reading->dat.has_instances && is_repeat(reading, stream))
        return;
    struct tkl_linux_origin origin = {reading->ts, stream->buffer.cpu,
                                      tkl_event_tid(formats, format, stream->payload),
                                      tkl_event_context(stream->payload)};
    tkl_event_import(formats, format, stream->payload, &reading->points, &origin);
}

static void dump_event(struct reading *reading, const struct tkl_tracedat_stream *stream,
                       const struct tkl_event_format *format)
{
    struct tkl_event_formats *formats = &reading->dat.formats;
    struct tkl_record record = {format->name,       stream->offset,
                                stream->size_bytes, tkl_event_tid(formats, format, stream->payload),
                                stream->buffer.cpu, stream->ts,
                                .has_ts = true};
    if (!tkl_dump_begin(reading->sink, &record))
        return;
    if (stream->buffer.instance)
        tkl_dump_text(reading->sink, TKL_STR("$instance"),
                      tkl_builder_text(reading->dat.builder, stream->buffer.instance));
    tkl_event_dump_payload(formats, format, stream->payload, reading->sink);
    tkl_dump_end(reading->sink);
}

static void break_off(struct reading *reading, uint32_t cpu)
{
    struct tkl_linux_origin origin = {reading->events ? reading->ts : 0, cpu, TKL_NONE};
    tkl_tracepoints_lost(&reading->points, &origin);
}

static TKL_COLD void begin_gap(struct reading *reading, struct tkl_tracedat_stream *stream,
                               int64_t previous_ts, bool has_next)
{
    struct tkl_builder *builder = reading->dat.builder;
    struct tkl_gap gap = tkl_tracedat_gap(stream, previous_ts);
    break_off(reading, stream->buffer.cpu);
    tkl_linux_count_loss(builder, stream->lost, gap);
    if (stream->damaged)
        tkl_builder_mark_loss(builder, &tkl_tracedat_damaged, stream->damaged, gap);
    if (stream->is_cut && !has_next)
        tkl_builder_mark_loss(builder, &tkl_stat_truncated, 0, gap);
    reading->lost = tkl_add_clamped(reading->lost, TKL_MAX(stream->lost, 0));
    stream->lost = stream->damaged = 0;
}

static void take_event(struct reading *reading, struct tkl_tracedat_stream *stream)
{
    reading->ts = TKL_MAX(reading->ts, stream->ts);
    struct tkl_event_format *format = tkl_event_format_of(&reading->dat.formats, stream->payload);
    if (format && !reading->events++)
        reading->first_ts = reading->ts;
    if (TKL_UNLIKELY(stream->follows_gap)) {
        break_off(reading, stream->buffer.cpu);
        stream->follows_gap = false;
    }
    if (TKL_UNLIKELY(!format)) {
        tkl_builder_report(reading->dat.builder, &unknown_events, 1, stream->offset, "on CPU %u",
                           stream->buffer.cpu);
        tkl_builder_mark_loss(reading->dat.builder, &unknown_events, 1,
                              tkl_gap_of_cpu(stream->buffer.cpu, stream->ts, stream->ts));
        return;
    }
    format->count++;
    if (reading->sink)
        dump_event(reading, stream, format);
    else
        import_event(reading, stream, format);
}

static TKL_INLINE bool advance(struct reading *reading, struct tkl_tracedat_stream *stream)
{
    size_t held_bytes = stream->pages.capacity;
    int64_t previous_ts = stream->ts;
    bool has_next = tkl_tracedat_next(&reading->dat, stream);
    if (TKL_UNLIKELY(stream->follows_gap))
        begin_gap(reading, stream, previous_ts, has_next);
    if (!has_next)
        tkl_buffer_deinit(&stream->pages);
    reading->held_bytes += stream->pages.capacity - held_bytes;
    return has_next;
}

static bool is_within_limit(const struct reading *reading, struct tkl_error *err)
{
    return TKL_LIKELY(reading->held_bytes <= MAX_HELD_BYTES) ||
           tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                    "one chunk of each buffer comes to more than %zu bytes", MAX_HELD_BYTES);
}

static int compare_offsets(const void *first, const void *second)
{
    const struct tkl_tracedat_buffer *a = first, *b = second;
    return a->offset != b->offset ? TKL_ORDER(a->offset, b->offset) : TKL_ORDER(a->cpu, b->cpu);
}

static bool start_streams(struct reading *reading, struct tkl_error *err)
{
    struct tkl_tracedat *dat = &reading->dat;
    if (!tkl_array_extend(&reading->streams, dat->buffers.count))
        return tkl_fail_memory(err);
    tkl_array_sort(&dat->buffers, compare_offsets);
    for (size_t i = 0; i < dat->buffers.count && is_within_limit(reading, err); i++) {
        struct tkl_tracedat_buffer buffer = dat->buffers.items[i];
        if (i + 1 < dat->buffers.count) // so that no byte is read twice, whatever the sizes say
            buffer.end = TKL_MIN(buffer.end, dat->buffers.items[i + 1].offset);
        if (buffer.end < dat->buffers.items[i].end)
            tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, buffer.end,
                               "CPU %u: its pages overlap another's", buffer.cpu);
        struct tkl_tracedat_stream *stream = &reading->streams.items[i];
        *stream = (struct tkl_tracedat_stream){buffer, buffer.offset};
        if (advance(reading, stream) && !tkl_heap_push(&reading->order, stream->ts, i))
            return tkl_fail_memory(err);
    }
    return is_within_limit(reading, err);
}

static void show_progress(const struct reading *reading)
{
    if (!reading->options || !reading->options->progress)
        return;
    int64_t total = reading->dat.file.size_bytes, done = 0;
    for (size_t i = 0; i < reading->streams.count; i++)
        done += reading->streams.items[i].pages_offset - reading->streams.items[i].buffer.offset;
    reading->options->progress(reading->options->progress_context, TKL_MAX(done, 0), total);
}

static bool merge(struct reading *reading, struct tkl_error *err)
{
    for (uint64_t taken = 1; reading->order.count; taken++) {
        struct tkl_tracedat_stream *stream =
            &reading->streams.items[reading->order.items[0].source];
        take_event(reading, stream);
        if (reading->sink && reading->sink->stopped)
            return true;
        if (advance(reading, stream))
            tkl_heap_update(&reading->order, stream->ts);
        else
            tkl_heap_pop(&reading->order);
        if (!is_within_limit(reading, err))
            return false;
        if (taken % EVENTS_BETWEEN_CHECKS)
            continue;
        show_progress(reading);
        if (!tkl_builder_check(reading->dat.builder, err))
            return false;
    }
    // Pages have no room for some counts, and none tells of what a full buffer refused.
    const struct tkl_tracedat *dat = &reading->dat;
    int64_t untold = tkl_add_clamped(TKL_MAX(dat->overwritten - reading->lost, 0), dat->dropped);
    tkl_linux_count_loss(dat->builder, untold, TKL_UNTIMED_GAP);
    if (untold)
        break_off(reading, 0);
    return true;
}

static bool check_not_empty(const struct reading *reading, struct tkl_error *err)
{
    const struct tkl_tracedat *dat = &reading->dat;
    if (reading->events || !dat->buffers.count)
        return true;
    bool is_cut = dat->buffers.items[dat->buffers.count - 1].end > dat->file.size_bytes;
    return is_cut ? tkl_fail(err, TKL_ERROR_TRUNCATED, dat->file.size_bytes,
                             "cut short before any event")
                  : tkl_fail(err, TKL_ERROR_MALFORMED, dat->buffers.items[0].offset,
                             "has no event that can be read: its pages or formats are damaged");
}

static bool read_file(struct reading *reading, struct tkl_input *input, struct tkl_error *err)
{
    struct tkl_tracedat *dat = &reading->dat;
    reading->ts = INT64_MIN;
    bool ok = tkl_input_take_file(input, &dat->file, err) && tkl_tracedat_open(dat, err);
    if (ok && tkl_tracepoints_init(&reading->points, dat->builder, dat->release)) {
        ok = start_streams(reading, err) && merge(reading, err) && check_not_empty(reading, err);
        if (reading->events)
            tkl_builder_cover(dat->builder, reading->first_ts, reading->ts);
        tkl_tracedat_name_tasks(dat);
    }
    tkl_tracepoints_finish(&reading->points);
    for (size_t i = 0; i < reading->streams.count; i++)
        tkl_buffer_deinit(&reading->streams.items[i].pages);
    free(reading->streams.items);
    free(reading->order.items);
    free(reading->latest.items);
    tkl_tracedat_close(dat);
    return tkl_builder_check(dat->builder, err) && ok;
}

static bool recognize(struct tkl_str head)
{
    return tkl_str_starts(head, TKL_STR(TKL_TRACEDAT_MAGIC));
}

static bool import(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    return read_file(&(struct reading){{.builder = builder}, options}, input, err);
}

static bool dump(struct tkl_input *input, struct tkl_record_sink *sink, struct tkl_builder *builder,
                 struct tkl_error *err)
{
    return read_file(&(struct reading){{.builder = builder}, .sink = sink}, input, err);
}

const struct tkl_reader tkl_tracedat_reader = {"trace.dat", recognize, import, dump};
