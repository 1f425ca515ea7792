// What a builder made with `forgets` can do: drop the blocks of its past, and hand what is left
// to another thread while it goes on. For the thread that drives the builder.
//
// Names and catalog rows cannot be dropped, since sources hold on to their ids. Once they take a
// quarter of the memory, new names and stacks share a stand-in, which `stats` counts. What
// comes through spans.h and async.h is paired only at the finish, so it is dropped by its start.
#pragma once

#include "model/builder.h"

struct tkl_recent {
    int64_t whole_from_ts; // nothing from this time on has been dropped
    bool crowded;          // new names and stacks get a stand-in
    bool overfull;         // for the sake of what was to be spared
    bool exhausted;        // what cannot be dropped leaves no room for blocks
};

// Drops what ended before `ts` and, if the rest is more than `memory_bytes`, the oldest of that,
// but nothing from `spared_ts` on.
struct tkl_recent tkl_builder_forget(struct tkl_builder *builder, int64_t ts, int64_t spared_ts,
                                     size_t memory_bytes);
// Of the blocks and, as of the last tkl_builder_forget, the rest. Cheap.
size_t tkl_builder_held_bytes(const struct tkl_builder *builder);

// The longest frame added since the last call; or one whose `dur` is 0.
struct tkl_frame tkl_builder_take_longest_frame(struct tkl_builder *builder);

// A second builder with all that this one has now, or NULL. The two share their blocks, so this is
// quick. Another thread may finish it, and must be done with its trace before this one is
// destroyed. That trace lacks its first zones and rows: pass it through excerpt.h from
// `whole_from_ts` on.
struct tkl_builder *tkl_builder_fork(struct tkl_builder *builder, struct tkl_error *err);
