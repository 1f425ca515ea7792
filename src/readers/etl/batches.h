// Compact context switches. A batch is written long after its first switch, perhaps many buffers
// later, so a file that has them is read a second time, ahead of the other records.
#pragma once

#include "readers/etl/streams.h"
#include "readers/kernel/windows.h"

// Zeroed, they have no switches.
struct tkl_etl_batches {
    struct tkl_windows *kernel;
    struct tkl_etl_streams streams;
    struct tkl_etl_batch_reader *readers; // one for each stream
    struct tkl_heap heap;
};

// Does nothing the second time.
void tkl_etl_batches_start(struct tkl_etl_batches *batches, const struct tkl_etl_streams *records,
                           struct tkl_windows *kernel);
void tkl_etl_batches_deinit(struct tkl_etl_batches *batches);

// Passes on the switches up to and including that time.
void tkl_etl_batches_play(struct tkl_etl_batches *batches, int64_t ts);
