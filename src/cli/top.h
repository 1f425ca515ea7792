// The listings of tickline top. A `limit` of 0 is none.
#pragma once

#include "analysis/call_tree.h"
#include "analysis/profile.h"
#include "base/units.h"
#include "cli/report.h"

bool tkl_top_zones(struct tkl_report *report, const struct tkl_profile_options *options,
                   bool as_tree, struct tkl_error *err);
// The order is by self or by total.
bool tkl_top_samples(struct tkl_report *report, const struct tkl_profile_options *options,
                     bool as_tree, struct tkl_error *err);

// What they share.

// A tree of zones is in nanoseconds and has counts; one of samples has neither. False when memory
// runs out.
bool tkl_top_print_tree(struct tkl_report *report, struct tkl_call_tree *tree, bool of_samples,
                        size_t limit);

static inline void tkl_top_print_remainder(const struct tkl_report *report, size_t shown,
                                           size_t all, const char *what)
{
    if (report->format == TKL_FORMAT_TABLE && shown < all)
        printf("%s%s more %s; --limit 0 lists them all.%s\n", tkl_style(TKL_STYLE_DIM),
               tkl_label_count((int64_t)(all - shown)).text, what, tkl_style(TKL_STYLE_PLAIN));
}
