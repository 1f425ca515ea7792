#include "readers/wrappers/streams.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/text.h"

enum {
    BUFFER_BYTES = 128 << 10
};

static const char no_memory[] = ""; // a fault that is not the data's

struct stream {
    struct tkl_decoder decoder;
    const struct codec *codec;
    union {
        z_stream gzip;
        ZSTD_DStream *zstd;
        struct {
            bool has_started, is_big_endian;
        } utf16;
    };
    bool may_end; // here, between two frames or characters
    bool drained;
    struct tkl_str in;      // not yet decoded
    char *out;              // where the codec writes
    size_t room;            // that it has there
    struct tkl_str decoded; // not yet read
    const char *fault;      // to report after that
    char encoded_buffer[BUFFER_BYTES], decoded_buffer[BUFFER_BYTES];
};

struct codec {
    const char *name;
    bool (*init)(struct stream *stream); // may be NULL, as may deinit
    // Decodes some of `in` to `out`. Returns what is wrong with it, or NULL.
    const char *(*step)(struct stream *stream);
    void (*deinit)(struct stream *stream);
};

static bool refill(struct stream *stream, struct tkl_error *err)
{
    size_t kept = stream->in.size, got;
    if (kept)
        memmove(stream->encoded_buffer, stream->in.data, kept);
    if (!tkl_input_read(stream->decoder.from, stream->encoded_buffer + kept, BUFFER_BYTES - kept,
                        &got, err))
        return false;
    stream->in = (struct tkl_str){stream->encoded_buffer, kept + got};
    stream->drained = got == 0;
    return true;
}

// Leaves nothing in `decoded` only at the end.
static bool decode_more(struct stream *stream, struct tkl_error *err)
{
    while (!stream->decoded.size) {
        if (stream->fault == no_memory)
            return tkl_fail_memory(err);
        if (stream->fault)
            return tkl_fail(err, TKL_ERROR_MALFORMED, 0, "the %s data is damaged: %s",
                            stream->codec->name, stream->fault);
        size_t left = stream->in.size;
        stream->out = stream->decoded_buffer;
        stream->room = BUFFER_BYTES;
        if (left || !stream->may_end)
            stream->fault = stream->codec->step(stream);
        stream->decoded = (struct tkl_str){stream->decoded_buffer, BUFFER_BYTES - stream->room};
        if (stream->decoded.size || stream->fault || stream->in.size < left)
            continue;
        if (stream->drained)
            return (stream->may_end && !left) ||
                   tkl_fail(err, TKL_ERROR_TRUNCATED, 0, "the %s data is cut short",
                            stream->codec->name);
        if (!refill(stream, err))
            return false;
    }
    return true;
}

static bool read_stream(struct tkl_decoder *decoder, void *data, size_t size, size_t *got,
                        struct tkl_error *err)
{
    struct stream *stream = (struct stream *)decoder;
    if (!decode_more(stream, err))
        return false;
    *got = TKL_MIN(size, stream->decoded.size);
    memcpy(data, stream->decoded.data, *got);
    stream->decoded = tkl_str_skip(stream->decoded, *got);
    return true;
}

static void destroy_stream(struct tkl_decoder *decoder)
{
    struct stream *stream = (struct stream *)decoder;
    if (stream->codec->deinit)
        stream->codec->deinit(stream);
    free(stream);
}

static bool unwrap(struct tkl_input *input, const struct codec *codec, struct tkl_error *err)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream || (codec->init && !codec->init(stream))) {
        free(stream);
        return tkl_fail_memory(err);
    }
    stream->decoder = (struct tkl_decoder){read_stream, destroy_stream};
    stream->codec = codec;
    stream->may_end = true;
    return tkl_input_decode(input, &stream->decoder, err);
}

static bool init_gzip(struct stream *stream)
{
    return inflateInit2(&stream->gzip, 16 + MAX_WBITS) == Z_OK;
}

static const char *inflate_some(struct stream *stream)
{
    z_stream *z = &stream->gzip;
    z->next_in = (const Bytef *)stream->in.data;
    z->avail_in = (uInt)stream->in.size;
    z->next_out = (Bytef *)stream->out;
    z->avail_out = (uInt)stream->room;
    int status = inflate(z, Z_NO_FLUSH);
    stream->in = (struct tkl_str){(const char *)z->next_in, z->avail_in};
    stream->room = z->avail_out;
    stream->may_end = status == Z_STREAM_END;
    if (status == Z_MEM_ERROR)
        return no_memory;
    return status >= 0 || status == Z_BUF_ERROR ? NULL : z->msg ? z->msg : zError(status);
}

static const char *step_gzip(struct stream *stream)
{
    size_t padding = 0; // after a member, which gzip itself allows
    while (stream->may_end && padding < stream->in.size && !stream->in.data[padding])
        padding++;
    stream->in = tkl_str_skip(stream->in, padding);
    if (padding)
        return NULL;
    const char *fault = inflate_some(stream);
    if (stream->may_end)
        inflateReset(&stream->gzip); // another member may follow
    return fault;
}

static void deinit_gzip(struct stream *stream)
{
    inflateEnd(&stream->gzip);
}

bool tkl_unwrap_gzip(struct tkl_input *input, struct tkl_error *err)
{
    static const struct codec codec = {"gzip", init_gzip, step_gzip, deinit_gzip};
    return unwrap(input, &codec, err);
}

static bool init_zlib(struct stream *stream)
{
    return inflateInit(&stream->gzip) == Z_OK;
}

static const char *step_zlib(struct stream *stream)
{
    const char *fault = inflate_some(stream); // past the end, it only says so again
    if (stream->may_end)
        stream->in.size = 0;
    return fault;
}

bool tkl_unwrap_zlib(struct tkl_input *input, struct tkl_error *err)
{
    static const struct codec codec = {"zlib", init_zlib, step_zlib, deinit_gzip};
    return unwrap(input, &codec, err);
}

static bool init_zstd(struct stream *stream)
{
    stream->zstd = ZSTD_createDStream();
    return stream->zstd != NULL;
}

static const char *step_zstd(struct stream *stream)
{
    ZSTD_inBuffer in = {stream->in.data, stream->in.size, 0};
    ZSTD_outBuffer out = {stream->out, stream->room, 0};
    size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    stream->in = tkl_str_skip(stream->in, in.pos);
    stream->room -= out.pos;
    stream->may_end = status == 0;
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return no_memory;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void deinit_zstd(struct stream *stream)
{
    ZSTD_freeDStream(stream->zstd);
}

bool tkl_unwrap_zstd(struct tkl_input *input, struct tkl_error *err)
{
    static const struct codec codec = {"zstd", init_zstd, step_zstd, deinit_zstd};
    return unwrap(input, &codec, err);
}

static uint32_t unit_at(const struct stream *stream, size_t offset)
{
    const uint8_t *bytes = (const uint8_t *)stream->in.data + offset;
    return bytes[stream->utf16.is_big_endian] | (uint32_t)bytes[!stream->utf16.is_big_endian] << 8;
}

static const char *step_utf16(struct stream *stream)
{
    if (!stream->utf16.has_started && stream->in.size >= 2) { // with the byte order mark
        stream->utf16.is_big_endian = unit_at(stream, 0) == 0xfffe;
        stream->utf16.has_started = true;
        stream->in = tkl_str_skip(stream->in, 2);
    }
    struct tkl_buffer out = {(uint8_t *)stream->out, 0,
                             stream->room}; // never filled, so never grown
    const char *fault = NULL;
    while (stream->in.size >= 2 && out.size + 4 < out.capacity) {
        uint32_t character = unit_at(stream, 0);
        bool is_pair = character >> 10 == 0x36;
        if (is_pair && stream->in.size < 4)
            break;
        if (is_pair ? unit_at(stream, 2) >> 10 != 0x37 : character >> 10 == 0x37) {
            fault = "a surrogate has no partner";
            break;
        }
        tkl_text_put_code_point(
            &out, is_pair ? tkl_text_join_surrogates(character, unit_at(stream, 2)) : character);
        stream->in = tkl_str_skip(stream->in, is_pair ? 4 : 2);
    }
    stream->room -= out.size;
    return fault;
}

bool tkl_unwrap_utf16(struct tkl_input *input, struct tkl_error *err)
{
    static const struct codec codec = {"UTF-16", .step = step_utf16};
    return unwrap(input, &codec, err);
}
