#include "readers/utrace/stream.h"

// What a stream keeps between packets, once a backlog has cleared.
#define IDLE_CAPACITY ((size_t)256 << 10)

void tkl_utrace_stream_destroy(struct tkl_utrace_stream *stream)
{
    if (!stream)
        return;
    tkl_buffer_deinit(&stream->bytes);
    free(stream->blocks.items);
    free(stream->packets.items);
    free(stream->scopes.items);
    free(stream);
}

static void discard_delivered(struct tkl_utrace_stream *stream)
{
    stream->bytes.size -= stream->head;
    memmove(stream->bytes.data, stream->bytes.data + stream->head, stream->bytes.size);
    stream->packet_end -= stream->head;
    stream->head = 0;

    stream->packets.count -= stream->packet;
    memmove(stream->packets.items, stream->packets.items + stream->packet,
            stream->packets.count * sizeof *stream->packets.items);
    stream->packet = 0;
}

uint8_t *tkl_utrace_stream_room(struct tkl_utrace_stream *stream, size_t size)
{
    // Only once a fair share has been delivered, so that each byte moves a few times at most.
    if (stream->head > tkl_utrace_stream_left(stream) / 2)
        discard_delivered(stream);
    return tkl_buffer_reserve(&stream->bytes, size);
}

bool tkl_utrace_stream_add(struct tkl_utrace_stream *stream, struct tkl_utrace_packet packet)
{
    if (!packet.size || (packet.partial && stream->adrift))
        return true;
    if (!tkl_array_push(&stream->packets, packet))
        return false;
    stream->adrift = false;
    stream->bytes.size += packet.size;
    if (stream->packets.count == 1)
        stream->packet_end = stream->bytes.size;
    return true;
}

void tkl_utrace_stream_leave_packet(struct tkl_utrace_stream *stream)
{
    if (tkl_utrace_stream_left(stream)) {
        while (stream->head >= stream->packet_end)
            stream->packet_end += stream->packets.items[++stream->packet].size;
        return;
    }
    stream->bytes.size = stream->head = stream->packet_end = 0;
    stream->packets.count = stream->packet = 0;
    if (stream->bytes.capacity > IDLE_CAPACITY)
        tkl_buffer_deinit(&stream->bytes);
}

size_t tkl_utrace_stream_resync(struct tkl_utrace_stream *stream)
{
    size_t before = tkl_utrace_stream_left(stream);
    do
        tkl_utrace_stream_skip(stream, stream->packet_end - stream->head);
    while (tkl_utrace_stream_left(stream) && tkl_utrace_stream_packet(stream)->partial);
    stream->adrift = !tkl_utrace_stream_left(stream);
    stream->search.at = 0;
    stream->has_base = false;
    stream->scopes.count = stream->excess_scopes = 0; // their leaves may be among what is lost
    return before - tkl_utrace_stream_left(stream);
}
