// The ring file, which docs/probe/ring-file.md specifies: a header, the process's region, and
// chunks. A thread fills one and then takes the oldest, so all threads keep about the same past.
#pragma once

#include "probe/wire.h"

#define TKL_WIRE_FILE_MAGIC "tickring"
#define TKL_WIRE_FILE_VERSION 1
#define TKL_WIRE_FILE_MOST_BYTES (UINT32_C(1) << 30)
#define TKL_WIRE_TABLE_BYTES (UINT32_C(1) << 20) // of sites, at most
#define TKL_WIRE_CHUNK_BYTES 16384
#define TKL_WIRE_CHUNK_WORDS 2000

// Where the file was made. What is not known, or does not fit, is zeroes.
struct tkl_wire_origin {
    uint64_t wall_lead_ns; // time since 1970, less the readings' clock
    char boot_id[36];
    char system; // 'L' for Linux, 'W' for Windows
    char host_name[27];
};

struct tkl_wire_file {
    _Alignas(128) char magic[8];
    uint32_t version;
    int32_t pid;
    uint32_t region_bytes;                 // which follow this
    uint32_t chunk_count;                  // and these follow them
    struct tkl_wire_reading first, second; // give the counter's rate, before there is a better one
    struct tkl_wire_origin origin;
};

// Followed by a tkl_wire_ring that never wraps. Its first words are a recap of what its thread said
// earlier, so that reading can start at any chunk.
struct tkl_wire_chunk {
    _Alignas(128) _Atomic uint64_t serial; // rises in the order of taking; 0 while there is none
    uint64_t words_before;                 // in its writer's earlier chunks, apart from recaps
    uint64_t taken_ns;
    uint32_t writer;
    uint32_t recap_words;
    uint32_t kinds_before; // a bit for each kind of record in those words, apart from zones
};

// Kinds of record that only a file has.
enum {
    TKL_WIRE_UNTOLD = 62,  // in a recap. Argument: how many more zones are open
    TKL_WIRE_READING = 63, // values: a tkl_wire_reading, within 2^32 ticks of the records after it
};

_Static_assert(sizeof(struct tkl_wire_file) == 128, "the layout is fixed");
_Static_assert(sizeof(struct tkl_wire_chunk) + sizeof(struct tkl_wire_ring) +
                       TKL_WIRE_CHUNK_WORDS * sizeof(uint64_t) ==
                   TKL_WIRE_CHUNK_BYTES,
               "the layout is fixed");
_Static_assert(TKL_WIRE_KIND_COUNT <= 32, "each kind has a bit");

// How many words follow the first in any record of a file.
static inline uint32_t tkl_wire_words_after(uint64_t word)
{
    unsigned kind = tkl_wire_kind_of(word);
    return kind == TKL_WIRE_TEXT        ? tkl_wire_words(tkl_wire_argument_of(word))
           : kind < TKL_WIRE_KIND_COUNT ? tkl_wire_values(tkl_wire_kind_of(word))
           : kind == TKL_WIRE_READING   ? 2
                                        : 0;
}
