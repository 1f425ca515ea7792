// The inside of a builder, for the writers that feed it.
#pragma once

#include "model/builder.h"
#include "model/file_writer.h"
#include "model/outlines.h"
#include "model/recent.h"
#include "model/sorter.h"

// A span writer has no stream of its own: it feeds a zone writer.
#define TKL_SPANS_KIND ((enum tkl_kind)0)

#define TKL_SMALL_BUFFER_BYTES 4096

// What every writer starts with.
struct tkl_writer {
    struct tkl_builder *builder;
    int64_t owner;
    struct tkl_block_list *list;             // NULL, as are the next two, for a span writer
    void (*seal)(struct tkl_writer *writer); // stores what is buffered
    void (*rest)(struct tkl_writer *writer); // and also frees the buffers
    void (*destroy)(struct tkl_writer *writer);
    bool may_yield; // a zone writer that holds more than a small buffer
};

// The losses since the last checkpoint.
struct tkl_held_losses {
    struct tkl_mutex mutex;
    TKL_ARRAY(struct tkl_held_loss) all;
    int64_t reach_ns; // neighbours this near are joined; 0 while there is room for all
};

struct tkl_builder {
    struct tkl_trace *trace;
    struct tkl_store *store;
    struct tkl_file_writer *file;               // with an output
    atomic_size_t buffered_bytes, writer_count; // of all the writers
    size_t next_to_yield;

    struct tkl_mutex mutex;   // for these three
    struct tkl_map writer_of; // by kind and owner
    TKL_ARRAY(struct tkl_writer *) writers;
    struct tkl_bounds bounds;

    struct tkl_bounds limits; // of the bounds
    struct tkl_held_losses losses;

    struct tkl_outlines *outlines; // these three are for one with an output
    struct tkl_outline_work outline_work;
    size_t outlined_list;

    struct tkl_recent recent; // these three are for one that forgets
    size_t lasting_bytes;
    struct tkl_frame longest_frame;

    struct tkl_mutex sorting; // for these three
    struct tkl_sorter flow_marks, async_spans;
    struct tkl_buffer async_head;

    struct tkl_map sites; // under the names' mutex
    struct tkl_map ids;   // of catalog rows that are made on first use
    struct tkl_map mappings, stack_frames, callsites;
    bool live; // see identity.c, for these four
    struct tkl_map system_ids;
    struct tkl_tid_cache *tid_cache;
    TKL_ARRAY(bool) awaited; // by utid: listed before a rewind, and not met since
    int64_t nowhere[TKL_MAX_COLUMNS];
};

static inline bool tkl_builder_allows_workers(const struct tkl_builder *builder)
{
    return !builder->file && !builder->store->shares;
}

// The stream's writer, made on first use from `size` zeroed bytes and passed to `init`; or NULL.
struct tkl_writer *tkl_builder_writer(struct tkl_builder *builder, enum tkl_kind kind,
                                      int64_t owner, size_t size,
                                      void (*init)(struct tkl_writer *));

// Whether a writer may grow a buffer from one size to another. A small one always may. Otherwise
// the writer seals a short block, so thousands of tracks fit in the budget together. Half of that
// is kept for even shares, or the first writers would leave the rest with tiny blocks and a huge
// index.
bool tkl_builder_grant(struct tkl_builder *builder, size_t from_bytes, size_t to_bytes);
// For a zone writer that was refused, and whose blocks would be very short. Threads run in bursts,
// so where there are no workers it takes the buffers of others, in turn.
bool tkl_builder_grant_in_turn(struct tkl_writer *writer, size_t from_bytes, size_t to_bytes);
void tkl_builder_release(struct tkl_builder *builder, size_t bytes);

// Call before storing a block. False if the builder has failed.
bool tkl_builder_prepare_block(struct tkl_builder *builder);

void tkl_builder_write_losses(struct tkl_builder *builder);

// The steps of finishing, in this order.
void tkl_builder_place_async(struct tkl_builder *builder);
void tkl_builder_nest_spans(struct tkl_builder *builder);
void tkl_builder_join_flows(struct tkl_builder *builder);
