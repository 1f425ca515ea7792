// The events of all of a folder's streams, in order of time. Workers decode a batch ahead in each.
#pragma once

#include "readers/ctf/stream.h"

// The first member of whatever takes the events.
struct tkl_ctf_consumer {
    // Calls tkl_ctf_stream_next until the batch is full. On any thread, several at once.
    void (*fill)(struct tkl_ctf_consumer *consumer, struct tkl_ctf_stream *stream,
                 struct tkl_ctf_batch *batch);
    // Takes an event, or the edge of a gap. False to stop.
    bool (*take)(struct tkl_ctf_consumer *consumer, const struct tkl_ctf_batch *batch,
                 const struct tkl_ctf_event *event);
};

// Fails, with the cause, if there is damage and not one event.
bool tkl_ctf_merge(const struct tkl_ctf_folder *folder, struct tkl_ctf_consumer *consumer,
                   struct tkl_error *err);
