// Takes a stream apart on every core. This thread fills pieces and takes them back in the same
// order; between the two, a worker has each. A few pieces go round and round.
#pragma once

#include <stddef.h>

#include "base/error.h"

// The first member of its owner, which the functions are given.
struct tkl_relay {
    size_t piece_size; // of the owner's struct for a piece, which starts as zeroes
    // Sets `filled_last` when there is no more.
    bool (*fill)(struct tkl_relay *relay, void *piece, struct tkl_error *err);
    bool (*work)(void *piece); // on any thread; false when memory runs out
    // May set `stopped`, which is no failure.
    bool (*take)(struct tkl_relay *relay, void *piece, struct tkl_error *err);
    void (*deinit)(void *piece);
    bool filled_last, stopped;
};

bool tkl_relay_run(struct tkl_relay *relay, struct tkl_error *err);
