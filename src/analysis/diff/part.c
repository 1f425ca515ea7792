#include "analysis/diff/part.h"

#include <math.h>

#include "analysis/diff/pace.h"

enum {
    STRETCHES = TKL_DIFF_STRETCHES,
    LEAST_STRETCHES = 4, // fewer may be a warm-up, or one disturbance
};

struct search {
    const struct tkl_diff *diff;
    const struct tkl_diff_record *records;
    enum tkl_change_measure measure;
    const struct tkl_pace *paces;
    enum tkl_side side; // that stands out
    double sign;        // 1 if it does so upwards, else -1
};

// The points of a sum are to first order. This gives the logarithm that one stands for.
static double exact_offset(const struct tkl_diff_run *run, size_t stretch, double offset)
{
    double weight = (double)(STRETCHES * run->stretch_frames[stretch]) / (double)run->frame_count;
    return log(fmax(1 + offset / weight, 1e-9));
}

// A run's stretches as logarithms, less `slope` times the pace, and turned so that the part is
// high.
static void get_levels(double *levels, const struct search *search, size_t run, double slope)
{
    const struct tkl_diff_series *series = &search->records[run].series[search->measure];
    const struct tkl_pace *pace = &search->paces[run];
    for (size_t i = 0; i < STRETCHES; i++) {
        double own = series->points[i].offset, paced = pace->offsets[series->points[i].stretch];
        if (search->measure == TKL_CHANGE_CALLS) {
            own = exact_offset(&search->diff->runs.items[run], i, own);
            paced = exact_offset(&search->diff->runs.items[run], i, paced);
        }
        levels[i] = search->sign * (series->level + own - slope * (pace->level + paced));
    }
}

static double variance_of(const double *levels)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < STRETCHES; i++)
        mean += levels[i] / STRETCHES;
    for (size_t i = 0; i < STRETCHES; i++)
        squares += (levels[i] - mean) * (levels[i] - mean);
    return squares / (STRETCHES - 1);
}

// The same from the differences between neighbours, on which a few steps have no effect.
static double roughness_of(const double *levels)
{
    double steps[STRETCHES - 1];
    for (size_t i = 0; i < STRETCHES - 1; i++)
        steps[i] = fabs(levels[i + 1] - levels[i]);
    double deviation = tkl_median(steps, STRETCHES - 1) / 0.6745;
    return deviation * deviation / 2;
}

// The two sides, for one slope.
struct view {
    double reach;           // that enough stretches have in every run of the side that stands out
    double ceiling, middle; // of the other side
    double drifts[2];       // by side
};

static struct view view_of(const struct search *search, double slope)
{
    struct view view = {INFINITY, -INFINITY};
    for (size_t run = 0; run < search->diff->runs.count; run++) {
        enum tkl_side side = tkl_diff_side(search->diff, run);
        double levels[STRETCHES], peers = (double)search->diff->run_counts[side];
        get_levels(levels, search, run, slope);
        view.drifts[side] += (side == search->side ? roughness_of : variance_of)(levels) / peers;
        if (side == search->side) {
            double share = 1 - LEAST_STRETCHES / (STRETCHES + 1.0);
            view.reach = fmin(view.reach, tkl_quantile(levels, STRETCHES, share));
        } else {
            view.ceiling = fmax(view.ceiling, tkl_quantile(levels, STRETCHES, 1));
            view.middle += tkl_median(levels, STRETCHES) / peers;
        }
    }
    return view;
}

// The middle level, for `slope`, of the stretches that are at least `least` for `usual_slope`.
static double level_of_part(const struct search *search, double slope, double usual_slope,
                            double least, double *share)
{
    double level = 0, peers = (double)search->diff->run_counts[search->side];
    *share = 0;
    for (size_t run = 0; run < search->diff->runs.count; run++) {
        if (tkl_diff_side(search->diff, run) != search->side)
            continue;
        double usual[STRETCHES], levels[STRETCHES];
        get_levels(usual, search, run, usual_slope);
        get_levels(levels, search, run, slope);
        size_t count = 0;
        for (size_t i = 0; i < STRETCHES; i++) {
            if (usual[i] >= least)
                levels[count++] = levels[i];
        }
        level += tkl_median(levels, count) / peers;
        *share += (double)count / STRETCHES / peers;
    }
    return level;
}

// A wait has two times, for when it blocks and when it need not, and which is its median turns on
// the scheduler. Then the other side's mean or its quick frames lie far towards the part as well.
static bool is_other_mood(const struct search *search, double gap)
{
    enum tkl_change_measure tail = search->sign > 0 ? TKL_CHANGE_MEAN : TKL_CHANGE_LOW;
    for (size_t run = 0; run < search->diff->runs.count; run++) {
        const struct tkl_diff_series *series = search->records[run].series;
        if (tkl_diff_side(search->diff, run) != search->side && series[tail].count &&
            search->sign * (series[tail].level - series[TKL_CHANGE_MEDIAN].level) >
                fmax(gap / 2, log(2)))
            return true;
    }
    return false;
}

// A step spoils the fit of a slope, so the part must stand out for any: a time may follow the
// machine not at all or twice as strongly as most, and calls may follow the clock or not.
static bool stands_out(struct tkl_part *part, const struct search *search,
                       struct tkl_part_noise noise)
{
    size_t usual = search->measure == TKL_CHANGE_CALLS ? 0 : 1, slopes = usual + 2;
    struct view views[3];
    double gap = INFINITY;
    for (size_t slope = 0; slope < slopes; slope++) {
        views[slope] = view_of(search, (double)slope);
        gap = fmin(gap, views[slope].reach - views[slope].ceiling);
        if (!(gap > 0))
            return false;
    }
    struct tkl_variance variance = noise.stray;
    for (size_t side = 0; side < 2; side++) {
        double drift = fmin(views[0].drifts[side], views[1].drifts[side]);
        variance = tkl_variance_add(
            variance, (struct tkl_variance){fmax(drift, noise.least_drift), STRETCHES - 1});
    }
    double margin = tkl_margin(variance, noise.limit);
    if (gap <= margin || (search->measure == TKL_CHANGE_MEDIAN && is_other_mood(search, gap)))
        return false;
    double least = (views[usual].reach + views[usual].middle) / 2;
    double sign = search->side == TKL_AFTER ? search->sign : -search->sign;
    part->ratio = (struct tkl_interval){0, INFINITY, -INFINITY};
    for (size_t slope = 0; slope < slopes; slope++) {
        double level = level_of_part(search, (double)slope, (double)usual, least, &part->share);
        double change = sign * (level - views[slope].middle);
        part->ratio.low = fmin(part->ratio.low, change - margin);
        part->ratio.high = fmax(part->ratio.high, change + margin);
        if (slope == usual)
            part->ratio.estimate = change;
        if (slope == 0) {
            part->values[search->side] = exp(search->sign * level);
            part->values[!search->side] = exp(search->sign * views[0].middle);
        }
    }
    return true;
}

bool tkl_part_find(struct tkl_part *part, const struct tkl_diff *diff,
                   const struct tkl_diff_record *records, enum tkl_change_measure measure,
                   const struct tkl_pace *paces, struct tkl_part_noise noise)
{
    for (size_t run = 0; run < diff->runs.count; run++) {
        if (records[run].series[measure].count < STRETCHES ||
            (measure == TKL_CHANGE_CALLS && diff->runs.items[run].step_ns))
            return false;
    }
    if (!paces || !tkl_pace_is_witness(diff, records, measure))
        return false;
    for (size_t way = 0; way < 4; way++) {
        struct search search = {
            diff, records, measure, paces, way % 2 ? TKL_BEFORE : TKL_AFTER, way < 2 ? 1 : -1};
        if (stands_out(part, &search, noise))
            return true;
    }
    return false;
}
