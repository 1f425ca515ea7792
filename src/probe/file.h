// The ring file of a process that has no recorder: making it, and sharing out its chunks.
#pragma once

#include "probe/system.h"
#include "probe/wire_file.h"

#define TKL_FILE_PATH_BYTES 4096

// What the environment asks for.
struct tkl_ring_wish {
    char path[TKL_FILE_PATH_BYTES];
    size_t size_bytes;
    bool system_clock;
};

// In private memory, out of the way of whatever else writes to the file.
struct tkl_ring_file {
    struct tkl_wire_file *header;
    char *chunks;
    uint32_t region_bytes, chunk_count;
    _Atomic uint32_t oldest, writer_count;
    _Atomic uint64_t serial;
    _Atomic uint64_t holds[]; // on each chunk: 0, or its serial doubled, plus 1 while it is written
};

// A writer holds the chunk that it writes and the one before, so that busier threads never leave it
// with nothing. Zeroes hold none.
struct tkl_ring_hold {
    uint32_t index;
    uint64_t serial;
};

// False if no file is asked for, or having said what is wrong with the request.
bool tkl_ring_wish_from_environment(struct tkl_ring_wish *wish);
// Under the first name that is free. NULL, having said why.
struct tkl_ring_file *tkl_ring_file_create(struct tkl_ring_wish *wish);

// The oldest chunk that nobody holds, else one that is not being written, else zeroes.
struct tkl_ring_hold tkl_ring_file_take(struct tkl_ring_file *file);
// The chunk is written no more.
void tkl_ring_file_loosen(struct tkl_ring_file *file, struct tkl_ring_hold hold);
// Lets go of a loosened chunk, unless it has been taken meanwhile.
void tkl_ring_file_release(struct tkl_ring_file *file, struct tkl_ring_hold hold);

struct tkl_wire_reading tkl_ring_read_clocks(bool system_clock);
