#include "model/envelope.h"

#include <zstd.h>

enum {
    ENCODING = 1,
    CHECKED_FROM = 8, // the header's own checksum covers what follows it
};

void tkl_workspace_deinit(struct tkl_workspace *work)
{
    tkl_payload_deinit(&work->payload);
    tkl_buffer_deinit(&work->stored);
    free(work->numbers.items);
    ZSTD_freeCCtx(work->compressor);
    ZSTD_freeDCtx(work->decompressor);
}

static uint32_t header_checksum(const uint8_t *header)
{
    return (uint32_t)tkl_checksum(header + CHECKED_FROM, TKL_ENVELOPE_BYTES - CHECKED_FROM);
}

static void write_header(uint8_t *header, const struct tkl_envelope *envelope)
{
    memcpy(header, TKL_ENVELOPE_MARKER, sizeof TKL_ENVELOPE_MARKER - 1);
    tkl_store(header + 8, envelope->checksum, 8);
    header[16] = envelope->kind;
    header[17] = envelope->encoding;
    header[18] = envelope->compressed;
    header[19] = 0;
    tkl_store(header + 20, envelope->owner, 4);
    tkl_store(header + 24, envelope->stored_bytes, 4);
    tkl_store(header + 28, envelope->payload_bytes, 4);
    tkl_store(header + 32, envelope->count, 4);
    tkl_store(header + 36, (uint64_t)envelope->first, 8);
    tkl_store(header + 4, header_checksum(header), 4);
}

bool tkl_envelope_parse(struct tkl_envelope *envelope, const uint8_t header[TKL_ENVELOPE_BYTES])
{
    struct tkl_cursor in = tkl_cursor_over(header, TKL_ENVELOPE_BYTES, 0);
    if (!tkl_str_is(tkl_cursor_str(&in, 4), TKL_ENVELOPE_MARKER) ||
        tkl_cursor_u32le(&in) != header_checksum(header))
        return false;
    envelope->checksum = tkl_cursor_u64le(&in);
    envelope->kind = tkl_cursor_u8(&in);
    envelope->encoding = tkl_cursor_u8(&in);
    envelope->compressed = tkl_cursor_u16le(&in) != 0;
    envelope->owner = tkl_cursor_u32le(&in);
    envelope->stored_bytes = tkl_cursor_u32le(&in);
    envelope->payload_bytes = tkl_cursor_u32le(&in);
    envelope->count = tkl_cursor_u32le(&in);
    envelope->first = (int64_t)tkl_cursor_u64le(&in);
    return envelope->stored_bytes <= envelope->payload_bytes &&
           envelope->payload_bytes <= TKL_MAX_PAYLOAD_BYTES;
}

static bool create_compressor(struct tkl_workspace *work)
{
    work->compressor = ZSTD_createCCtx();
    if (!work->compressor)
        return false;
    // Times are noise over a small alphabet: short matches cost more than Huffman codes do.
    ZSTD_CCtx_setParameter(work->compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(work->compressor, ZSTD_c_minMatch, 7);
    return true;
}

// Each section is a zstd frame, so that it gets codes of its own. False if that saves nothing.
static bool compress(struct tkl_workspace *work, uint8_t *out, size_t *size)
{
    const struct tkl_payload *payload = &work->payload;
    size_t from = 0;
    *size = 0;
    for (size_t i = 0; from < payload->bytes.size; i++) {
        size_t to = i < payload->cut_count ? payload->cuts[i] : payload->bytes.size;
        size_t made = ZSTD_compress2(work->compressor, out + *size, payload->bytes.size - *size,
                                     payload->bytes.data + from, to - from);
        if (ZSTD_isError(made))
            return false;
        *size += made;
        from = to;
    }
    return true;
}

bool tkl_envelope_seal(struct tkl_envelope *envelope, struct tkl_workspace *work,
                       struct tkl_error *err)
{
    struct tkl_str payload = tkl_buffer_str(&work->payload.bytes);
    work->stored.size = 0;
    uint8_t *header = tkl_buffer_reserve(&work->stored, TKL_ENVELOPE_BYTES + payload.size);
    if (!header || work->payload.bytes.failed || (!work->compressor && !create_compressor(work)))
        return tkl_fail_memory(err);
    uint8_t *body = header + TKL_ENVELOPE_BYTES;
    size_t size;
    envelope->compressed = compress(work, body, &size);
    if (!envelope->compressed) {
        size = payload.size;
        memcpy(body, payload.data, size);
    }
    envelope->encoding = ENCODING;
    envelope->stored_bytes = (uint32_t)size;
    envelope->payload_bytes = (uint32_t)payload.size;
    envelope->checksum = tkl_checksum(body, size);
    write_header(header, envelope);
    work->stored.size = TKL_ENVELOPE_BYTES + size;
    return true;
}

bool tkl_envelope_check(struct tkl_envelope *envelope, const struct tkl_workspace *work,
                        int64_t offset, struct tkl_error *err)
{
    const struct tkl_buffer *stored = &work->stored;
    if (stored->size < TKL_ENVELOPE_BYTES || !tkl_envelope_parse(envelope, stored->data) ||
        stored->size - TKL_ENVELOPE_BYTES != envelope->stored_bytes)
        return tkl_fail(err, TKL_ERROR_MALFORMED, offset, "a block's header is damaged");
    if (tkl_checksum(stored->data + TKL_ENVELOPE_BYTES, envelope->stored_bytes) !=
        envelope->checksum)
        return tkl_fail(err, TKL_ERROR_MALFORMED, offset, "a block does not match its checksum");
    if (envelope->encoding != ENCODING)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, offset,
                        "a block has encoding %u, from a newer tickline", envelope->encoding);
    return true;
}

bool tkl_envelope_open(const struct tkl_envelope *envelope, struct tkl_workspace *work,
                       int64_t offset, struct tkl_str *payload, struct tkl_error *err)
{
    struct tkl_str body = tkl_str_skip(tkl_buffer_str(&work->stored), TKL_ENVELOPE_BYTES);
    *payload = body;
    if (!envelope->compressed)
        return true;
    tkl_payload_clear(&work->payload);
    uint8_t *room = tkl_buffer_reserve(&work->payload.bytes, envelope->payload_bytes);
    if (!work->decompressor)
        work->decompressor = ZSTD_createDCtx();
    if (!room || !work->decompressor)
        return tkl_fail_memory(err);
    size_t size = ZSTD_decompressDCtx(work->decompressor, room, envelope->payload_bytes, body.data,
                                      body.size);
    if (size != envelope->payload_bytes)
        return tkl_fail(err, TKL_ERROR_MALFORMED, offset, "a block does not decompress");
    work->payload.bytes.size = size;
    *payload = tkl_buffer_str(&work->payload.bytes);
    return true;
}
