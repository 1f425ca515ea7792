#include "analysis/diff/contrast.h"

#include <math.h>

#define LEAST_POINTS 5       // in a run, to learn its noise from
#define STEP_TOLERANCE 0.025 // half a stretch, by the end of a run
#define SLOPE_ERRORS 1.5
#define SLOPE_SPREAD 0.25 // of the zones about the usual slope

// How strongly the series follows the pace within runs. Work follows it fully and a sleep not at
// all, so the slope is somewhere from 0 to 1 until the runs show otherwise.
static struct tkl_interval fit_slope(const struct tkl_diff *diff,
                                     const struct tkl_diff_record *records,
                                     enum tkl_change_measure measure, const struct tkl_pace *paces)
{
    double xx = 0, xy = 0, yy = 0, freedom = -1;
    for (size_t run = 0; run < diff->runs.count; run++) {
        const struct tkl_diff_series *series = &records[run].series[measure];
        double x_sum = 0;
        for (size_t i = 0; i < series->count; i++) {
            double x = paces[run].offsets[series->points[i].stretch], y = series->points[i].offset;
            x_sum += x;
            xx += x * x;
            xy += x * y;
            yy += y * y;
        }
        xx -= x_sum * x_sum / (double)series->count;
        freedom += (double)series->count - 1;
    }
    double usual = measure == TKL_CHANGE_CALLS ? 0 : 1;
    if (xx < 1e-9 || freedom < LEAST_POINTS)
        return (struct tkl_interval){usual, 0, 1};
    double slope = xy / xx, variance = fmax(yy - slope * xy, 0) / freedom / xx;
    double margin = SLOPE_ERRORS * sqrt(variance), low = slope - margin, high = slope + margin;
    if (high > 0 && low < 1) {
        low = fmax(low, 0);
        high = fmin(high, 1);
    }
    // What sets runs apart need not be what moved within them, so the usual slope stays possible.
    low = fmin(low, usual);
    high = fmax(high, usual);
    double doubt = variance / (variance + SLOPE_SPREAD * SLOPE_SPREAD);
    double estimate = slope + doubt * (usual - slope);
    return (struct tkl_interval){fmin(fmax(estimate, low), high), low, high};
}

// A zone that runs in bursts meets only part of its run.
static double pace_met(const struct tkl_pace *pace, const struct tkl_diff_series *series)
{
    double sum = 0;
    for (size_t i = 0; i < series->count; i++)
        sum += pace->offsets[series->points[i].stretch];
    return pace->level + sum / (double)series->count;
}

// What is left of each point without the pace.
static void take_out_pace(double *rest, const struct tkl_diff_series *series,
                          const struct tkl_pace *pace, double slope)
{
    for (size_t i = 0; i < series->count; i++) {
        struct tkl_diff_point point = series->points[i];
        rest[i] = point.offset - (pace ? slope * pace->offsets[point.stretch] : 0);
    }
}

// Whether a stretch is the same part of the scene in every run.
static bool are_in_step(const struct tkl_diff *diff, const struct tkl_diff_record *records,
                        enum tkl_change_measure measure)
{
    double first = (double)diff->runs.items[0].frame_count;
    for (size_t run = 0; run < diff->runs.count; run++) {
        if (records[run].stretches < TKL_DIFF_STRETCHES ||
            records[run].series[measure].count < TKL_DIFF_STRETCHES ||
            fabs((double)diff->runs.items[run].frame_count / first - 1) > STEP_TOLERANCE)
            return false;
    }
    return true;
}

// A shape that all runs share is the scene's, and no noise. That holds only for the quantiles: the
// points of a sum hide how large a shared spike was.
static void measure_within(struct tkl_contrast *contrast, const struct tkl_diff *diff,
                           const struct tkl_diff_record *records, enum tkl_change_measure measure,
                           const struct tkl_pace *paces, double slope)
{
    size_t runs = diff->runs.count;
    double scene[TKL_DIFF_STRETCHES] = {0}, rest[TKL_DIFF_STRETCHES] = {0};
    bool paired = measure <= TKL_CHANGE_LOW && are_in_step(diff, records, measure);
    for (size_t run = 0; paired && run < runs; run++) {
        take_out_pace(rest, &records[run].series[measure], paces ? &paces[run] : NULL, slope);
        for (size_t i = 0; i < TKL_DIFF_STRETCHES; i++)
            scene[i] += rest[i] / (double)runs;
    }
    double kept = paired ? 1 - 1 / (double)runs : 1; // the scene takes this run's noise with it
    for (size_t run = 0; run < runs; run++) {
        const struct tkl_diff_series *series = &records[run].series[measure];
        take_out_pace(rest, series, paces ? &paces[run] : NULL, slope);
        for (size_t i = 0; i < series->count; i++) {
            rest[i] -= scene[i];
            contrast->drift += rest[i] * rest[i] / kept / (double)((series->count - 1) * runs);
        }
        double peers = (double)diff->run_counts[tkl_diff_side(diff, run)];
        struct tkl_variance noise = tkl_variance_of_mean(rest, series->count);
        noise = (struct tkl_variance){noise.value / kept / (peers * peers), noise.freedom * kept};
        contrast->within = tkl_variance_add(contrast->within, noise);
    }
}

bool tkl_contrast_init(struct tkl_contrast *contrast, const struct tkl_diff *diff,
                       const struct tkl_diff_record *records, enum tkl_change_measure measure,
                       const struct tkl_pace *paces)
{
    size_t runs = diff->runs.count, fewest = SIZE_MAX;
    for (size_t run = 0; run < runs; run++)
        fewest = TKL_MIN(fewest, records[run].series[measure].count);
    *contrast = (struct tkl_contrast){0};
    if (!fewest)
        return false;
    struct tkl_interval slope =
        paces ? fit_slope(diff, records, measure, paces) : (struct tkl_interval){0};
    if (fewest >= LEAST_POINTS)
        measure_within(contrast, diff, records, measure, paces, slope.estimate);
    double pace[2] = {0}, squares = 0;
    for (size_t run = 0; run < runs; run++) {
        const struct tkl_diff_series *series = &records[run].series[measure];
        enum tkl_side side = tkl_diff_side(diff, run);
        double weight = 1 / (double)diff->run_counts[side];
        contrast->levels[side] += weight * series->level;
        pace[side] += paces ? weight * pace_met(&paces[run], series) : 0;
        contrast->is_fitful |= records[run].stretches < diff->runs.items[run].stretch_count;
    }
    for (size_t run = 0; run < runs; run++) {
        const struct tkl_diff_series *series = &records[run].series[measure];
        enum tkl_side side = tkl_diff_side(diff, run);
        double stray = series->level - contrast->levels[side] -
                       (paces ? slope.estimate * (pace_met(&paces[run], series) - pace[side]) : 0);
        squares += stray * stray;
    }
    double freedom = (double)runs - 2, shift = pace[TKL_AFTER] - pace[TKL_BEFORE];
    if (runs > 2)
        contrast->between =
            (struct tkl_variance){squares / freedom * tkl_contrast_scale(diff), freedom};
    contrast->paced =
        (struct tkl_interval){slope.estimate * shift, fmin(slope.low * shift, slope.high * shift),
                              fmax(slope.low * shift, slope.high * shift)};
    return true;
}
