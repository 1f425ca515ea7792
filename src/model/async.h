// Zones that belong to an id rather than to a thread, in any order. An id has a track only while it
// has a zone open, so a million of them share as many tracks as were ever busy at once.
#pragma once

#include "model/spans.h"

struct tkl_async_key {
    uint64_t id, scope; // begins and ends match if both are equal
    // Of the track that a begin goes to, if its id has none. With no name, it takes the zone's.
    int64_t upid;
    tkl_name_id track_name;
};

// Takes begins, ends and instants. Any thread.
void tkl_builder_async(struct tkl_builder *builder, const struct tkl_async_key *key,
                       const struct tkl_span *span);
