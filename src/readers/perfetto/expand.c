#include "readers/perfetto/expand.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define STEP_BYTES ((size_t)64 << 10)

static const char too_large[] = "it expands past the limit";
static const char ends_early[] = "its data end early";

static const char *expand_zlib(struct tkl_str packed, size_t limit_bytes, struct tkl_buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->size < limit_bytes) {
        size_t room = TKL_MIN(STEP_BYTES, limit_bytes - out->size);
        stream.next_out = tkl_buffer_reserve(out, room);
        stream.avail_out = (uInt)room;
        status = stream.next_out ? inflate(&stream, Z_NO_FLUSH) : Z_MEM_ERROR;
        out->size += room - stream.avail_out;
    }
    inflateEnd(&stream);
    out->failed |= status == Z_MEM_ERROR;
    return status == Z_STREAM_END  ? NULL
           : status == Z_OK        ? too_large
           : status == Z_BUF_ERROR ? ends_early
                                   : zError(status);
}

static const char *expand_zstd(struct tkl_str packed, size_t limit_bytes, struct tkl_buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    const char *fault = NULL;
    out->failed |= !stream;
    for (size_t wanted = 1; !fault && !out->failed && (wanted || in.pos < in.size);) {
        size_t size = TKL_MIN(STEP_BYTES, limit_bytes - out->size);
        ZSTD_outBuffer room = {tkl_buffer_reserve(out, size), size, 0};
        if (!size || !room.dst) {
            fault = size ? NULL : too_large;
            break;
        }
        wanted = ZSTD_decompressStream(stream, &room, &in);
        out->size += room.pos;
        out->failed |= ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation;
        if (ZSTD_isError(wanted))
            fault = ZSTD_getErrorName(wanted);
        else if (wanted && in.pos == in.size && room.pos < room.size)
            fault = ends_early;
    }
    ZSTD_freeDStream(stream);
    return fault;
}

const char *tkl_packet_expand(const struct tkl_packet *packet, size_t limit_bytes,
                              struct tkl_buffer *out)
{
    return packet->payload_field == TKL_PACKET_ZLIB
               ? expand_zlib(packet->payload, limit_bytes, out)
               : expand_zstd(packet->payload, limit_bytes, out);
}
