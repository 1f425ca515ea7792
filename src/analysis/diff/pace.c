#include "analysis/diff/pace.h"

#include <math.h>

#define ENOUGH_WITNESSES 500

bool tkl_pace_is_witness(const struct tkl_diff *diff, const struct tkl_diff_record *records,
                         enum tkl_change_measure measure)
{
    for (size_t run = 0; run < diff->runs.count; run++) {
        size_t stretches = diff->runs.items[run].stretch_count;
        if (records[run].stretches < stretches || records[run].series[measure].count < stretches)
            return false;
    }
    return true;
}

static double level_among_runs(const struct tkl_diff *diff, const struct tkl_diff_record *records,
                               enum tkl_change_measure measure, size_t run)
{
    double level = records[run].series[measure].level;
    for (size_t other = 0; other < diff->runs.count; other++)
        level -= records[other].series[measure].level / (double)diff->runs.count;
    return level;
}

static double swing_of(const struct tkl_diff *diff, const struct tkl_diff_record *records,
                       enum tkl_change_measure measure)
{
    double squares = 0;
    for (size_t run = 0; run < diff->runs.count; run++) {
        const struct tkl_diff_series *series = &records[run].series[measure];
        for (size_t i = 0; i < series->count; i++)
            squares += (double)series->points[i].offset * series->points[i].offset;
    }
    return sqrt(squares);
}

// Waits swing far more than work does, and would sway a small vote. Returns how many are left.
static size_t keep_steady(const struct tkl_diff_record **witnesses, size_t count,
                          const struct tkl_diff *diff, enum tkl_change_measure measure)
{
    double swings[ENOUGH_WITNESSES];
    for (size_t i = 0; i < count; i++)
        swings[i] = swing_of(diff, witnesses[i], measure);
    double share = fmax(0.5, TKL_PACE_LEAST_ZONES / (double)(count + 1));
    double most = 2 * tkl_quantile(swings, count, share);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (swing_of(diff, witnesses[i], measure) <= most)
            witnesses[kept++] = witnesses[i];
    }
    return kept;
}

bool tkl_pace_of_times(struct tkl_pace *paces, const struct tkl_diff *diff,
                       enum tkl_change_measure measure)
{
    const struct tkl_diff_record *witnesses[ENOUGH_WITNESSES];
    size_t all = 0, count = 0;
    for (size_t i = 0; i < diff->regular_count; i++)
        all += tkl_pace_is_witness(diff, diff->zones.items[i].records, measure);
    for (size_t i = 0, seen = 0; i < diff->regular_count; i++) {
        const struct tkl_diff_record *records = diff->zones.items[i].records;
        if (tkl_pace_is_witness(diff, records, measure) && seen++ * ENOUGH_WITNESSES >= count * all)
            witnesses[count++] = records;
    }
    if (count < TKL_PACE_LEAST_ZONES)
        return false;
    count = keep_steady(witnesses, count, diff, measure);
    double values[ENOUGH_WITNESSES];
    for (size_t run = 0; run < diff->runs.count; run++) {
        for (size_t i = 0; i < count; i++)
            values[i] = level_among_runs(diff, witnesses[i], measure, run);
        paces[run] = (struct tkl_pace){tkl_median(values, count)};
        size_t stretches = diff->runs.items[run].stretch_count;
        double sum = 0;
        for (size_t stretch = 0; stretch < stretches; stretch++) {
            for (size_t i = 0; i < count; i++)
                values[i] = witnesses[i][run].series[measure].points[stretch].offset;
            paces[run].offsets[stretch] = tkl_median(values, count);
            sum += paces[run].offsets[stretch];
        }
        for (size_t stretch = 0; stretch < stretches; stretch++)
            paces[run].offsets[stretch] -= sum / (double)stretches;
    }
    return true;
}

void tkl_pace_of_calls(struct tkl_pace *paces, const struct tkl_diff *diff)
{
    for (size_t i = 0; i < diff->runs.count; i++) {
        const struct tkl_diff_run *run = &diff->runs.items[i];
        double duration_ns = fmax((double)run->duration_ns, 1);
        paces[i] = (struct tkl_pace){log(duration_ns / tkl_diff_divisor(run))};
        // Steps are all of one length, and tell nothing of who follows the clock.
        for (size_t stretch = 0; !run->step_ns && stretch < run->stretch_count; stretch++) {
            double excess = (double)run->stretch_ns[stretch] / duration_ns -
                            (double)run->stretch_frames[stretch] / (double)run->frame_count;
            paces[i].offsets[stretch] = excess * (double)run->stretch_count;
        }
    }
}
