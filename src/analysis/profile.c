#include "analysis/profile.h"

#include "analysis/name_sums.h"
#include "analysis/ranking.h"
#include "analysis/zone_scan.h"
#include "base/map.h"
#include "os/pool.h"
#include "os/thread.h"

#define PREFETCH_ROWS 16

struct worker {
    struct tkl_name_sums table;
    TKL_ARRAY(int32_t) slots; // by row of the block in hand
};

struct job {
    struct tkl_profile *profile;
    tkl_name_id place;
    const struct tkl_stream *streams;
    bool distribution;
    int64_t self_ns;
    struct tkl_mutex mutex; // for the profile's tracks
    struct worker workers[TKL_MAX_WORKERS];
};

// Rows outside the filter's times get slot 0, so that their names are never read from the file.
static bool find_slots(struct worker *worker, const struct tkl_zone_visit *visit)
{
    const struct tkl_slices *slices = visit->slices;
    if (!tkl_array_extend(&worker->slots, slices->count + PREFETCH_ROWS))
        return false;
    int32_t *restrict slots = worker->slots.items;
    const tkl_name_id *names = slices->name;
    const int32_t *slot_of = worker->table.slot_of;
    const bool cut = visit->cut;
    for (size_t row = 1, count = slices->count; row < count; row++) {
        slots[row] = slot_of[names[row]];
        if (TKL_LIKELY(slots[row] > 0 && !cut))
            continue;
        if (!tkl_filter_has_time(visit->filter, slices->ts[row], slices->end_ts[row]))
            slots[row] = 0;
        else if (slots[row] <= 0 && !(slots[row] = tkl_name_sums_add(&worker->table, names[row])))
            return false;
    }
    return true;
}

static void add_inherited(struct worker *worker, const struct tkl_zone_visit *visit,
                          struct tkl_track_time *track)
{
    const struct tkl_slices *slices = visit->slices;
    for (size_t row = 1; row < visit->first_new; row++) {
        struct tkl_sums *sums = &worker->table.sums[worker->slots.items[row]];
        if (slices->self_dur[row] < 0)
            continue;
        sums->self_ns += slices->self_dur[row];
        sums->covered_until = TKL_MAX(sums->covered_until, slices->end_ts[row]);
        track->busy_ns += slices->self_dur[row];
    }
}

// Inlined once for each pair of flags, which keeps them out of the loop.
static TKL_INLINE bool add_new(struct worker *worker, const struct tkl_zone_visit *visit,
                               struct tkl_track_time *track, bool cut, bool distribution)
{
    const struct tkl_slices slices = *visit->slices;
    const int64_t from_ts = visit->filter->from_ts, to_ts = visit->filter->to_ts;
    const int32_t *slots = worker->slots.items;
    struct tkl_sums *table = worker->table.sums;
    int64_t busy_ns = 0, outside = 0;
    for (size_t row = visit->first_new; row < slices.count; row++) {
        int64_t ts = slices.ts[row], end_ts = slices.end_ts[row], self_dur = slices.self_dur[row];
        struct tkl_sums *sums = &table[slots[row]];
        TKL_PREFETCH(&table[slots[row + PREFETCH_ROWS]]);
        if (cut && !slots[row]) {
            outside++;
            continue;
        }
        if (TKL_UNLIKELY(self_dur < 0)) {
            worker->table.names.items[slots[row]].unfinished++;
            continue;
        }
        // Zones come in order of begin, so one is inside another of its name just when it begins
        // before all of those have ended.
        int64_t dur = end_ts - ts, covered_until = sums->covered_until;
        int64_t within = cut ? TKL_MIN(end_ts, to_ts) - TKL_MAX(ts, from_ts) : dur;
        sums->total_ns += within & -(int64_t)(ts >= covered_until);
        sums->covered_until = TKL_MAX(covered_until, end_ts);
        sums->self_ns += self_dur;
        sums->max_ns = TKL_MAX(sums->max_ns, dur);
        busy_ns += self_dur;
        if (distribution) {
            sums->sum_ns += dur;
            sums->min_ns = TKL_MIN(sums->min_ns, dur);
            if (!tkl_durations_add(&sums->durations, (size_t)sums->count, dur,
                                   &worker->table.arena))
                return false;
        }
        sums->count++;
    }
    track->busy_ns += busy_ns;
    track->zone_count = (int64_t)(slices.count - visit->first_new) - outside;
    return true;
}

// The next block may be of another track.
static void forget_coverage(struct worker *worker, size_t row_count)
{
    struct tkl_sums *table = worker->table.sums;
    size_t slot_count = worker->table.names.count;
    for (size_t slot = 1; slot_count <= row_count && slot < slot_count; slot++)
        table[slot].covered_until = INT64_MIN;
    for (size_t row = 1; slot_count > row_count && row < row_count; row++)
        table[worker->slots.items[row]].covered_until = INT64_MIN;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct job *job = context;
    struct worker *worker = &job->workers[visit->worker];
    if (!tkl_name_sums_prepare(&worker->table))
        return tkl_fail_memory(err);
    size_t first_new_slot = worker->table.names.count;
    if (!find_slots(worker, visit))
        return tkl_fail_memory(err);
    struct tkl_track_time time = {0};
    add_inherited(worker, visit, &time);
    bool ok = visit->cut          ? add_new(worker, visit, &time, true, job->distribution)
              : job->distribution ? add_new(worker, visit, &time, false, true)
                                  : add_new(worker, visit, &time, false, false);
    forget_coverage(worker, visit->slices->count);
    ok = ok && tkl_name_sums_pack(&worker->table, first_new_slot, visit->slices->name + 1,
                                  visit->slices->count - 1);
    tkl_mutex_lock(&job->mutex);
    struct tkl_track_time *track = &job->profile->tracks.items[visit->stream - job->streams];
    track->busy_ns += time.busy_ns;
    track->zone_count += time.zone_count;
    tkl_mutex_unlock(&job->mutex);
    return ok || tkl_fail_memory(err);
}

static bool has_met(const struct job *job, unsigned worker, tkl_name_id name)
{
    const int32_t *slot_of = job->workers[worker].table.slot_of;
    return slot_of && slot_of[name];
}

static struct tkl_profile_row merge_workers(const struct job *job, tkl_name_id name)
{
    struct tkl_profile_row row = {name, job->place, job->self_ns, .min_ns = INT64_MAX};
    int64_t sum_ns = 0;
    for (unsigned worker = 0, workers = tkl_worker_count(); worker < workers; worker++) {
        struct tkl_sums spare;
        int64_t unfinished;
        const struct tkl_sums *sums =
            tkl_name_sums_find(&job->workers[worker].table, name, &spare, &unfinished);
        if (!sums)
            continue;
        row.count += sums->count;
        row.unfinished += unfinished;
        row.self_ns += sums->self_ns;
        row.total_ns += sums->total_ns;
        row.max_ns = TKL_MAX(row.max_ns, sums->max_ns);
        row.min_ns = TKL_MIN(row.min_ns, sums->min_ns);
        sum_ns += sums->sum_ns;
    }
    row.mean_ns = row.count ? sum_ns / row.count : 0;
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

static bool add_percentiles(const struct job *job, size_t first_row)
{
    struct tkl_duration_tally *tally = calloc(1, sizeof *tally);
    for (size_t i = first_row; tally && i < job->profile->rows.count; i++) {
        struct tkl_profile_row *row = &job->profile->rows.items[i];
        if (!row->count)
            continue;
        for (unsigned worker = 0; worker < tkl_worker_count(); worker++) {
            struct tkl_sums spare;
            int64_t unfinished;
            const struct tkl_sums *sums =
                tkl_name_sums_find(&job->workers[worker].table, row->name, &spare, &unfinished);
            if (sums)
                tkl_duration_tally_add(tally, sums->durations, (size_t)sums->count);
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

// Zeroed, it is before the first name.
struct walk {
    unsigned worker;
    size_t at;
    struct tkl_profile_row row;
};

// A name is taken from the first worker that met it.
static bool next_row(const struct job *job, struct walk *walk)
{
    for (; walk->worker < TKL_MAX_WORKERS; walk->worker++, walk->at = 0) {
        for (tkl_name_id name;
             tkl_name_sums_next(&job->workers[walk->worker].table, &walk->at, &name);) {
            unsigned first = 0;
            while (!has_met(job, first, name))
                first++;
            if (first < walk->worker)
                continue;
            walk->row = merge_workers(job, name);
            if (walk->row.count || walk->row.unfinished)
                return true;
        }
    }
    return false;
}

static bool collect_rows(struct job *job, struct tkl_trace *trace,
                         const struct tkl_profile_options *options)
{
    struct tkl_profile *profile = job->profile;
    struct tkl_ranking ranking = {.limit = options->limit};
    bool ok = true;
    for (struct walk walk = {0}; ok && next_row(job, &walk);) {
        profile->name_count++;
        profile->zone_count += walk.row.count + walk.row.unfinished;
        profile->unfinished += walk.row.unfinished;
        job->self_ns += walk.row.self_ns;
        ok = !ranking.limit || tkl_ranking_add(&ranking, measure(&walk.row, options->order),
                                               TKL_STR(""), walk.row.name);
    }
    int64_t least = tkl_ranking_restart(&ranking);
    for (struct walk walk = {0}; ok && next_row(job, &walk);) {
        int64_t value = measure(&walk.row, options->order);
        ok = value < least ||
             tkl_ranking_add(&ranking, value, tkl_name_text(tkl_trace_name(trace, walk.row.name)),
                             walk.row.name);
    }
    tkl_ranking_finish(&ranking);
    size_t first_row = job->profile->rows.count;
    for (size_t i = 0; ok && i < ranking.count; i++)
        ok = tkl_array_push(&job->profile->rows,
                            merge_workers(job, (tkl_name_id)ranking.items[i].id));
    free(ranking.items);
    return ok && (!job->distribution || add_percentiles(job, first_row));
}

static bool add_place(struct tkl_profile *profile, struct tkl_trace *trace,
                      struct tkl_filter filter, tkl_name_id place,
                      const struct tkl_profile_options *options, struct tkl_error *err)
{
    filter.by_place = true;
    filter.place = place;
    size_t track_count;
    struct job job = {profile, place, tkl_trace_streams(trace, TKL_KIND_ZONES, &track_count),
                      options->percentiles};
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        job.workers[i].table.trace = trace;
    bool ok = tkl_scan_zones(trace, &filter, visit_block, &job, err) &&
              (collect_rows(&job, trace, options) || tkl_fail_memory(err));
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++) {
        tkl_name_sums_deinit(&job.workers[i].table);
        free(job.workers[i].slots.items);
    }
    return ok;
}

// Each place's rows are in order already.
static bool rank_places_together(struct tkl_profile *profile, struct tkl_trace *trace,
                                 const struct tkl_profile_options *options)
{
    struct tkl_ranking ranking = {.limit = options->limit};
    struct tkl_profile_row *rows = profile->rows.items,
                           *ranked = calloc(profile->rows.count, sizeof *ranked);
    bool ok = ranked != NULL;
    for (size_t i = 0; ok && i < profile->rows.count; i++)
        ok = tkl_ranking_add(&ranking, measure(&rows[i], options->order),
                             tkl_name_text(tkl_trace_name(trace, rows[i].name)), i);
    tkl_ranking_finish(&ranking);
    for (size_t i = 0; ok && i < ranking.count; i++)
        ranked[i] = rows[ranking.items[i].id];
    profile->rows.items = ranked;
    profile->rows.count = profile->rows.capacity = ok ? ranking.count : 0;
    free(ranking.items);
    free(rows);
    return ok;
}

bool tkl_profile_zones(struct tkl_profile *profile, struct tkl_trace *trace,
                       const struct tkl_filter *filter, const struct tkl_profile_options *options,
                       struct tkl_error *err)
{
    *profile = (struct tkl_profile){0};
    size_t track_count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &track_count);
    if (!tkl_array_extend(&profile->tracks, track_count))
        return tkl_fail_memory(err);
    bool ok = add_place(profile, trace, *filter, 0, options, err);
    size_t thread_rows = profile->rows.count;
    struct tkl_map done = {0};
    for (size_t i = 0; ok && i < track_count; i++) {
        profile->tracks.items[i].track_id = streams[i].owner;
        tkl_name_id place = tkl_track_place(trace, streams[i].owner);
        if (place && !tkl_map_get(&done, place, 0))
            ok = tkl_map_set(&done, place, 0, 1)
                     ? add_place(profile, trace, *filter, place, options, err)
                     : tkl_fail_memory(err);
    }
    tkl_map_deinit(&done);
    if (options->threads_first && thread_rows && profile->rows.items[0].place_self_ns > 0)
        profile->rows.count = thread_rows;
    return ok && (profile->rows.count == thread_rows ||
                  rank_places_together(profile, trace, options) || tkl_fail_memory(err));
}

void tkl_profile_deinit(struct tkl_profile *profile)
{
    free(profile->rows.items);
    free(profile->tracks.items);
}
