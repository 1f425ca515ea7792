#include "analysis/histogram.h"

#include <stdlib.h>

#include "analysis/durations.h"
#include "analysis/zone_scan.h"
#include "os/pool.h"

struct share {
    int64_t count, shorter, total_ns, min_ns, max_ns;
    struct tkl_zone_place longest;
    struct tkl_duration_tally tally;
};

struct job {
    const struct tkl_filter *filter;
    struct tkl_name_set names;
    int64_t asked_ns;
    struct share *shares; // by worker
};

// Among equals the earliest is the longest, whichever worker meets it.
static void note_longest(struct share *share, int64_t ns, struct tkl_zone_place place)
{
    if (ns > share->max_ns || (ns == share->max_ns && place.ts < share->longest.ts)) {
        share->max_ns = ns;
        share->longest = place;
    }
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    (void)err;
    const struct job *job = context;
    struct share *share = &job->shares[visit->worker];
    const struct tkl_slices *slices = visit->slices;
    for (size_t row = visit->first_new; row < slices->count; row++) {
        int64_t ts = slices->ts[row], ns = tkl_slices_dur(slices, row);
        if (!tkl_name_set_has(&job->names, slices->name[row]) || ns < 0 ||
            !tkl_filter_has_time(job->filter, ts, slices->end_ts[row]))
            continue;
        share->count++;
        share->shorter += ns < job->asked_ns;
        share->total_ns = tkl_add_clamped(share->total_ns, ns);
        share->min_ns = TKL_MIN(share->min_ns, ns);
        share->tally.counts[tkl_duration_bucket(ns)]++;
        if (ns >= share->max_ns)
            note_longest(
                share, ns,
                (struct tkl_zone_place){ts, visit->stream->owner, tkl_slices_ordinal(slices, row)});
    }
    return true;
}

static void merge(struct share *into, const struct share *share)
{
    into->count += share->count;
    into->shorter += share->shorter;
    into->total_ns = tkl_add_clamped(into->total_ns, share->total_ns);
    into->min_ns = TKL_MIN(into->min_ns, share->min_ns);
    note_longest(into, share->max_ns, share->longest);
    for (size_t i = 0; i < TKL_DURATION_BUCKETS; i++)
        into->tally.counts[i] += share->tally.counts[i];
}

static int64_t percentile(const struct share *all, unsigned percent)
{
    int64_t ns = tkl_duration_tally_percentile(&all->tally, percent);
    return TKL_MAX(all->min_ns, TKL_MIN(ns, all->max_ns));
}

static void describe(struct tkl_histogram *histogram, struct share *all)
{
    all->tally.count = (size_t)all->count;
    *histogram = (struct tkl_histogram){
        all->count,          all->shorter,        all->total_ns,       all->min_ns, all->max_ns,
        percentile(all, 50), percentile(all, 90), percentile(all, 99), all->longest};
    unsigned first = tkl_duration_bucket(all->min_ns), last = tkl_duration_bucket(all->max_ns);
    unsigned width = (last - first) / TKL_MOST_BINS + 1;
    histogram->bin_count = (last - first) / width + 1;
    for (unsigned bucket = first; bucket <= last; bucket++)
        histogram->counts[(bucket - first) / width] += (int64_t)all->tally.counts[bucket];
    for (unsigned bin = 0; bin <= histogram->bin_count; bin++)
        histogram->edges_ns[bin] = tkl_duration_bucket_start(first + bin * width);
}

bool tkl_histogram_of_zones(struct tkl_histogram *histogram, struct tkl_trace *trace,
                            const struct tkl_filter *filter, tkl_name_id name, int64_t asked_ns,
                            struct tkl_error *err)
{
    *histogram = (struct tkl_histogram){0};
    unsigned workers = tkl_worker_count();
    struct job job = {filter, {0}, asked_ns, calloc(workers, sizeof *job.shares)};
    bool ok = (job.shares && tkl_names_like(&job.names, trace, name)) || tkl_fail_memory(err);
    for (unsigned i = 0; ok && i < workers; i++) {
        job.shares[i].min_ns = INT64_MAX;
        job.shares[i].max_ns = -1;
    }
    ok = ok && tkl_scan_whole_zones(trace, filter, visit_block, &job, err);
    for (unsigned i = 1; ok && i < workers; i++)
        merge(job.shares, &job.shares[i]);
    if (ok && job.shares->count)
        describe(histogram, job.shares);
    free(job.shares);
    free(job.names.has);
    return ok;
}
