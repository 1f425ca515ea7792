// One measure of one zone, after against before, beside the pace of the runs: what moves all zones
// at once. For times that is the machine's speed. For calls it is the length of a frame, since a
// zone that runs by the clock runs more often in a longer one.
#pragma once

#include "analysis/diff/run.h"
#include "analysis/diff/statistics.h"

// Of one run, as logarithms.
struct tkl_pace {
    double level;
    double offsets[TKL_DIFF_STRETCHES]; // from the level; they add up to 0
};

struct tkl_contrast {
    double levels[2]; // by side
    // How much of their difference the pace explains: most likely, and at either extreme.
    struct tkl_interval paced;
    // Variances of that difference. One that could not be measured has no degrees of freedom.
    struct tkl_variance within, between; // from the noise within runs, and from run to run
    double drift;   // the variance of a stretch about its run, without the pace
    bool is_fitful; // the zone misses some stretch
};

// `records` and `paces` go by run; `paces` may be NULL. False if some run lacks the measure.
bool tkl_contrast_init(struct tkl_contrast *contrast, const struct tkl_diff *diff,
                       const struct tkl_diff_record *records, enum tkl_change_measure measure,
                       const struct tkl_pace *paces);

// What turns the variance of one run into that of the difference between the sides.
static inline double tkl_contrast_scale(const struct tkl_diff *diff)
{
    return 1 / (double)diff->run_counts[TKL_BEFORE] + 1 / (double)diff->run_counts[TKL_AFTER];
}
