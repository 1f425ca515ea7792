// Joins samples to their stacks. A stack comes after its sample, in pieces, and a piece may be a
// key that is defined as late as the end of the file. So samples wait, on disk if need be, until
// then.
#pragma once

#include "model/sorter.h"
#include "readers/etl/file.h"
#include "readers/etl/images.h"
#include "readers/etl/threads.h"

// Set the first four members and leave the rest zero.
struct tkl_etl_samples {
    struct tkl_builder *builder;
    struct tkl_etl_threads *threads;
    const struct tkl_etl_clock *clock;
    struct tkl_sorter older; // than `recent`

    struct tkl_row_writer *rows;
    tkl_name_id modes[2];                    // user, kernel
    TKL_ARRAY(struct tkl_etl_sample) recent; // a ring of those that can still get a stack
    size_t count;
    TKL_ARRAY(bool) is_sampled; // by utid

    TKL_ARRAY(struct tkl_etl_piece) pieces;
    TKL_ARRAY(uint64_t) addresses;
    struct tkl_map piece_by_hash, piece_by_key;
};

// Both are false if the record is malformed.
bool tkl_etl_sample_add(struct tkl_etl_samples *samples, const struct tkl_etl_record *record);
bool tkl_etl_stack_add(struct tkl_etl_samples *samples, const struct tkl_etl_record *record);

// Writes the rows, and frees the samples.
void tkl_etl_samples_finish(struct tkl_etl_samples *samples, struct tkl_etl_images *images);
