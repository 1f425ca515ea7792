// Finds the pace of each run: see contrast.h.
#pragma once

#include "analysis/diff/contrast.h"

// Fewer zones than this cannot tell the machine from a change to one of them.
#define TKL_PACE_LEAST_ZONES 3

// Whether the zone has the measure all through every run, and so is a witness to the pace.
bool tkl_pace_is_witness(const struct tkl_diff *diff, const struct tkl_diff_record *records,
                         enum tkl_change_measure measure);

// Both fill in a pace for each run.

// The median over the witnesses. False if they are too few.
bool tkl_pace_of_times(struct tkl_pace *paces, const struct tkl_diff *diff,
                       enum tkl_change_measure measure);
void tkl_pace_of_calls(struct tkl_pace *paces, const struct tkl_diff *diff);
