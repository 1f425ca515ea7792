// The survey's pass over zones, on every core.
#include <stdatomic.h>

#include "analysis/check/survey.h"
#include "model/slices.h"

struct share {
    struct tkl_gathered gathered;
    struct tkl_small_counts *small; // of those that ended, as at the start of the block in hand
    uint32_t next;                  // these two are the gauge's, kept at hand
    bool keeps_values;
    bool listens;  // to the track in hand
    bool is_plain; // it listens, and is its name's only gauge
    bool damaged;
};

struct worker {
    struct tkl_slices slices;
    struct tkl_filter filter; // as it applies to the track in hand
    struct tkl_value_store *store;
    struct share *shares;     // by gauge
    TKL_ARRAY(uint32_t) rows; // of the block in hand, those whose name has a gauge
};

struct pass {
    struct tkl_survey *survey;
    struct worker workers[TKL_MAX_WORKERS];
};

static void enter_block(const struct tkl_survey *survey, struct worker *worker, int64_t track_id,
                        bool loaded)
{
    worker->filter = *survey->filter;
    tkl_filter_narrow_to_track(&worker->filter, survey->trace, track_id);
    tkl_name_id type = tkl_track_place(survey->trace, track_id);
    struct tkl_str place =
        type ? tkl_name_text(tkl_trace_name(survey->trace, type)) : TKL_STR("thread");
    for (size_t i = 0; i < survey->gauges.count; i++) {
        const struct tkl_rule_subject *subject = &survey->gauges.items[i].subject;
        struct share *share = &worker->shares[i];
        share->listens = subject->kind == TKL_SUBJECT_ZONE &&
                         (!subject->place.size || tkl_str_equal(subject->place, place));
        share->is_plain = share->listens && !share->next;
        share->damaged |= share->listens && !loaded;
        share->gathered.covered_until = INT64_MIN;
        share->small = worker->store->sets[tkl_set_index(i, TKL_ENDED)].small;
    }
}

// With no branch on whether a zone is wanted, which cannot be predicted.
static size_t pick_rows(struct tkl_survey *survey, struct worker *worker)
{
    const tkl_name_id *names = worker->slices.name;
    const uint32_t *gauge_by_name = survey->gauge_by_name;
    _Atomic uint8_t *kinds = survey->kinds_by_name;
    uint32_t *rows = worker->rows.items;
    size_t picked = 0;
    for (size_t row = 1, count = worker->slices.count; row < count; row++) {
        tkl_name_id name = names[row];
        // Relaxed, as nothing else is published with it, and the end of the pass orders it.
        if (TKL_UNLIKELY(!(atomic_load_explicit(&kinds[name], memory_order_relaxed) &
                           1 << TKL_SUBJECT_ZONE)))
            tkl_survey_meet(survey, TKL_SUBJECT_ZONE, name);
        rows[picked] = (uint32_t)row;
        picked += gauge_by_name[name] != 0;
    }
    return picked;
}

// Zones come in order of begin, so one is inside another of its name just when it begins before
// all of those have ended.
static inline void cover(struct tkl_gathered *gathered, int64_t ts, int64_t end_ts, int64_t ns)
{
    int64_t covered_until = gathered->covered_until;
    gathered->covered_until = TKL_MAX(covered_until, end_ts);
    gathered->total_ns = tkl_add_clamped(gathered->total_ns, ns & -(int64_t)(ts >= covered_until));
}

// Any row, for each gauge of its name.
static TKL_NOINLINE bool gather_row(struct tkl_survey *survey, struct worker *worker, size_t row,
                                    bool is_new, struct tkl_error *err)
{
    const struct tkl_slices *slices = &worker->slices;
    int64_t ts = slices->ts[row], end_ts = slices->end_ts[row];
    if (!tkl_filter_has_time(&worker->filter, ts, end_ts))
        return true;
    for (uint32_t at = survey->gauge_by_name[slices->name[row]]; at;
         at = worker->shares[at - 1].next) {
        struct share *share = &worker->shares[at - 1];
        if (!share->listens)
            continue;
        share->gathered.total_may_grow |=
            slices->self_dur[row] < 0 && end_ts < worker->filter.to_ts;
        cover(&share->gathered, ts, end_ts,
              is_new ? tkl_time_selected(&worker->filter, ts, end_ts) : 0);
        enum tkl_ending ending = slices->self_dur[row] < 0 ? TKL_OPEN : TKL_ENDED;
        if (is_new &&
            !tkl_small_counts_add(worker->store->sets[tkl_set_index(at - 1, ending)].small,
                                  end_ts - ts) &&
            !tkl_survey_note(survey, (unsigned)(worker->store - survey->stores), at - 1,
                             &share->gathered, ending, end_ts - ts, err))
            return false;
    }
    return true;
}

// Of the zones that begin in the block.
static bool is_wholly_selected(const struct tkl_filter *filter, const struct tkl_slices *slices)
{
    bool within = true;
    for (size_t row = slices->own; tkl_filter_limits_time(filter) && within && row < slices->count;
         row++)
        within = slices->ts[row] >= filter->from_ts && slices->end_ts[row] < filter->to_ts;
    return within;
}

// The usual zone is dealt with in the loop: it is short, finished, wholly selected, and has one
// gauge.
static bool gather_block(struct tkl_survey *survey, struct worker *worker, size_t first_new,
                         struct tkl_error *err)
{
    const struct tkl_slices slices = worker->slices;
    const uint32_t *gauge_by_name = survey->gauge_by_name, *rows = worker->rows.items;
    struct share *shares = worker->shares;
    const uint32_t *end = rows + pick_rows(survey, worker);
    size_t first_usual = is_wholly_selected(&worker->filter, &slices) ? slices.own : SIZE_MAX;
    for (; rows < end; rows++) {
        size_t row = *rows;
        struct share *share = &shares[gauge_by_name[slices.name[row]] - 1];
        int64_t ts = slices.ts[row], end_ts = slices.end_ts[row], dur = end_ts - ts;
        bool is_usual = row >= first_usual && share->is_plain && slices.self_dur[row] >= 0;
        if (TKL_LIKELY(is_usual && tkl_small_counts_add(share->small, dur))) {
            cover(&share->gathered, ts, end_ts, dur);
        } else if (is_usual && !share->keeps_values) {
            cover(&share->gathered, ts, end_ts, dur);
            tkl_extent_merge(&share->gathered.extents[TKL_ENDED],
                             (struct tkl_extent){1, dur, dur, dur});
        } else if (!gather_row(survey, worker, row, row >= first_new, err)) {
            return false;
        }
    }
    return true;
}

static bool visit_block(void *context, unsigned number, size_t index, struct tkl_error *err)
{
    struct pass *pass = context;
    struct tkl_survey *survey = pass->survey;
    struct worker *worker = &pass->workers[number];
    const struct tkl_selected_block *block = &survey->blocks[TKL_SUBJECT_ZONE].items[index];
    bool loaded = tkl_slices_load(&worker->slices, survey->trace, block->stream, block->index);
    enter_block(survey, worker, block->stream->owner, loaded);
    if (!loaded)
        return tkl_trace_check(survey->trace, err);
    if (!tkl_array_reserve(&worker->rows, worker->slices.count))
        return tkl_fail_memory(err);
    return gather_block(survey, worker, block->opens_stream ? 1 : worker->slices.own, err);
}

// Durations that are only counted join the extent here, which keeps that out of the loop.
static void merge_counts(struct tkl_extent *extent, const struct tkl_small_counts *counts)
{
    for (int64_t ns = 0; counts && ns < TKL_SMALL_VALUES; ns++) {
        int64_t count = (int64_t)tkl_small_count(counts, ns);
        if (count)
            tkl_extent_merge(extent, (struct tkl_extent){count, ns, ns, count * ns});
    }
}

// `sets` go by ending.
static void merge(struct tkl_gauge *gauge, const struct share *share,
                  const struct tkl_value_set *sets)
{
    for (size_t i = 0; i < TKL_ENDINGS; i++) {
        tkl_extent_merge(&gauge->gathered.extents[i], share->gathered.extents[i]);
        merge_counts(&gauge->gathered.extents[i], sets[i].small);
    }
    gauge->gathered.total_ns = tkl_add_clamped(gauge->gathered.total_ns, share->gathered.total_ns);
    gauge->gathered.total_may_grow |= share->gathered.total_may_grow;
    gauge->damaged |= share->damaged;
}

bool tkl_survey_zones(struct tkl_survey *survey, struct tkl_error *err)
{
    struct pass pass = {survey};
    struct worker *end = pass.workers + survey->store_count;
    bool ok = true;
    for (struct worker *worker = pass.workers; ok && worker < end; worker++) {
        // The spare one keeps workers out of each other's cache lines.
        worker->shares = calloc(survey->gauges.count + 1, sizeof *worker->shares);
        ok = worker->shares || tkl_fail_memory(err);
        for (size_t i = 0; ok && i < survey->gauges.count; i++)
            worker->shares[i] =
                (struct share){{{TKL_NO_EXTENT, TKL_NO_EXTENT}},
                               .next = survey->gauges.items[i].next,
                               .keeps_values = survey->gauges.items[i].keeps_values};
        worker->store = &survey->stores[worker - pass.workers];
    }
    ok = ok && tkl_selection_visit(&survey->blocks[TKL_SUBJECT_ZONE], visit_block, &pass, err);
    for (struct worker *worker = pass.workers; worker < end; worker++) {
        for (size_t i = 0; ok && i < survey->gauges.count; i++)
            if (survey->gauges.items[i].subject.kind == TKL_SUBJECT_ZONE)
                merge(&survey->gauges.items[i], &worker->shares[i],
                      &worker->store->sets[tkl_set_index(i, TKL_ENDED)]);
        tkl_slices_deinit(&worker->slices);
        free(worker->shares);
        free(worker->rows.items);
    }
    return ok;
}
