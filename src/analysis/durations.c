#include "analysis/durations.h"

#include <string.h>

#define FIRST_LISTED 16

static uint16_t *list_of(union tkl_durations *durations, size_t count)
{
    return count <= TKL_HELD_DURATIONS ? durations->held : durations->listed;
}

static bool count_bucket(uint64_t **counts, unsigned bucket, struct tkl_arena *arena)
{
    uint64_t **doubling = &counts[bucket / 64];
    if (!*doubling && !(*doubling = tkl_arena_new(arena, uint64_t, 64)))
        return false;
    (*doubling)[bucket % 64]++;
    return true;
}

static bool start_counting(union tkl_durations *durations, struct tkl_arena *arena)
{
    uint64_t **counts = tkl_arena_new(arena, uint64_t *, TKL_DURATION_DOUBLINGS);
    bool ok = counts != NULL;
    for (size_t i = 0; ok && i < TKL_LISTED_DURATIONS; i++)
        ok = count_bucket(counts, durations->listed[i], arena);
    if (ok)
        durations->counts = counts;
    return ok;
}

bool tkl_durations_add_slowly(union tkl_durations *durations, size_t count, unsigned bucket,
                              struct tkl_arena *arena)
{
    if (count >= TKL_LISTED_DURATIONS)
        return (count > TKL_LISTED_DURATIONS || start_counting(durations, arena)) &&
               count_bucket(durations->counts, bucket, arena);
    if (count == TKL_HELD_DURATIONS || (count >= FIRST_LISTED && (count & (count - 1)) == 0)) {
        uint16_t *listed = tkl_arena_new(arena, uint16_t, TKL_MAX(2 * count, FIRST_LISTED));
        if (!listed)
            return false;
        durations->listed = memcpy(listed, list_of(durations, count), count * sizeof *listed);
    }
    list_of(durations, count + 1)[count] = (uint16_t)bucket;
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
        add_to_bucket(tally, list_of(&durations, count)[i], 1);
    for (unsigned bucket = 0; count > TKL_LISTED_DURATIONS && bucket < TKL_DURATION_BUCKETS;
         bucket++) {
        const uint64_t *doubling = durations.counts[bucket / 64];
        if (!doubling)
            bucket += 63;
        else if (doubling[bucket % 64])
            add_to_bucket(tally, bucket, doubling[bucket % 64]);
    }
}

int64_t tkl_duration_tally_percentile(const struct tkl_duration_tally *tally, unsigned percent)
{
    unsigned bucket = tally->first;
    for (size_t left = tkl_percentile_index(tally->count, percent); left >= tally->counts[bucket];)
        left -= tally->counts[bucket++];
    int64_t start = tkl_duration_bucket_start(bucket);
    return start + (tkl_duration_bucket_start(bucket + 1) - start) / 2;
}

void tkl_duration_tally_clear(struct tkl_duration_tally *tally)
{
    memset(tally->counts + tally->first, 0,
           (tally->last + 1 - tally->first) * sizeof *tally->counts);
    tally->count = tally->first = tally->last = 0;
}
