#include "analysis/durations.h"

#include <string.h>

bool tkl_durations_list(union tkl_durations *durations, size_t count, int64_t ns)
{
    if (count == TKL_LISTED_DURATIONS) {
        uint64_t *counts = calloc(TKL_DURATION_BUCKETS, sizeof *counts);
        if (!counts)
            return false;
        for (size_t i = 0; i < count; i++)
            counts[durations->listed[i]]++;
        counts[tkl_duration_bucket(ns)]++;
        free(durations->listed);
        durations->counts = counts;
        return true;
    }
    if (count == 0 || (count >= 8 && (count & (count - 1)) == 0)) {
        uint16_t *listed = realloc(durations->listed, TKL_MAX(2 * count, 8) * sizeof *listed);
        if (!listed)
            return false;
        durations->listed = listed;
    }
    durations->listed[count] = (uint16_t)tkl_duration_bucket(ns);
    return true;
}

static void add_to_bucket(struct tkl_duration_tally *tally, unsigned bucket, uint64_t count)
{
    tally->first = tally->count ? TKL_MIN(tally->first, bucket) : bucket;
    tally->last = TKL_MAX(tally->last, bucket);
    tally->counts[bucket] += count;
    tally->count += count;
}

void tkl_duration_tally_add(struct tkl_duration_tally *tally, union tkl_durations durations,
                            size_t count)
{
    for (size_t i = 0; count <= TKL_LISTED_DURATIONS && i < count; i++)
        add_to_bucket(tally, durations.listed[i], 1);
    for (unsigned bucket = 0; count > TKL_LISTED_DURATIONS && bucket < TKL_DURATION_BUCKETS;
         bucket++) {
        if (durations.counts[bucket])
            add_to_bucket(tally, bucket, durations.counts[bucket]);
    }
}

int64_t tkl_duration_tally_percentile(const struct tkl_duration_tally *tally, unsigned percent)
{
    unsigned bucket = tally->first;
    for (size_t left = tkl_percentile_index(tally->count, percent); left >= tally->counts[bucket];)
        left -= tally->counts[bucket++];
    unsigned shift = bucket < 128 ? 0 : bucket / 64 - 1;
    return ((int64_t)(bucket - 64 * shift) << shift) + (INT64_C(1) << shift) / 2;
}

void tkl_duration_tally_clear(struct tkl_duration_tally *tally)
{
    memset(tally->counts + tally->first, 0,
           (tally->last + 1 - tally->first) * sizeof *tally->counts);
    tally->count = tally->first = tally->last = 0;
}
