// A change that holds for only part of a run. A contrast takes that for the run's own noise, the
// more so the larger it is. Here each side in turn is held against the range and the noise of the
// other, so a phase that both have, wherever it falls, is no change.
#pragma once

#include "analysis/diff/contrast.h"

struct tkl_part {
    double share;     // of the stretches of the side that stands out
    double values[2]; // by side, as measured: the middle one of those stretches, or of all
    struct tkl_interval ratio;
};

// What the zone's own stretches cannot show.
struct tkl_part_noise {
    struct tkl_variance stray; // of the difference between two runs
    double least_drift;        // the variance of a stretch about its run
    double limit;              // see tkl_normal_limit
};

// Of the median or the calls. False if no part stands out.
bool tkl_part_find(struct tkl_part *part, const struct tkl_diff *diff,
                   const struct tkl_diff_record *records, enum tkl_change_measure measure,
                   const struct tkl_pace *paces, struct tkl_part_noise noise);
