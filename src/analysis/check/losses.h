// Which of a trace's losses can bear on a rule. One that is not known to be harmless does.
#pragma once

#include "analysis/check/rule.h"
#include "model/trace.h"

// Each is the name of a row of `stats`, valid for as long as the trace, or NULL.
struct tkl_bearing {
    const char *omits;    // some of the subject may be missing
    const char *distorts; // its times or values may be wrong
};

#define TKL_DAMAGED_BLOCKS "damaged_blocks"

// Of the losses found so far, less those in `allowed`, a list with commas. `kinds` has a bit for
// each tkl_subject_kind that the subject is made from.
struct tkl_bearing tkl_losses_bearing_on(struct tkl_trace *trace, unsigned kinds,
                                         struct tkl_str allowed);
