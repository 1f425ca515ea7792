#include "readers/etl/streams.h"

#include <inttypes.h>

#include "readers/etl/xpress.h"
#include "readers/reader.h"

#define BYTES_AHEAD (128 << 10) // for each CPU, though at least one buffer
#define RECORDS_AHEAD ((ptrdiff_t)4)
#define END_OF_RECORDS UINT32_MAX

// One buffer on its way from the file to records.
struct tkl_etl_load {
    struct tkl_task task;
    struct tkl_strand strand;
    struct tkl_etl_load *next;
    const struct tkl_etl_streams *streams;
    const struct tkl_etl_buffer *buffer;

    struct tkl_buffer stored, expanded;
    TKL_ARRAY(struct tkl_etl_record) records;
    size_t good_bytes; // before any fault
    const char *fault;
    bool has_switch_batch;
};

static bool allocated(const struct tkl_etl_load *load, bool ok)
{
    return tkl_builder_allocated(load->streams->builder, ok);
}

// The buffer's records as bytes: all of them, or as many as a file that was cut short has.
static struct tkl_str fetch(struct tkl_etl_load *load)
{
    const struct tkl_etl_buffer *buffer = load->buffer;
    size_t size = buffer->is_compressed ? buffer->stored_bytes : buffer->used_bytes;
    uint8_t *stored = tkl_buffer_reserve(&load->stored, size + TKL_XPRESS_SLACK);
    struct tkl_error err;
    if (!allocated(load, stored != NULL) || !stored)
        return TKL_STR("");
    if (!tkl_file_read_at(&load->streams->file->file, buffer->offset + TKL_ETL_BUFFER_HEADER_BYTES,
                          stored, size, &size, &err)) {
        tkl_builder_fail(load->streams->builder, &err);
        return TKL_STR("");
    }
    if (!buffer->is_compressed)
        return (struct tkl_str){(const char *)stored, size};
    uint8_t *expanded = tkl_buffer_reserve(&load->expanded, buffer->used_bytes + TKL_XPRESS_SLACK);
    if (!allocated(load, expanded != NULL) || !expanded)
        return TKL_STR("");
    size = tkl_xpress_expand(stored, size, expanded, buffer->used_bytes);
    if (size < buffer->used_bytes && !buffer->is_cut) { // any part of it may be wrong
        load->fault = "compressed data does not expand to its stated size";
        size = 0;
    }
    return (struct tkl_str){(const char *)expanded, size};
}

// Records with no time of their own get the least, and so come out as soon as they are reached.
static void add_gap(struct tkl_etl_load *load)
{
    struct tkl_etl_record gap = {INT64_MIN, .form = TKL_ETL_GAP, .cpu = load->buffer->cpu};
    allocated(load, tkl_array_push(&load->records, gap));
}

static void split(struct tkl_etl_load *load, struct tkl_str contents)
{
    const uint8_t *bytes = (const uint8_t *)contents.data;
    const struct tkl_etl_clock clock = load->streams->file->clock;
    size_t at = 0;
    for (bool has_batch = false; at < contents.size; load->has_switch_batch = has_batch) {
        if (!tkl_array_reserve(&load->records, load->records.count + 1) && !allocated(load, false))
            return;
        struct tkl_etl_record *record = &load->records.items[load->records.count];
        record->cpu = load->buffer->cpu;
        if (!tkl_etl_record_read(record, bytes + at, contents.size - at))
            break;
        record->ts = record->form == TKL_ETL_MESSAGE ? INT64_MIN : tkl_etl_time(&clock, record->ts);
        has_batch |= record->id == TKL_ETL_SWITCH_BATCH && record->form == TKL_ETL_KERNEL;
        load->records.count++;
        at += (record->size + 7u) & ~7u;
    }
    load->good_bytes = at;
    bool has_end_mark = at + 4 <= contents.size && tkl_load(bytes + at, 4) == END_OF_RECORDS;
    if (at < load->buffer->used_bytes && !has_end_mark && !load->fault)
        load->fault = "a record has an unknown kind or an impossible size";
}

static void run_load(struct tkl_task *task)
{
    struct tkl_etl_load *load = (struct tkl_etl_load *)task;
    load->records.count = 0;
    load->fault = NULL;
    load->has_switch_batch = false;
    if (load->buffer->follows_gap)
        add_gap(load);
    split(load, fetch(load));
    if (load->fault)
        add_gap(load);
}

static void report(struct tkl_etl_streams *streams, const struct tkl_etl_load *load)
{
    const struct tkl_etl_buffer *buffer = load->buffer;
    int64_t size = (int64_t)buffer->stored_bytes + TKL_ETL_BUFFER_HEADER_BYTES;
    int64_t left = streams->file->file.size_bytes - buffer->offset;
    if (buffer->is_cut)
        tkl_builder_report(streams->builder, &tkl_stat_truncated, size - left, buffer->offset,
                           "the file ends %" PRId64 " bytes into a buffer of %" PRId64, left, size);
    else if (load->fault)
        tkl_builder_report(streams->builder, &tkl_stat_etl_damaged_buffers, 1, buffer->offset,
                           "%s, %zu bytes into a buffer of CPU %u", load->fault,
                           load->good_bytes + TKL_ETL_BUFFER_HEADER_BYTES, buffer->cpu);
}

// A ruined header does not say whose buffer it was. It lies between some CPU's last record before
// it in the file and that CPU's next, so its row spans those of every CPU.
static void pass_ruins(struct tkl_etl_streams *streams, struct tkl_etl_stream *stream,
                       uint32_t ruins_before, int64_t next_ts)
{
    int64_t ts = stream->earlier_ts == INT64_MIN ? next_ts : stream->earlier_ts;
    for (size_t i = stream->ruins_before; i < ruins_before && i < streams->ruins.count; i++) {
        struct tkl_bounds *ruin = &streams->ruins.items[i];
        ruin->start_ts = TKL_MIN(ruin->start_ts, ts);
        ruin->end_ts = TKL_MAX(ruin->end_ts, next_ts);
    }
    stream->ruins_before = ruins_before;
}

static void mark_ruins(struct tkl_etl_streams *streams)
{
    for (size_t i = 0; i < streams->cpus.count; i++) {
        struct tkl_etl_stream *stream = &streams->cpus.items[i];
        if (stream->earlier_ts != INT64_MIN)
            pass_ruins(streams, stream, UINT32_MAX, stream->earlier_ts);
    }
    for (size_t i = 0; i < streams->ruins.count; i++) {
        struct tkl_bounds ruin = streams->ruins.items[i];
        if (ruin.start_ts != INT64_MAX)
            tkl_builder_mark_loss(streams->builder, &tkl_stat_etl_damaged_buffers, 1,
                                  tkl_gap_of_cpu(TKL_NONE, ruin.start_ts, ruin.end_ts));
    }
}

// What Windows lost lies between the CPU's last record and the first of this buffer. What damage
// cost comes after the buffer's last good one.
static void mark_loss(struct tkl_etl_streams *streams, struct tkl_etl_stream *stream,
                      const struct tkl_etl_load *load)
{
    const struct tkl_etl_record *records = load->records.items;
    size_t first = 0, end = load->records.count;
    while (first < end && records[first].ts == INT64_MIN)
        first++;
    while (first < end && records[end - 1].ts == INT64_MIN)
        end--;
    int64_t ts = first < end ? records[first].ts : INT64_MIN;
    if (load->buffer->follows_gap)
        tkl_builder_mark_loss(
            streams->builder, &tkl_stat_etl_after_loss, 1,
            tkl_gap_of_cpu(load->buffer->cpu,
                           stream->earlier_ts == INT64_MIN ? ts : stream->earlier_ts, ts));
    if (first < end) {
        if (stream->earlier_ts == INT64_MIN && stream->early_damage)
            tkl_builder_mark_loss(streams->builder, &tkl_stat_etl_damaged_buffers,
                                  stream->early_damage, tkl_gap_of_cpu(load->buffer->cpu, ts, ts));
        pass_ruins(streams, stream, load->buffer->ruins_before, ts);
        stream->earlier_ts = records[end - 1].ts;
    }
    struct tkl_gap after =
        tkl_gap_of_cpu(load->buffer->cpu, stream->earlier_ts, stream->earlier_ts);
    if (load->fault && load->buffer->is_cut)
        tkl_builder_mark_loss(streams->builder, &tkl_stat_truncated, 0, after);
    else if (load->fault && stream->earlier_ts == INT64_MIN)
        stream->early_damage++;
    else if (load->fault)
        tkl_builder_mark_loss(streams->builder, &tkl_stat_etl_damaged_buffers, 1, after);
}

static void read_ahead(struct tkl_etl_streams *streams, struct tkl_etl_stream *stream)
{
    size_t most = TKL_MAX(BYTES_AHEAD / streams->file->buffer_bytes, 1);
    while (stream->ahead_count < most && stream->next_buffer < stream->end_buffer) {
        struct tkl_etl_load *load = streams->idle ? streams->idle : calloc(1, sizeof *load);
        if (!load) {
            tkl_builder_allocated(streams->builder, false);
            return;
        }
        streams->idle = load->next;
        load->next = NULL;
        load->task.run = run_load;
        load->streams = streams;
        load->buffer = &streams->file->buffers.items[stream->next_buffer++];
        *(stream->ahead_count++ ? &stream->last_ahead->next : &stream->first_ahead) = load;
        stream->last_ahead = load;
        tkl_pool_submit(streams->pool, &load->strand, &load->task);
    }
}

// Moves on to the next buffer that has records. False at the end.
static bool advance(struct tkl_etl_streams *streams, struct tkl_etl_stream *stream)
{
    for (struct tkl_error err; stream->at == stream->end;) {
        if (stream->current) {
            stream->current->next = streams->idle;
            streams->idle = stream->current;
            stream->current = NULL;
        }
        struct tkl_etl_load *load = stream->first_ahead;
        if (!load || !tkl_builder_check(streams->builder, &err))
            return false;
        stream->first_ahead = load->next;
        stream->ahead_count--;
        stream->current = load;
        load->next = NULL;
        read_ahead(streams, stream);
        tkl_pool_wait(streams->pool, &load->strand);
        if (!streams->is_rereading) {
            report(streams, load);
            mark_loss(streams, stream, load);
        }
        streams->has_switch_batch |= load->has_switch_batch;
        streams->done_bytes += load->buffer->stored_bytes;
        stream->offset = load->buffer->offset;
        stream->at = load->records.items;
        stream->end = load->records.count ? stream->at + load->records.count : stream->at;
    }
    return true;
}

void tkl_etl_streams_start(struct tkl_etl_streams *streams)
{
    const struct tkl_etl_buffer *buffers = streams->file->buffers.items;
    size_t count = streams->file->buffers.count;
    streams->pool = tkl_pool_create();
    bool ok = streams->pool != NULL;
    while (ok && streams->ruins.count < streams->file->ruin_count)
        ok = tkl_array_push(&streams->ruins, (struct tkl_bounds){INT64_MAX, INT64_MIN});
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && buffers[end].cpu == buffers[first].cpu)
            end++;
        ok = tkl_array_push(&streams->cpus, (struct tkl_etl_stream){.earlier_ts = INT64_MIN,
                                                                    .next_buffer = first,
                                                                    .end_buffer = end});
        if (ok)
            read_ahead(streams, &streams->cpus.items[streams->cpus.count - 1]);
    }
    tkl_builder_allocated(streams->builder, ok);
}

static void free_loads(struct tkl_etl_load *load)
{
    for (struct tkl_etl_load *next; load; load = next) {
        next = load->next;
        tkl_buffer_deinit(&load->stored);
        tkl_buffer_deinit(&load->expanded);
        free(load->records.items);
        free(load);
    }
}

void tkl_etl_streams_deinit(struct tkl_etl_streams *streams)
{
    tkl_pool_destroy(streams->pool);
    mark_ruins(streams);
    free(streams->ruins.items);
    for (size_t i = 0; i < streams->cpus.count; i++) {
        free_loads(streams->cpus.items[i].current);
        free_loads(streams->cpus.items[i].first_ahead);
    }
    free_loads(streams->idle);
    free(streams->cpus.items);
    free(streams->heap.items);
}

const struct tkl_etl_record *tkl_etl_stream_next(struct tkl_etl_streams *streams,
                                                 struct tkl_etl_stream *stream)
{
    return stream->at != stream->end || advance(streams, stream) ? stream->at++ : NULL;
}

static TKL_COLD void start_merge(struct tkl_etl_streams *streams)
{
    for (size_t i = 0; i < streams->cpus.count; i++) {
        struct tkl_etl_stream *stream = &streams->cpus.items[i];
        if (advance(streams, stream))
            tkl_builder_allocated(streams->builder,
                                  tkl_heap_push(&streams->heap, stream->at->ts, i));
    }
}

// Another core loaded the buffer, and the hardware cannot follow so many streams at once.
static void prefetch(const struct tkl_etl_stream *stream)
{
    if (stream->end - stream->at <= 2 * RECORDS_AHEAD)
        return;
    TKL_PREFETCH(stream->at + 2 * RECORDS_AHEAD);
    const struct tkl_etl_record *record = stream->at + RECORDS_AHEAD;
    TKL_PREFETCH(record->bytes);
    if (record->size)
        TKL_PREFETCH(record->bytes + TKL_MIN(record->size - 1, 96));
}

const struct tkl_etl_record *tkl_etl_streams_next(struct tkl_etl_streams *streams)
{
    struct tkl_etl_stream *stream = streams->latest;
    if (!stream)
        start_merge(streams);
    else if (TKL_LIKELY(stream->at != stream->end) || advance(streams, stream))
        tkl_heap_update(&streams->heap, stream->at->ts);
    else
        tkl_heap_pop(&streams->heap);
    if (!streams->heap.count)
        return NULL;
    streams->latest = &streams->cpus.items[streams->heap.items[0].source];
    prefetch(streams->latest);
    return streams->latest->at++;
}
