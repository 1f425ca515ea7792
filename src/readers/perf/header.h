// What a recording says about itself. A file has this in sections around its records; a pipe has
// it in records of its own.
#pragma once

#include "base/buffer.h"
#include "model/builder.h"
#include "readers/perf/record.h"

#define TKL_PERF_MAX_SECTION_BYTES ((uint64_t)256 << 20)

// Set `builder` and leave the rest zero. Running out of memory fails the builder.
struct tkl_perf_header {
    struct tkl_builder *builder;
    struct tkl_perf_events events;
    struct tkl_map build_id_of_path; // names, both
    tkl_name_id release;             // of the kernel
    struct tkl_buffer tracing_data;  // the formats of tracepoints
    int64_t data_start, data_end;    // in a file, of its records
};

void tkl_perf_header_deinit(struct tkl_perf_header *header);

// Fails only if the file's records cannot be read at all.
bool tkl_perf_header_read(struct tkl_perf_header *header, const struct tkl_file *file,
                          struct tkl_error *err);

// Takes in what one of perf's own records says. False if it is malformed.
bool tkl_perf_header_learn(struct tkl_perf_header *header, const struct tkl_perf_record *record);
