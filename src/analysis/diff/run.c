#include "analysis/diff/run.h"

#include <math.h>

#include "analysis/diff/statistics.h"
#include "analysis/durations.h"

void tkl_diff_deinit(struct tkl_diff *diff)
{
    free(diff->changes.items);
    free(diff->doubts.items);
    free(diff->runs.items);
    free(diff->zones.items);
    tkl_map_deinit(&diff->zone_numbers);
    tkl_arena_deinit(&diff->arena);
}

bool tkl_diff_begin_run(struct tkl_diff *diff, const struct tkl_diff_run *run)
{
    return tkl_array_push(&diff->runs, *run);
}

// Never 0, so that it has a logarithm.
static double per_call(struct tkl_diff_cell cell)
{
    return fmax((double)cell.self_ns / (double)cell.calls, 1);
}

static bool make_room(struct tkl_diff_series *series, size_t count, struct tkl_arena *arena)
{
    series->count = count;
    return !count || (series->points = tkl_arena_new(arena, struct tkl_diff_point, count));
}

// The single frames in which a zone ran.
struct singles {
    double times[TKL_DIFF_SAMPLES];
    uint8_t stretches[TKL_DIFF_SAMPLES];
    size_t count;
};

static bool measure_batches(struct tkl_diff_series *series, struct singles *singles, double share,
                            struct tkl_arena *arena)
{
    size_t batches = TKL_MIN(singles->count, TKL_DIFF_STRETCHES);
    if (!make_room(series, batches, arena))
        return false;
    double levels[TKL_DIFF_STRETCHES];
    for (size_t i = 0; i < batches; i++) {
        size_t first = i * singles->count / batches, end = (i + 1) * singles->count / batches;
        levels[i] = log(tkl_quantile(singles->times + first, end - first, share));
        series->level += levels[i] / (double)batches;
        series->points[i].stretch = singles->stretches[(first + end) / 2];
    }
    for (size_t i = 0; i < batches; i++)
        series->points[i].offset = (float)(levels[i] - series->level);
    return true;
}

// By nearest rank, as in the other reports, so that it is a time that some frame had.
static double percentile_of(struct singles *singles, unsigned percent)
{
    return tkl_select(singles->times, singles->count,
                      tkl_percentile_index(singles->count, percent));
}

static bool measure_quantiles(struct tkl_diff_record *record, const struct tkl_diff_run *run,
                              const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct singles singles;
    singles.count = 0;
    for (size_t i = 0; i < run->sample_count; i++) {
        if (cells->samples[i].calls) {
            singles.times[singles.count] = per_call(cells->samples[i]);
            singles.stretches[singles.count++] = run->sample_stretch[i];
        }
    }
    record->samples = singles.count;
    if (singles.count) {
        struct singles reordered = singles;
        record->quantiles_ns[TKL_CHANGE_MEDIAN] = percentile_of(&reordered, 50);
        record->quantiles_ns[TKL_CHANGE_LOW] = percentile_of(&reordered, 10);
    }
    // A batch of fewer than nine has no tenth percentile.
    return measure_batches(&record->series[TKL_CHANGE_MEDIAN], &singles, 0.5, arena) &&
           (singles.count / TKL_DIFF_STRETCHES < 9 ||
            measure_batches(&record->series[TKL_CHANGE_LOW], &singles, 0.1, arena));
}

// A ratio of two sums. A point is its stretch's pull on the ratio's logarithm, to first order.
static bool measure_mean(struct tkl_diff_record *record, const struct tkl_diff_run *run,
                         const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct tkl_diff_series *series = &record->series[TKL_CHANGE_MEAN];
    if (!make_room(series, record->stretches, arena))
        return false;
    double mean = per_call(record->total);
    double share_ns = mean * (double)record->total.calls / (double)record->stretches;
    series->level = log(mean);
    struct tkl_diff_point *point = series->points;
    for (size_t i = 0; i < run->stretch_count; i++) {
        struct tkl_diff_cell cell = cells->stretches[i];
        double excess_ns = (double)cell.self_ns - mean * (double)cell.calls;
        if (cell.calls)
            *point++ = (struct tkl_diff_point){(float)(excess_ns / share_ns), (uint8_t)i};
    }
    return true;
}

// Likewise.
static bool measure_calls(struct tkl_diff_record *record, struct tkl_diff_run *run,
                          const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct tkl_diff_series *series = &record->series[TKL_CHANGE_CALLS];
    double calls = (double)record->total.calls;
    struct tkl_diff_point **shared =
        &run->burst_points[record->series[TKL_CHANGE_MEAN].points[0].stretch];
    *series =
        (struct tkl_diff_series){log(calls / tkl_diff_divisor(run)), *shared, run->stretch_count};
    if (record->stretches == 1 && *shared)
        return true;
    if (!make_room(series, run->stretch_count, arena))
        return false;
    if (record->stretches == 1)
        *shared = series->points;
    for (size_t i = 0; i < series->count; i++) {
        double excess = (double)cells->stretches[i].calls / calls -
                        (double)run->stretch_frames[i] / (double)run->frame_count;
        series->points[i] =
            (struct tkl_diff_point){(float)(excess * (double)series->count), (uint8_t)i};
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return a == 1 || b <= 0 ? a : common_divisor(b, a % b);
}

static bool add_record(struct tkl_diff *diff, struct tkl_diff_record **records,
                       const struct tkl_diff_cells *cells)
{
    struct tkl_arena *arena = &diff->arena;
    if (!*records &&
        !(*records = tkl_arena_new(arena, struct tkl_diff_record, tkl_diff_run_count(diff))))
        return false;
    struct tkl_diff_run *run = &diff->runs.items[diff->runs.count - 1];
    struct tkl_diff_record *record = &(*records)[diff->runs.count - 1];
    for (size_t i = 0; i < run->stretch_count; i++) {
        struct tkl_diff_cell cell = cells->stretches[i];
        record->total.self_ns = tkl_add_clamped(record->total.self_ns, cell.self_ns);
        record->total.calls += cell.calls;
        record->stretches += cell.calls > 0;
        run->tick_ns = common_divisor(run->tick_ns, cell.self_ns);
    }
    return !record->stretches ||
           (measure_quantiles(record, run, cells, arena) &&
            measure_mean(record, run, cells, arena) && measure_calls(record, run, cells, arena));
}

bool tkl_diff_add_frames(struct tkl_diff *diff, const struct tkl_diff_cells *cells)
{
    return add_record(diff, &diff->frames, cells);
}

static bool keep_text(struct tkl_diff *diff, struct tkl_str *text)
{
    return !text->data || (text->data = tkl_arena_copy(&diff->arena, *text));
}

bool tkl_diff_add_zone(struct tkl_diff *diff, struct tkl_str name, struct tkl_str place,
                       const struct tkl_diff_cells *cells)
{
    uint64_t hash = tkl_str_hash(name), salt = tkl_str_hash(place);
    for (size_t number; (number = tkl_map_get(&diff->zone_numbers, hash, salt)); salt++) {
        struct tkl_diff_zone *zone = &diff->zones.items[number - 1];
        // No name at all and an empty one are two zones, as in the other reports.
        if (tkl_str_equal(zone->name, name) && !zone->name.data == !name.data &&
            tkl_str_equal(zone->place, place) && !zone->records[diff->runs.count - 1].stretches)
            return add_record(diff, &zone->records, cells);
    }
    struct tkl_diff_zone zone = {name, place};
    return keep_text(diff, &zone.name) && keep_text(diff, &zone.place) &&
           add_record(diff, &zone.records, cells) && tkl_array_push(&diff->zones, zone) &&
           tkl_map_set(&diff->zone_numbers, hash, salt, diff->zones.count);
}
