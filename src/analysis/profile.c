#include "analysis/profile.h"

#include "analysis/durations.h"
#include "analysis/ranking.h"
#include "analysis/zone_scan.h"
#include "os/pool.h"
#include "os/thread.h"

// One worker's sums for one name: a cache line.
struct sums {
    int64_t count, self_ns, total_ns, sum_ns, max_ns;
    // Zones come in order of begin, so one is inside another of its name just when it begins before
    // the last outermost one ends. That holds within a visit.
    int64_t covered_until;
    size_t visit;
    union tkl_durations durations;
};

struct rare_sums {
    int64_t unfinished;
    int64_t below_min; // INT64_MAX less the shortest, so that zero means none
};

struct worker {
    struct sums *sums; // by plain name
    struct rare_sums *rare;
    size_t visits;
};

struct job {
    struct tkl_profile *profile;
    const struct tkl_filter *filter;
    const struct tkl_stream *streams;
    const tkl_name_id *plain;
    size_t name_count;
    bool percentiles;
    struct tkl_mutex mutex; // for the profile's tracks
    struct worker workers[TKL_MAX_WORKERS];
};

static void add_inherited(const struct job *job, struct worker *worker,
                          const struct tkl_zone_visit *visit, struct tkl_track_time *track)
{
    const struct tkl_slices *slices = visit->slices;
    for (size_t row = visit->first_new; row-- > 1;) { // the outermost writes last
        struct sums *sums = &worker->sums[job->plain[slices->name[row]]];
        if (slices->self_dur[row] < 0)
            continue;
        sums->self_ns += slices->self_dur[row];
        sums->covered_until = slices->end_ts[row];
        sums->visit = worker->visits;
        track->busy_ns += slices->self_dur[row];
    }
}

// Inlined once for each pair of flags, which keeps them out of the loop.
static TKL_INLINE bool add_new(const struct job *job, struct worker *worker,
                               const struct tkl_zone_visit *visit, struct tkl_track_time *track,
                               bool cut, bool percentiles)
{
    const struct tkl_slices slices = *visit->slices;
    const struct tkl_filter filter = *job->filter;
    const tkl_name_id *plain = job->plain;
    const struct worker own = *worker;
    int64_t busy_ns = 0, outside = 0;
    for (size_t row = visit->first_new; row < slices.count; row++) {
        int64_t ts = slices.ts[row], end_ts = slices.end_ts[row], self_dur = slices.self_dur[row];
        tkl_name_id name = plain[slices.name[row]];
        if (cut && !tkl_filter_has_time(&filter, ts, end_ts)) {
            outside++;
            continue;
        }
        if (TKL_UNLIKELY(self_dur < 0)) {
            own.rare[name].unfinished++;
            continue;
        }
        struct sums *sums = &own.sums[name];
        int64_t dur = end_ts - ts;
        int64_t within = cut ? TKL_MIN(end_ts, filter.to_ts) - TKL_MAX(ts, filter.from_ts) : dur;
        int64_t nested = -(int64_t)((sums->visit == own.visits) & (ts < sums->covered_until));
        sums->covered_until = (sums->covered_until & nested) | (end_ts & ~nested);
        sums->visit = own.visits;
        sums->total_ns += within & ~nested;
        sums->self_ns += self_dur;
        sums->sum_ns += dur;
        sums->max_ns = TKL_MAX(sums->max_ns, dur);
        busy_ns += self_dur;
        if (percentiles) {
            own.rare[name].below_min = TKL_MAX(own.rare[name].below_min, INT64_MAX - dur);
            if (!tkl_durations_add(&sums->durations, (size_t)sums->count, dur))
                return false;
        }
        sums->count++;
    }
    track->busy_ns += busy_ns;
    track->zone_count = (int64_t)(slices.count - visit->first_new) - outside;
    return true;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct job *job = context;
    struct worker *worker = &job->workers[visit->worker];
    if (!worker->visits++) {
        worker->sums = calloc(job->name_count, sizeof *worker->sums);
        worker->rare = calloc(job->name_count, sizeof *worker->rare);
    }
    if (!worker->sums || !worker->rare)
        return tkl_fail_memory(err);
    struct tkl_track_time time = {0};
    add_inherited(job, worker, visit, &time);
    bool ok = visit->cut         ? add_new(job, worker, visit, &time, true, job->percentiles)
              : job->percentiles ? add_new(job, worker, visit, &time, false, true)
                                 : add_new(job, worker, visit, &time, false, false);
    tkl_mutex_lock(&job->mutex);
    struct tkl_track_time *track = &job->profile->tracks.items[visit->stream - job->streams];
    track->busy_ns += time.busy_ns;
    track->zone_count += time.zone_count;
    tkl_mutex_unlock(&job->mutex);
    return ok || tkl_fail_memory(err);
}

static struct tkl_profile_row merge_workers(const struct job *job, tkl_name_id name)
{
    struct tkl_profile_row row = {name};
    int64_t sum_ns = 0, below_min = 0;
    for (const struct worker *worker = job->workers; worker < job->workers + tkl_worker_count();
         worker++) {
        if (!worker->sums)
            continue;
        const struct sums *sums = &worker->sums[name];
        row.count += sums->count;
        row.unfinished += worker->rare[name].unfinished;
        row.self_ns += sums->self_ns;
        row.total_ns += sums->total_ns;
        row.max_ns = TKL_MAX(row.max_ns, sums->max_ns);
        below_min = TKL_MAX(below_min, worker->rare[name].below_min);
        sum_ns += sums->sum_ns;
    }
    row.mean_ns = row.count ? sum_ns / row.count : 0;
    row.min_ns = below_min ? INT64_MAX - below_min : 0;
    return row;
}

static int64_t percentile(const struct tkl_duration_tally *tally, const struct tkl_profile_row *row,
                          unsigned percent)
{
    size_t index = tkl_percentile_index(tally->count, percent);
    int64_t ns = tkl_duration_tally_percentile(tally, percent);
    return index + 1 == tally->count ? row->max_ns
           : index == 0              ? row->min_ns
                                     : TKL_MAX(row->min_ns, TKL_MIN(ns, row->max_ns));
}

static bool add_percentiles(const struct job *job)
{
    struct tkl_duration_tally *tally = calloc(1, sizeof *tally);
    for (size_t i = 0; tally && i < job->profile->rows.count; i++) {
        struct tkl_profile_row *row = &job->profile->rows.items[i];
        if (!row->count)
            continue;
        for (unsigned worker = 0; worker < tkl_worker_count(); worker++) {
            const struct sums *sums = job->workers[worker].sums;
            if (sums)
                tkl_duration_tally_add(tally, sums[row->name].durations,
                                       (size_t)sums[row->name].count);
        }
        row->p50_ns = percentile(tally, row, 50);
        row->p90_ns = percentile(tally, row, 90);
        row->p99_ns = percentile(tally, row, 99);
        tkl_duration_tally_clear(tally);
    }
    bool ok = tally != NULL;
    free(tally);
    return ok;
}

static int64_t measure(const struct tkl_profile_row *row, enum tkl_profile_order order)
{
    const int64_t measures[] = {row->self_ns, row->total_ns, row->count, row->mean_ns, row->max_ns};
    return measures[order];
}

static bool collect_rows(struct job *job, struct tkl_trace *trace,
                         const struct tkl_profile_options *options)
{
    struct tkl_profile *profile = job->profile;
    struct tkl_ranking ranking = {.limit = options->limit};
    bool ok = true;
    for (tkl_name_id name = 0; ok && name < job->name_count; name++) {
        struct tkl_profile_row row = merge_workers(job, name);
        if (!row.count && !row.unfinished)
            continue;
        profile->name_count++;
        profile->zone_count += row.count + row.unfinished;
        profile->unfinished += row.unfinished;
        profile->self_ns += row.self_ns;
        ok = tkl_ranking_add(&ranking, measure(&row, options->order),
                             tkl_name_text(tkl_trace_name(trace, name)), name);
    }
    tkl_ranking_finish(&ranking);
    for (size_t i = 0; ok && i < ranking.count; i++)
        ok = tkl_array_push(&profile->rows, merge_workers(job, (tkl_name_id)ranking.items[i].id));
    free(ranking.items);
    return ok && (!options->percentiles || add_percentiles(job));
}

bool tkl_profile_zones(struct tkl_profile *profile, struct tkl_trace *trace,
                       const struct tkl_filter *filter, const struct tkl_profile_options *options,
                       struct tkl_error *err)
{
    *profile = (struct tkl_profile){0};
    size_t track_count;
    tkl_name_id *plain = tkl_plain_names(trace);
    struct job job = {profile,
                      filter,
                      tkl_trace_streams(trace, TKL_KIND_ZONES, &track_count),
                      plain,
                      tkl_trace_name_count(trace),
                      options->percentiles};
    bool ok = (plain && tkl_array_extend(&profile->tracks, track_count)) || tkl_fail_memory(err);
    for (size_t i = 0; ok && i < track_count; i++)
        profile->tracks.items[i].track_id = job.streams[i].owner;
    ok = ok && tkl_scan_zones(trace, filter, visit_block, &job, err) &&
         (collect_rows(&job, trace, options) || tkl_fail_memory(err));
    for (struct worker *worker = job.workers; worker < job.workers + TKL_MAX_WORKERS; worker++) {
        for (size_t name = 0; job.percentiles && worker->sums && name < job.name_count; name++)
            free(worker->sums[name].durations.storage);
        free(worker->sums);
        free(worker->rare);
    }
    free(plain);
    return ok;
}

void tkl_profile_deinit(struct tkl_profile *profile)
{
    free(profile->rows.items);
    free(profile->tracks.items);
}
