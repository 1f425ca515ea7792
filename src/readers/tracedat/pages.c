#include "readers/tracedat/pages.h"

#include "readers/reader.h"

#define BATCH_BYTES ((size_t)64 << 10)

// Of a page's `commit`.
#define SIZE_MASK ((UINT32_C(1) << 27) - 1)
#define HAS_LOST_COUNT (UINT32_C(1) << 30)
#define HAS_LOST (UINT32_C(1) << 31)

// A record starts with 5 bits of type and 27 of time. Types up to 28 are a size, in words.
#define DELTA_BITS 27
#define STAMP_BITS 59
enum {
    TYPE_LONG = 0,
    TYPE_PADDING = 29,
    TYPE_TIME_EXTEND = 30,
    TYPE_TIME_STAMP = 31,
};

static TKL_COLD void damaged(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream,
                             const char *what)
{
    if (!stream->is_cut) {
        tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, stream->pages_offset,
                           "CPU %u: %s", stream->buffer.cpu, what);
        stream->damaged++;
    }
    stream->follows_gap = true;
    stream->records = (struct tkl_cursor){0};
}

static TKL_COLD void cut(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream)
{
    int64_t size = dat->file.size_bytes;
    tkl_builder_report(dat->builder, &tkl_stat_truncated,
                       stream->buffer.end - TKL_MAX(size, stream->buffer.offset), size,
                       "the file ends before the pages of CPU %u do", stream->buffer.cpu);
    stream->is_cut = true;
    stream->next_offset = stream->buffer.end;
}

static bool load_pages(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream)
{
    const struct tkl_tracedat_buffer *buffer = &stream->buffer;
    if (buffer->is_packed && stream->next_offset == buffer->offset)
        stream->next_offset += 4; // the count of chunks
    if (stream->next_offset >= buffer->end)
        return false;
    stream->pages_offset = stream->next_offset;
    stream->next_page = 0;
    bool is_whole = true;
    if (buffer->is_packed) {
        is_whole = tkl_tracedat_unpack(dat, &stream->next_offset, &stream->pages);
    } else {
        size_t size = TKL_MAX(BATCH_BYTES / buffer->page_bytes, 1) * buffer->page_bytes;
        size = TKL_MIN(size, (size_t)(buffer->end - stream->next_offset));
        tkl_tracedat_read(dat, stream->next_offset, size, &stream->pages);
        stream->next_offset += (int64_t)size;
    }
    if (TKL_MIN(stream->next_offset, buffer->end) > dat->file.size_bytes)
        cut(dat, stream);
    if (!is_whole)
        damaged(dat, stream, "a chunk cannot be decompressed");
    return true;
}

static void note_loss(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream, uint64_t commit,
                      struct tkl_cursor *after_records)
{
    uint64_t count = commit & HAS_LOST_COUNT
                         ? tkl_tracedat_take(dat, after_records, dat->formats.long_bytes)
                         : 0;
    stream->follows_gap = true;
    if (count && count <= INT64_MAX)
        stream->lost = tkl_add_clamped(TKL_MAX(stream->lost, 0), (int64_t)count);
    else if (!stream->lost)
        stream->lost = TKL_NONE;
}

static bool open_page(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream)
{
    size_t page_bytes = stream->buffer.page_bytes;
    if (page_bytes <= dat->page_header_bytes) {
        damaged(dat, stream, "pages are smaller than their header");
        return false;
    }
    while (stream->next_page >= stream->pages.size) {
        if (!load_pages(dat, stream))
            return false;
    }
    size_t at = stream->next_page;
    stream->next_page += page_bytes;
    struct tkl_cursor page =
        tkl_cursor_over(stream->pages.data + at, TKL_MIN(page_bytes, stream->pages.size - at),
                        stream->pages_offset + (int64_t)at);
    struct tkl_cursor header = tkl_cursor_take(&page, dat->page_header_bytes);
    stream->ticks = tkl_tracedat_take(dat, &header, 8);
    uint64_t commit = tkl_tracedat_take(dat, &header, dat->formats.long_bytes);
    size_t size = commit & SIZE_MASK;
    stream->records =
        tkl_cursor_take(&page, stream->is_cut ? TKL_MIN(size, tkl_cursor_left(&page)) : size);
    if (page.failed || stream->ticks > INT64_MAX)
        damaged(dat, stream, "a page's header is not valid");
    else if (commit & HAS_LOST)
        note_loss(dat, stream, commit, &page);
    return true;
}

// Takes one record, and says whether it is an event.
static TKL_INLINE bool take_record(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream)
{
    struct tkl_cursor *in = &stream->records;
    uint32_t word = (uint32_t)tkl_tracedat_take(dat, in, 4);
    bool is_big_endian = dat->formats.is_big_endian;
    uint32_t type = is_big_endian ? word >> DELTA_BITS : word & 31;
    uint64_t delta = is_big_endian ? word & ((1U << DELTA_BITS) - 1) : word >> 5;
    uint64_t size = UINT64_C(4) * type;
    if (TKL_UNLIKELY(type == TYPE_PADDING && !delta)) { // fills the rest of the page
        in->at = in->end;
        return false;
    }
    if (TKL_UNLIKELY(type >= TYPE_TIME_EXTEND)) {
        delta += tkl_tracedat_take(dat, in, 4) << DELTA_BITS;
        stream->ticks = type == TYPE_TIME_STAMP ? stream->ticks >> STAMP_BITS << STAMP_BITS | delta
                                                : stream->ticks + delta;
        return false;
    }
    if (TKL_UNLIKELY(type == TYPE_LONG || type == TYPE_PADDING)) // a size that counts itself
        size = (uint32_t)(tkl_tracedat_take(dat, in, 4) - 1) & ~UINT32_C(3);
    stream->ticks += delta;
    stream->payload = tkl_cursor_str(in, size);
    return type != TYPE_PADDING;
}

bool tkl_tracedat_next(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream)
{
    for (;;) {
        while (TKL_UNLIKELY(stream->records.at == stream->records.end)) {
            if (!open_page(dat, stream)) {
                stream->follows_gap |= stream->is_cut;
                return false;
            }
        }
        int64_t offset = tkl_cursor_offset(&stream->records);
        bool is_event = take_record(dat, stream);
        if (TKL_UNLIKELY(stream->records.failed)) {
            damaged(dat, stream, "a record runs past the end of its page");
        } else if (is_event) {
            stream->offset = stream->buffer.is_packed ? stream->pages_offset : offset;
            stream->size_bytes = tkl_cursor_offset(&stream->records) - offset;
            stream->ts = tkl_tracedat_ns(&dat->clock, stream->buffer.cpu,
                                         (int64_t)(stream->ticks & INT64_MAX));
            return true;
        }
    }
}
