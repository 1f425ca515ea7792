#include "analysis/frame_times.h"

#include "analysis/durations.h"
#include "base/map.h"
#include "model/rows.h"

static const struct tkl_frame *next_frame(struct tkl_row_scan *scan,
                                          const struct tkl_filter *filter)
{
    for (const struct tkl_frame *frame; (frame = tkl_row_scan_next(scan));) {
        if (frame->dur >= 0 && tkl_filter_has_owner(filter, frame->utid, frame->upid) &&
            tkl_filter_has_time(filter, frame->ts, tkl_add_clamped(frame->ts, frame->dur)))
            return frame;
    }
    return NULL;
}

static bool count_series(struct tkl_frame_times *times, struct tkl_trace *trace,
                         const struct tkl_filter *filter)
{
    struct tkl_row_scan scan = {trace, TKL_KIND_FRAME, filter->from_ts, filter->to_ts};
    struct tkl_map place_of = {0};
    bool ok = true;
    for (const struct tkl_frame *frame; ok && (frame = next_frame(&scan, filter));) {
        tkl_name_id name = (tkl_name_id)frame->series;
        size_t place = tkl_map_get(&place_of, name, 0);
        if (place)
            times->all_series.items[place - 1].count++;
        else
            ok = tkl_array_push(&times->all_series, (struct tkl_frame_series){name, 1}) &&
                 tkl_map_set(&place_of, name, 0, times->all_series.count);
    }
    tkl_rows_deinit(&scan.rows);
    tkl_map_deinit(&place_of);
    return ok;
}

static bool no_such_series(const struct tkl_frame_times *times, struct tkl_trace *trace,
                           const char *wanted, struct tkl_error *err)
{
    struct tkl_buffer known = {0};
    for (size_t i = 0; i < TKL_MIN(times->all_series.count, 10); i++) {
        struct tkl_str name = tkl_name_text(tkl_trace_name(trace, times->all_series.items[i].name));
        tkl_buffer_printf(&known, "%s%.*s", i ? ", " : "; it has ", TKL_STR_ARGS(name));
    }
    tkl_error_set(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "no frames of series \"%s\"%.*s", wanted,
                  TKL_STR_ARGS(tkl_buffer_str(&known)));
    tkl_buffer_deinit(&known);
    return false;
}

static bool pick_series(struct tkl_frame_times *times, struct tkl_trace *trace, const char *wanted,
                        struct tkl_error *err)
{
    size_t most = 0;
    for (size_t i = 0; i < times->all_series.count; i++) {
        const struct tkl_frame_series *series = &times->all_series.items[i];
        if (tkl_str_is(tkl_name_text(tkl_trace_name(trace, series->name)),
                       wanted ? wanted : "game")) {
            times->series = series->name;
            return true;
        }
        if (series->count > most) {
            most = series->count;
            times->series = series->name;
        }
    }
    return !wanted || no_such_series(times, trace, wanted, err);
}

static int compare_times(const void *first, const void *second)
{
    const struct tkl_frame *a = first, *b = second;
    return a->ts != b->ts ? TKL_ORDER(a->ts, b->ts) : TKL_ORDER(a->number, b->number);
}

static bool gather(struct tkl_frame_times *times, struct tkl_trace *trace,
                   const struct tkl_filter *filter)
{
    struct tkl_row_scan scan = {trace, TKL_KIND_FRAME, filter->from_ts, filter->to_ts};
    bool ok = true;
    for (const struct tkl_frame *frame; ok && (frame = next_frame(&scan, filter));)
        ok = (tkl_name_id)frame->series != times->series || tkl_array_push(&times->frames, *frame);
    tkl_rows_deinit(&scan.rows);
    tkl_array_sort(&times->frames, compare_times);
    for (size_t i = 0; ok && i < times->frames.count; i++)
        ok = tkl_ranking_add(&times->longest, times->frames.items[i].dur, TKL_STR(""), i);
    tkl_ranking_finish(&times->longest);
    return ok;
}

// Only a process's last frame can still be running: an earlier one with no end has lost it.
static bool find_unfinished(struct tkl_frame_times *times, struct tkl_trace *trace,
                            const struct tkl_filter *filter)
{
    struct tkl_row_scan scan = {trace, TKL_KIND_FRAME, INT64_MIN, INT64_MAX};
    struct tkl_map place_of = {0};
    TKL_ARRAY(struct tkl_frame) lasts = {0};
    bool ok = true;
    for (const struct tkl_frame *frame; ok && (frame = tkl_row_scan_next(&scan));) {
        if ((tkl_name_id)frame->series != times->series ||
            !tkl_filter_has_owner(filter, frame->utid, frame->upid))
            continue;
        size_t place = tkl_map_get(&place_of, (uint64_t)frame->upid, 0);
        if (!place)
            ok = tkl_array_push(&lasts, *frame) &&
                 tkl_map_set(&place_of, (uint64_t)frame->upid, 0, lasts.count);
        else if (compare_times(frame, &lasts.items[place - 1]) > 0)
            lasts.items[place - 1] = *frame;
    }
    for (size_t i = 0; i < lasts.count; i++) {
        struct tkl_frame frame = lasts.items[i];
        int64_t end_ts = TKL_MAX(tkl_trace_bounds(trace).end_ts, frame.ts);
        if (frame.dur >= 0 || !tkl_filter_has_time(filter, frame.ts, end_ts))
            continue;
        frame.dur = tkl_sub_clamped(end_ts, frame.ts);
        if (!times->has_unfinished || frame.dur > times->unfinished.dur)
            times->unfinished = frame;
        times->has_unfinished = true;
    }
    tkl_rows_deinit(&scan.rows);
    tkl_map_deinit(&place_of);
    free(lasts.items);
    return ok;
}

// Processes may run side by side, so each brings its own stretch of time.
static bool measure_rate(struct tkl_frame_times *times)
{
    struct tkl_map place_of = {0};
    TKL_ARRAY(int64_t) ends = {0};
    double span_ns = 0;
    bool ok = true;
    for (size_t i = 0; i < times->frames.count; i++) {
        const struct tkl_frame *frame = &times->frames.items[i];
        size_t place = tkl_map_get(&place_of, (uint64_t)frame->upid, 0);
        if (!place) {
            place = ends.count + 1;
            ok = tkl_array_push(&ends, frame->ts) &&
                 tkl_map_set(&place_of, (uint64_t)frame->upid, 0, place);
            if (!ok)
                break;
        }
        int64_t *end_ts = &ends.items[place - 1], until = tkl_add_clamped(frame->ts, frame->dur);
        span_ns += (double)TKL_MAX(tkl_sub_clamped(until, *end_ts), 0);
        *end_ts = TKL_MAX(*end_ts, until);
    }
    times->process_count = ends.count;
    times->per_second = span_ns > 0 ? 1e9 * (double)times->frames.count / span_ns : 0;
    tkl_map_deinit(&place_of);
    free(ends.items);
    return ok;
}

void tkl_frame_times_set_budget(struct tkl_frame_times *times, int64_t budget_ns)
{
    const struct tkl_ranked *longest = times->longest.items;
    TKL_BISECT(hitch_count, times->longest.count, longest[at].measure <= budget_ns)
    times->budget_ns = budget_ns;
    times->hitch_count = hitch_count;
    times->hitch_cost_ns = 0;
    for (size_t i = 0; i < hitch_count; i++)
        times->hitch_cost_ns =
            tkl_add_clamped(times->hitch_cost_ns, longest[i].measure - budget_ns);
}

static void measure(struct tkl_frame_times *times, int64_t budget_ns)
{
    for (size_t i = 0; i < times->frames.count; i++)
        times->total_ns = tkl_add_clamped(times->total_ns, times->frames.items[i].dur);
    tkl_frame_times_set_budget(
        times, budget_ns ? budget_ns : tkl_mul_clamped(tkl_frame_times_percentile(times, 50), 2));
}

bool tkl_default_series(struct tkl_str *series, struct tkl_trace *trace,
                        const struct tkl_filter *filter)
{
    struct tkl_frame_times times = {0};
    bool counted = count_series(&times, trace, filter);
    if (counted && pick_series(&times, trace, NULL, NULL) && times.series)
        *series = tkl_name_text(tkl_trace_name(trace, times.series));
    free(times.all_series.items);
    return counted;
}

bool tkl_frame_times_init(struct tkl_frame_times *times, struct tkl_trace *trace,
                          const struct tkl_filter *filter, const struct tkl_frame_options *options,
                          struct tkl_error *err)
{
    *times = (struct tkl_frame_times){0};
    if (!count_series(times, trace, filter))
        return tkl_fail_memory(err);
    if (!pick_series(times, trace, options->series, err))
        return false;
    if (!gather(times, trace, filter) || !measure_rate(times) ||
        (times->frames.count && !find_unfinished(times, trace, filter)))
        return tkl_fail_memory(err);
    if (times->frames.count)
        measure(times, options->budget_ns);
    return tkl_trace_check(trace, err);
}

void tkl_frame_times_deinit(struct tkl_frame_times *times)
{
    free(times->all_series.items);
    free(times->frames.items);
    free(times->longest.items);
}

int64_t tkl_frame_times_percentile(const struct tkl_frame_times *times, unsigned percent)
{
    size_t count = times->longest.count;
    return times->longest.items[count - 1 - tkl_percentile_index(count, percent)].measure;
}

// The ladder of round numbers above `ns`. Each is a list of steps through a decade, in hundredths.
static int64_t next_rung(const uint16_t *steps, int64_t ns)
{
    for (int64_t decade = 1; decade < INT64_MAX / 10; decade *= 10) {
        for (const uint16_t *step = steps; *step; step++) {
            int64_t rung = tkl_scale(decade, *step, 100);
            if (rung > ns)
                return rung;
        }
    }
    return INT64_MAX;
}

// Returns 0 if that ladder needs too many bins. With `force`, the last bin takes all the rest.
static size_t fill_bins(const struct tkl_frame_times *times, const uint16_t *steps, bool force,
                        struct tkl_frame_bin *bins)
{
    size_t count = 0, left = times->longest.count;
    int64_t from_ns = 0;
    while (left) {
        int64_t to_ns = next_rung(steps, from_ns);
        if (count + 1 == TKL_MAX_FRAME_BINS && to_ns <= times->longest.items[0].measure) {
            if (!force)
                return 0;
            to_ns = next_rung(steps, times->longest.items[0].measure);
        }
        struct tkl_frame_bin bin = {from_ns, to_ns};
        for (; left && (times->longest.items[left - 1].measure < to_ns || to_ns == INT64_MAX);
             left--)
            bin.count++;
        if (!bin.count && count && !bins[count - 1].count)
            bins[count - 1].to_ns = to_ns; // a gap takes one line, however wide
        else if (bin.count || count)
            bins[count++] = bin;
        from_ns = to_ns;
    }
    return count;
}

size_t tkl_frame_times_histogram(const struct tkl_frame_times *times,
                                 struct tkl_frame_bin bins[TKL_MAX_FRAME_BINS])
{
    static const uint16_t ladders[][27] = {
        {100, 110, 120, 130, 140, 150, 160, 170, 180, 200, 220, 240, 260,
         280, 300, 330, 360, 400, 450, 500, 550, 600, 650, 700, 800, 900},
        {100, 120, 150, 200, 250, 300, 400, 500, 600, 800},
        {100, 150, 200, 300, 500, 700},
        {100, 200, 500},
    };
    size_t count = 0;
    for (size_t i = 0; !count && i < TKL_COUNT_OF(ladders); i++)
        count = fill_bins(times, ladders[i], i + 1 == TKL_COUNT_OF(ladders), bins);
    return count;
}
