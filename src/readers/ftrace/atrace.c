#include "readers/ftrace/atrace.h"

#include <stdlib.h>

#include "base/scan.h"
#include "readers/wrappers/streams.h"

#define WINDOW_BYTES ((size_t)128 << 10)

// `adb shell` may put one or two carriage returns before every line feed, even in binary data.
struct stream {
    struct tkl_decoder decoder;
    size_t banner_bytes;     // still to be passed over
    struct tkl_str line_end; // what a line feed has become
    struct tkl_str rest;     // of the window
    bool drained;
    char window[WINDOW_BYTES];
};

static bool refill(struct stream *stream, struct tkl_error *err)
{
    size_t kept = stream->rest.size, got;
    memmove(stream->window, stream->rest.data, kept);
    if (!tkl_input_read_fully(stream->decoder.from, stream->window + kept, WINDOW_BYTES - kept,
                              &got, err))
        return false;
    stream->drained = kept + got < WINDOW_BYTES;
    stream->rest = tkl_str_skip((struct tkl_str){stream->window, kept + got}, stream->banner_bytes);
    stream->banner_bytes = 0;
    return true;
}

static bool read_stream(struct tkl_decoder *decoder, void *data, size_t size, size_t *got,
                        struct tkl_error *err)
{
    struct stream *stream = (struct stream *)decoder;
    if (stream->rest.size < stream->line_end.size && !stream->drained && !refill(stream, err))
        return false;
    size_t lookahead = stream->drained ? 0 : stream->line_end.size - 1;
    char *out = data;
    while (out < (char *)data + size && stream->rest.size > lookahead) {
        if (stream->rest.data[0] == '\r' && tkl_scan_text(&stream->rest, stream->line_end))
            *out++ = '\n';
        else
            *out++ = tkl_scan_bytes(&stream->rest, 1).data[0];
    }
    *got = (size_t)(out - (char *)data);
    return true;
}

static void destroy_stream(struct tkl_decoder *decoder)
{
    free(decoder);
}

// RFC 1950: deflate with a window of 32 KiB, and a check on the two bytes.
static bool starts_as_zlib(struct tkl_str bytes)
{
    return bytes.size >= 2 && bytes.data[0] == 0x78 && (0x7800 + (uint8_t)bytes.data[1]) % 31 == 0;
}

bool tkl_ftrace_unwrap_atrace(struct tkl_input *input, struct tkl_error *err)
{
    struct tkl_str head = tkl_input_head(input), rest = head, banner, line_end = TKL_STR("\r\r\n");
    if (!tkl_scan_through(&rest, TKL_STR("TRACE:"), &banner))
        return true;
    while (line_end.size && !tkl_scan_text(&rest, line_end))
        tkl_scan_bytes(&line_end, 1);
    if (!line_end.size || !starts_as_zlib(rest))
        return true;
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return tkl_fail_memory(err);
    stream->decoder = (struct tkl_decoder){read_stream, destroy_stream};
    stream->banner_bytes = head.size - rest.size;
    stream->line_end = line_end;
    stream->rest = TKL_STR("");
    return tkl_input_decode(input, &stream->decoder, err) && tkl_unwrap_zlib(input, err);
}
