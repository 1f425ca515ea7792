// A distribution of durations, to within 1%: each is kept as its bucket, of which there are 64 to
// every doubling. Most names have few zones, so a short list comes before the table of counts.
#pragma once

#include "base/arena.h"
#include "base/compiler.h"

#define TKL_DURATION_DOUBLINGS 58
#define TKL_DURATION_BUCKETS (64 * TKL_DURATION_DOUBLINGS)
#define TKL_HELD_DURATIONS 4
#define TKL_LISTED_DURATIONS 256

// The owner keeps the count, and the arena. A zeroed one is empty.
union tkl_durations {
    uint16_t held[TKL_HELD_DURATIONS];
    uint16_t *listed;  // up to TKL_LISTED_DURATIONS
    uint64_t **counts; // beyond: by doubling, NULL until one is met, and then by bucket
};

static inline unsigned tkl_duration_bucket(int64_t ns)
{
    unsigned shift = tkl_highest_bit((uint64_t)ns | 64) - 6;
    return 64 * shift + (unsigned)(ns >> shift);
}

// The shortest duration in a bucket.
static inline int64_t tkl_duration_bucket_start(unsigned bucket)
{
    unsigned shift = bucket < 128 ? 0 : bucket / 64 - 1;
    return bucket < TKL_DURATION_BUCKETS ? (int64_t)(bucket - 64 * shift) << shift : INT64_MAX;
}

bool tkl_durations_add_slowly(union tkl_durations *durations, size_t count, unsigned bucket,
                              struct tkl_arena *arena);

// `count` is how many it held before. False when memory runs out.
static inline bool tkl_durations_add(union tkl_durations *durations, size_t count, int64_t ns,
                                     struct tkl_arena *arena)
{
    unsigned bucket = tkl_duration_bucket(ns);
    if (TKL_UNLIKELY(count <= TKL_LISTED_DURATIONS || !durations->counts[bucket / 64]))
        return tkl_durations_add_slowly(durations, count, bucket, arena);
    durations->counts[bucket / 64][bucket % 64]++;
    return true;
}

// For merging several, and reading the result. A zeroed one is empty.
struct tkl_duration_tally {
    uint64_t counts[TKL_DURATION_BUCKETS];
    size_t count;
    unsigned first, last; // of the buckets in use
};

void tkl_duration_tally_add(struct tkl_duration_tally *tally, union tkl_durations durations,
                            size_t count);
// By nearest rank. The tally must not be empty.
int64_t tkl_duration_tally_percentile(const struct tkl_duration_tally *tally, unsigned percent);
void tkl_duration_tally_clear(struct tkl_duration_tally *tally);

// The index of a percentile among `count` sorted values, by nearest rank.
static inline size_t tkl_percentile_index(size_t count, unsigned percent)
{
    size_t rank = (count * percent + 99) / 100;
    return rank ? rank - 1 : 0;
}
