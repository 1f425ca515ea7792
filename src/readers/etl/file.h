// An .etl file as a list of buffers, with the header and the clock that they share.
#pragma once

#include "base/array.h"
#include "model/builder.h"
#include "readers/input.h"

#define TKL_ETL_BUFFER_HEADER_BYTES 72
#define TKL_ETL_MAX_CPUS 2048

struct tkl_etl_buffer {
    int64_t offset, sequence;
    uint32_t stored_bytes, used_bytes; // in the file, and once expanded; both without the header
    uint32_t ruins_before;             // in the file
    uint16_t cpu;
    bool is_compressed;
    bool is_cut;      // by the end of the file
    bool follows_gap; // the session lost events before it
};

struct tkl_etl_clock {
    int64_t origin_ticks;
    uint64_t ticks_per_second;
    int64_t ns_per_tick; // 0 unless it is whole
};

struct tkl_etl_file {
    struct tkl_file file;
    struct tkl_etl_clock clock;
    struct tkl_etl_clock counter; // the performance counter, which times disks under any clock
    bool is_on_counter;
    uint32_t ruin_count;                      // stretches with no sound header
    uint32_t buffer_bytes;                    // none is larger
    TKL_ARRAY(struct tkl_etl_buffer) buffers; // by CPU, and for each in order of time
};

extern const struct tkl_stat tkl_stat_etl_damaged_buffers, tkl_stat_etl_after_loss;

bool tkl_etl_recognize(struct tkl_str head);

// Gives the builder the header's `metadata` and losses. Close the file whatever this returns.
bool tkl_etl_file_open(struct tkl_etl_file *file, struct tkl_input *input,
                       struct tkl_builder *builder, struct tkl_error *err);
bool tkl_etl_file_open_path(struct tkl_etl_file *file, const char *path,
                            struct tkl_builder *builder, struct tkl_error *err);
void tkl_etl_file_close(struct tkl_etl_file *file);

static inline int64_t tkl_etl_duration(const struct tkl_etl_clock *clock, int64_t ticks)
{
    return clock->ns_per_tick ? tkl_mul_clamped(ticks, clock->ns_per_tick)
                              : tkl_scale(ticks, 1000000000, clock->ticks_per_second);
}

static inline int64_t tkl_etl_time(const struct tkl_etl_clock *clock, int64_t ticks)
{
    return tkl_etl_duration(clock, ticks - clock->origin_ticks);
}
