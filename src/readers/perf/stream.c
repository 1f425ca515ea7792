#include "readers/perf/stream.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "readers/expansion.h"

enum {
    WINDOW_BYTES = 256 << 10, // room for any two records
    PIPE_HEADER_BYTES = 16,
};

const struct tkl_stat tkl_stat_perf_malformed = {
    "perf_records_malformed", TKL_DATA_LOSS,
    "records that are too short for their fields, or belong to no recorded event"};
static const struct tkl_stat skipped = {"perf_bytes_skipped", TKL_DATA_LOSS,
                                        "bytes in which no record could be found"};
static const struct tkl_stat packs_damaged = {"perf_compression_damaged", TKL_DATA_LOSS,
                                              "compressed records that could not be unpacked"};

bool tkl_perf_stream_open(struct tkl_perf_stream *stream, struct tkl_input *input,
                          const struct tkl_read_options *options, struct tkl_builder *builder,
                          struct tkl_error *err)
{
    *stream = (struct tkl_perf_stream){
        {builder}, .input = input, .options = options, .damage = {builder}};
    stream->plain.data = malloc(WINDOW_BYTES);
    stream->unpacked.data = malloc(WINDOW_BYTES);
    if (!stream->plain.data || !stream->unpacked.data)
        return tkl_fail_memory(err);
    struct tkl_cursor head = tkl_cursor_of(tkl_input_head(input));
    if (!tkl_str_is(tkl_cursor_str(&head, 8), "PERFILE2"))
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, 0,
                        "was recorded on a big-endian machine, whose files are not read");
    if (tkl_cursor_u64le(&head) == PIPE_HEADER_BYTES) {
        stream->payload_bytes = PIPE_HEADER_BYTES;
        return true;
    }
    bool ok = tkl_input_take_file(input, &stream->file, err) &&
              tkl_perf_header_read(&stream->header, &stream->file, err);
    stream->bytes_read = stream->header.data_start;
    return ok;
}

void tkl_perf_stream_close(struct tkl_perf_stream *stream)
{
    tkl_perf_header_deinit(&stream->header);
    tkl_file_close(&stream->file);
    free(stream->plain.data);
    free(stream->unpacked.data);
    ZSTD_freeDStream(stream->zstd);
}

static size_t unused(const struct tkl_perf_window *window)
{
    return window->end - window->start;
}

static void make_room(struct tkl_perf_window *window)
{
    memmove(window->data, window->data + window->start, unused(window));
    window->end -= window->start;
    window->start = 0;
}

static struct tkl_str take(struct tkl_perf_window *window, size_t size)
{
    window->start += size;
    return (struct tkl_str){window->data + window->start - size, size};
}

static int64_t position(const struct tkl_perf_stream *stream)
{
    return stream->bytes_read - (int64_t)unused(&stream->plain);
}

static bool read_from_file(struct tkl_perf_stream *stream, char *to, size_t room, size_t *got,
                           struct tkl_error *err)
{
    const struct tkl_read_options *options = stream->options;
    if (options && options->progress)
        options->progress(options->progress_context, stream->bytes_read, stream->header.data_end);
    size_t size = TKL_MIN(room, (size_t)(stream->header.data_end - stream->bytes_read));
    return tkl_file_read_at(&stream->file, stream->bytes_read, to, size, got, err);
}

static TKL_COLD bool read_more(struct tkl_perf_stream *stream)
{
    struct tkl_perf_window *window = &stream->plain;
    make_room(window);
    char *to = window->data + window->end;
    size_t room = WINDOW_BYTES - window->end, got = 0;
    struct tkl_error err;
    if (!tkl_builder_check(stream->header.builder, &err))
        return false;
    if (!(stream->file.path ? read_from_file(stream, to, room, &got, &err)
                            : tkl_input_read(stream->input, to, room, &got, &err)))
        tkl_builder_fail(stream->header.builder, &err);
    window->end += got;
    stream->bytes_read += (int64_t)got;
    return got > 0;
}

static TKL_INLINE bool have(struct tkl_perf_stream *stream, size_t size)
{
    while (TKL_UNLIKELY(unused(&stream->plain) < size)) {
        if (!read_more(stream))
            return false;
    }
    return true;
}

// The size of the record whose header is there, or 0 if that is no header.
static size_t size_at(const struct tkl_perf_window *window, size_t ahead, uint32_t last_type)
{
    uint64_t header = tkl_load(window->data + window->start + ahead, TKL_PERF_HEADER_BYTES);
    size_t size = header >> 48;
    return (uint32_t)header - 1 < last_type && size >= TKL_PERF_HEADER_BYTES ? size : 0;
}

// Other tools, such as simpleperf, add types of their own.
static size_t next_size(const struct tkl_perf_window *window)
{
    return size_at(window, 0, UINT16_MAX);
}

// Records have no mark to look for, but two likely headers in a row seldom come by chance.
static bool is_at_likely_record(struct tkl_perf_stream *stream)
{
    size_t size = size_at(&stream->plain, 0, TKL_PERF_TYPE_COUNT - 1);
    if (!size || size % 8 || !have(stream, size))
        return false;
    return !have(stream, size + TKL_PERF_HEADER_BYTES) ||
           size_at(&stream->plain, size, TKL_PERF_TYPE_COUNT - 1);
}

static TKL_COLD void skip_damage(struct tkl_perf_stream *stream)
{
    int64_t start = position(stream);
    while (have(stream, TKL_PERF_HEADER_BYTES) && !is_at_likely_record(stream))
        take(&stream->plain, 1);
    tkl_builder_report(stream->header.builder, &skipped, position(stream) - start, start,
                       "a record's header has an impossible type or size");
    tkl_bracket_add(&stream->damage, &skipped, position(stream) - start);
}

static TKL_COLD void pass_payload(struct tkl_perf_stream *stream)
{
    struct tkl_buffer *kept = &stream->header.tracing_data;
    uint64_t left = stream->payload_bytes;
    while (left && have(stream, 1)) {
        struct tkl_str part = take(&stream->plain, TKL_MIN(left, unused(&stream->plain)));
        left -= part.size;
        if (stream->keeps_payload && kept->size < TKL_PERF_MAX_SECTION_BYTES)
            tkl_buffer_put_str(kept, part);
    }
    if (left)
        tkl_builder_report(stream->header.builder, &tkl_stat_truncated,
                           position(stream) - stream->offset, stream->offset,
                           "the data that follows a record is incomplete");
    stream->payload_bytes = 0;
}

static bool next_plain(struct tkl_perf_stream *stream, struct tkl_str *bytes)
{
    if (TKL_UNLIKELY(stream->payload_bytes))
        pass_payload(stream);
    while (have(stream, TKL_PERF_HEADER_BYTES)) {
        size_t size = next_size(&stream->plain);
        if (TKL_UNLIKELY(!size)) {
            skip_damage(stream);
            continue;
        }
        if (!have(stream, size))
            break;
        stream->offset = position(stream);
        *bytes = take(&stream->plain, size);
        return true;
    }
    size_t left = unused(&stream->plain) + unused(&stream->unpacked);
    if (left)
        tkl_builder_report(stream->header.builder, &tkl_stat_truncated, (int64_t)left,
                           position(stream), "the last record is incomplete");
    return false;
}

static TKL_COLD void drop_packed(struct tkl_perf_stream *stream, const char *cause)
{
    tkl_builder_report(stream->header.builder, &packs_damaged, 1, stream->offset, "%s", cause);
    tkl_bracket_add(&stream->damage, &packs_damaged, 1);
    ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only);
    stream->unpacked.start = stream->unpacked.end;
    stream->is_unpacking = false;
}

static void unpack_more(struct tkl_perf_stream *stream)
{
    struct tkl_perf_window *window = &stream->unpacked;
    make_room(window);
    ZSTD_inBuffer in = {stream->packed.data, stream->packed.size, 0};
    ZSTD_outBuffer out = {window->data, WINDOW_BYTES, window->end};
    size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    stream->packed = tkl_str_skip(stream->packed, in.pos);
    stream->is_unpacking = stream->packed.size || out.pos == out.size;
    stream->unpacked_bytes += (int64_t)(out.pos - window->end);
    window->end = out.pos;
    tkl_builder_allocated(stream->header.builder,
                          ZSTD_getErrorCode(status) != ZSTD_error_memory_allocation);
    struct tkl_error err;
    if (!tkl_expansion_check(stream->unpacked_bytes, tkl_input_source_bytes(stream->input), &err)) {
        tkl_builder_fail(stream->header.builder, &err);
        stream->is_unpacking = false;
    }
    if (ZSTD_isError(status))
        drop_packed(stream, ZSTD_getErrorName(status));
}

// All compressed records together are one zstd stream, and a record may begin in one of them and
// end in the next.
static bool next_unpacked(struct tkl_perf_stream *stream, struct tkl_str *bytes)
{
    for (struct tkl_perf_window *window = &stream->unpacked;; unpack_more(stream)) {
        size_t size = unused(window) < TKL_PERF_HEADER_BYTES ? SIZE_MAX : next_size(window);
        if (!size) {
            drop_packed(stream, "what it holds is not records");
        } else if (size <= unused(window)) {
            *bytes = take(window, size);
            return true;
        }
        if (!stream->is_unpacking)
            return false;
    }
}

static bool start_unpacking(struct tkl_perf_stream *stream, uint32_t type, struct tkl_cursor in)
{
    uint64_t size = type == TKL_PERF_COMPRESSED2 ? tkl_cursor_u64le(&in) : tkl_cursor_left(&in);
    stream->packed = tkl_cursor_str(&in, size);
    if (!stream->zstd)
        stream->zstd = ZSTD_createDStream();
    stream->is_unpacking = tkl_builder_allocated(stream->header.builder, stream->zstd != NULL);
    return !in.failed;
}

// False if it is malformed.
static TKL_COLD bool obey(struct tkl_perf_stream *stream, const struct tkl_perf_record *record,
                          bool was_packed)
{
    struct tkl_cursor in = record->body;
    switch (record->type) {
    case TKL_PERF_COMPRESSED:
    case TKL_PERF_COMPRESSED2:
        return !was_packed && start_unpacking(stream, record->type, in);
    case TKL_PERF_TRACING_DATA:
    case TKL_PERF_AUXTRACE:
        stream->keeps_payload = record->type == TKL_PERF_TRACING_DATA;
        stream->payload_bytes = tkl_cursor_uint(&in, stream->keeps_payload ? 4 : 8);
        return !in.failed;
    default:
        return tkl_perf_header_learn(&stream->header, record);
    }
}

bool tkl_perf_stream_next(struct tkl_perf_stream *stream, struct tkl_perf_record *record)
{
    for (struct tkl_str bytes;;) {
        bool was_packed = stream->zstd && next_unpacked(stream, &bytes);
        if (!was_packed && !next_plain(stream, &bytes)) {
            tkl_bracket_finish(&stream->damage);
            return false;
        }
        if (TKL_LIKELY(tkl_perf_decode(&stream->header.events, bytes, record) &&
                       (record->event || obey(stream, record, was_packed)))) {
            stream->record_count++;
            if (record->event && record->ts)
                tkl_bracket_pass(&stream->damage, record->ts);
            return true;
        }
        tkl_builder_report(stream->header.builder, &tkl_stat_perf_malformed, 1, stream->offset,
                           "%s of %zu bytes", tkl_perf_type_name(record->type), bytes.size);
        tkl_bracket_add(&stream->damage, &tkl_stat_perf_malformed, 1);
    }
}

bool tkl_perf_stream_check(struct tkl_perf_stream *stream, struct tkl_error *err)
{
    tkl_builder_allocated(stream->header.builder, !stream->header.tracing_data.failed);
    return tkl_builder_check(stream->header.builder, err) &&
           (stream->record_count || tkl_fail(err, TKL_ERROR_TRUNCATED, stream->bytes_read,
                                             "the recording ends before its first good record"));
}
