// Turns a sample's registers and copy of the stack into a row, with its functions named.
#pragma once

#include "model/address_space.h"
#include "record/linux/perf/binaries.h"

// Set `builder` and what `binaries` needs, and leave the rest zero.
struct tkl_perf_samples {
    struct tkl_builder *builder;
    struct tkl_perf_binaries binaries;
    TKL_ARRAY(struct tkl_perf_binary *) binary_of; // by mapping
    struct tkl_map frame_of;                       // by mapping and function
    struct tkl_unwind_cache rules;
};

void tkl_perf_samples_deinit(struct tkl_perf_samples *samples);

// Notes which file is behind what has just been mapped into `space`.
void tkl_perf_samples_map(struct tkl_perf_samples *samples, const struct tkl_address_space *space,
                          const struct tkl_perf_mmap *mmap);

// False, with nothing added, while a file that it needs is being read.
bool tkl_perf_samples_add(struct tkl_perf_samples *samples, const struct tkl_address_space *space,
                          int64_t utid, const struct tkl_perf_record *sample);
