// Where blocks are kept: a .tkl file, or scratch space, which is memory up to a budget and a
// nameless file beyond it. Any thread may add and read.
#pragma once

#include "model/envelope.h"
#include "model/schema.h"
#include "os/file.h"
#include "os/thread.h"

struct tkl_store_chunk {
    uint8_t *data;
    size_t size, used, discarded;
};

struct tkl_store_hole {
    int64_t offset, size;
};

// A zeroed one is scratch space with no budget.
struct tkl_store {
    struct tkl_file *tkl; // borrowed; NULL for scratch space, whose blocks are bare payloads
    int64_t file_bytes;
    size_t memory_left;
    bool shares;         // each block is an allocation of its own, which other such stores may hold
    size_t shared_bytes; // in those that this one holds

    struct tkl_mutex mutex;
    struct tkl_file spill;
    TKL_ARRAY(struct tkl_store_hole) holes; // what was discarded there
    TKL_ARRAY(struct tkl_store_chunk) chunks;
    size_t current; // the chunk that is being filled
    struct tkl_workspace *idle;
};

void tkl_store_deinit(struct tkl_store *store);

// A workspace with an empty payload, to be given back. NULL when memory runs out.
struct tkl_workspace *tkl_store_lend(struct tkl_store *store);
void tkl_store_take_back(struct tkl_store *store, struct tkl_workspace *work);

// Adds work->payload as the block described, and fills in the block's `offset` and `size`.
bool tkl_store_put(struct tkl_store *store, struct tkl_workspace *work, int64_t owner,
                   struct tkl_block *block, struct tkl_error *err);

// Adds bytes as they are.
bool tkl_store_write(struct tkl_store *store, struct tkl_str bytes, int64_t *offset,
                     struct tkl_error *err);

// These bytes of scratch space will not be read again, so their room may serve for others.
void tkl_store_discard(struct tkl_store *store, const struct tkl_block *block);

// Between stores that share: this one holds the other's block too, until it discards it.
void tkl_store_share(struct tkl_store *store, const struct tkl_block *block);

// The payload lasts until `work` is next used. With NULL, the block is only checked.
bool tkl_store_get(struct tkl_store *store, struct tkl_workspace *work,
                   const struct tkl_block *block, struct tkl_str *payload, struct tkl_error *err);

// The envelope that tkl_store_put gives a block, before it is sealed.
static inline struct tkl_envelope tkl_envelope_for(const struct tkl_block *block, int64_t owner)
{
    return (struct tkl_envelope){.kind = (uint8_t)block->kind,
                                 .owner = (uint32_t)owner,
                                 .count = (uint32_t)block->count,
                                 .first = block->first};
}
