// What a thread has said that still holds: its name, its fiber and its open zones. The fast path
// keeps no account of these, so they are read back from its words while those are still in cache.
#pragma once

#include "probe/event.h"
#include "probe/wire_file.h"

#define TKL_RECAP_ZONES 256
#define TKL_RECAP_TEXT_BYTES 128

struct tkl_recap_text {
    uint32_t size;
    char bytes[TKL_RECAP_TEXT_BYTES];
};

struct tkl_recap_zone {
    struct tkl_wire_reading reading; // that was in force
    uint64_t ticks, value;
    enum tkl_wire_kind kind;
    uint32_t site;
    struct tkl_recap_text name; // if it has no site
};

struct tkl_recap {
    struct tkl_wire_reading reading; // the latest, which the caller sets
    uint32_t kinds;                  // a bit for each that has been seen, apart from zones
    bool in_fiber;
    uint64_t fiber;
    uint64_t depth;    // of the thread's own zones, since a fiber's may end on any thread
    const char *spelt; // the name of the next event's site
    struct tkl_recap_text name;
    uint16_t begun[TKL_WIRE_CHUNK_WORDS + 1];     // while reading: where the open zones' begins are
    struct tkl_recap_zone zones[TKL_RECAP_ZONES]; // the outermost
};

void tkl_recap_add(struct tkl_recap *recap, struct tkl_probe_event event, uint64_t ticks);
// Adds the words from `at` to `end` of a chunk, which the fast path has written since the reading.
void tkl_recap_read(struct tkl_recap *recap, const uint64_t *words, uint32_t at, uint32_t end);
