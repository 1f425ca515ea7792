// make_trackevent OUTPUT SLICES writes nested_slices.h as a Perfetto trace of TrackEvent packets,
// with a sequence for each thread and interned names.
#include <stdlib.h>

#include "nested_slices.h"
#include "protobuf.h"

// Field numbers and values, from Perfetto's .proto files.
enum {
    TRACE_PACKET = 1
};
enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,
};
enum {
    STATE_CLEARED = 1,
    NEEDS_STATE = 2
};
enum {
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK_UUID = 11
};
enum {
    TYPE_BEGIN = 1,
    TYPE_END = 2
};
enum {
    INTERNED_EVENT_NAMES = 2,
    NAME_IID = 1,
    NAME_TEXT = 2
};
enum {
    TRACK_UUID = 1,
    TRACK_THREAD = 4,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5
};

#define FIRST_UUID 1000

// A message at each level of nesting.
struct writer {
    struct tkl_buffer trace, packet, outer, inner;
};

static void end_packet(struct writer *out, int thread, int flags)
{
    put_number(&out->packet, PACKET_SEQUENCE_ID, thread + 1);
    put_number(&out->packet, PACKET_SEQUENCE_FLAGS, flags);
    put_message(&out->trace, TRACE_PACKET, &out->packet);
}

static void put_thread(struct writer *out, int thread)
{
    char text[32];
    for (int name = 0; name < SLICE_NAMES; name++) {
        put_number(&out->inner, NAME_IID, name + 1);
        put_bytes(&out->inner, NAME_TEXT, tkl_str_of(slice_name(name, text)));
        put_message(&out->outer, INTERNED_EVENT_NAMES, &out->inner);
    }
    put_message(&out->packet, PACKET_INTERNED_DATA, &out->outer);

    put_number(&out->inner, THREAD_PID, SLICE_PID);
    put_number(&out->inner, THREAD_TID, SLICE_PID + thread);
    put_bytes(&out->inner, THREAD_NAME, tkl_str_of(slice_thread_name(thread, text)));
    put_number(&out->outer, TRACK_UUID, FIRST_UUID + thread);
    put_message(&out->outer, TRACK_THREAD, &out->inner);
    put_message(&out->packet, PACKET_TRACK_DESCRIPTOR, &out->outer);
    end_packet(out, thread, STATE_CLEARED);
}

static void put_event(struct writer *out, struct slice_event event)
{
    put_number(&out->outer, EVENT_TYPE, event.name == SLICE_END ? TYPE_END : TYPE_BEGIN);
    put_number(&out->outer, EVENT_TRACK_UUID, FIRST_UUID + event.thread);
    if (event.name != SLICE_END)
        put_number(&out->outer, EVENT_NAME_IID, event.name + 1);
    put_number(&out->packet, PACKET_TIMESTAMP, event.ts);
    put_message(&out->packet, PACKET_TRACK_EVENT, &out->outer);
    end_packet(out, event.thread, NEEDS_STATE);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "wb") : NULL;
    if (!file) {
        fputs("usage: make_trackevent OUTPUT SLICES\n", stderr);
        return 2;
    }
    static struct writer out;
    for (int thread = 0; thread < SLICE_THREADS; thread++)
        put_thread(&out, thread);
    struct slice_source source = {.begins_left = strtoll(argv[2], NULL, 10)};
    for (struct slice_event event; next_slice_event(&source, &event); out.trace.size = 0) {
        put_event(&out, event);
        fwrite(out.trace.data, 1, out.trace.size, file);
    }
    bool failed = out.trace.failed || ferror(file);
    return fclose(file) != 0 || failed;
}
