// The programs, libraries and drivers in memory over time. A file may first mention one when it is
// unloaded or when tracing ends, so they are collected, and then replayed for the samples.
#pragma once

#include "model/address_space.h"
#include "readers/etl/layouts.h"

// Set `builder` and leave the rest zero.
struct tkl_etl_images {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_etl_image) all;
    struct tkl_map latest, identities; // by upid and base
    struct tkl_buffer text;

    TKL_ARRAY(struct tkl_address_space *) spaces; // by upid; the kernel's is TKL_IDLE's
    TKL_ARRAY(struct tkl_etl_image_change) changes;
    size_t next_change;
};

void tkl_etl_images_deinit(struct tkl_etl_images *images);

void tkl_etl_image_add(struct tkl_etl_images *images, const struct tkl_etl_record *record,
                       const struct tkl_etl_fields *fields);
// The identity of an image's PDB, which merging puts beside the image's record.
void tkl_etl_image_identify(struct tkl_etl_images *images, const struct tkl_etl_record *record,
                            const struct tkl_etl_fields *fields);

// After the last record: say which processes matter, start, and then ask in order of time.
void tkl_etl_images_watch(struct tkl_etl_images *images, int64_t upid);
void tkl_etl_images_start_replay(struct tkl_etl_images *images);
// NULL for a process that is not watched.
struct tkl_address_space *tkl_etl_images_at(struct tkl_etl_images *images, int64_t ts,
                                            int64_t upid);
