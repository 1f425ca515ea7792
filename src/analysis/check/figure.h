// What a trace says of each rule's subject. Where data is missing, that is a range.
#pragma once

#include "analysis/check/rule.h"
#include "model/filter.h"

struct tkl_range {
    tkl_amount low, high;
};

// Its text is in the arena that was given, or NULL, so a figure outlives its trace.
struct tkl_figure {
    tkl_amount value;          // of what ended, moved into `recorded`
    struct tkl_range recorded; // however the unfinished ones end
    struct tkl_range possible; // and whatever was lost
    int64_t unfinished;
    const char *loss;  // that bears on it
    bool is_one_sided; // more data could move the value one way only

    bool found;
    bool filtered_out;     // perhaps, if not found
    const char *name;      // of the subject: for frames, the series that was picked
    const char *near_name; // if not found
};

struct tkl_figure_options {
    const char *series;    // NULL picks `game`, else the series with most frames
    int64_t hitch_ns;      // 0 picks twice the median
    bool frames_are_zones; // made by tkl_use_zone_as_frame
    const char *allowed;   // losses to overlook, with commas: rows of `stats`, and `unfinished`
    bool is_baseline;      // so only the rules that refer to one need a figure
};

// Fills in a figure for each rule.
bool tkl_measure_rules(struct tkl_figure *figures, const struct tkl_rule *rules, size_t count,
                       struct tkl_trace *trace, const struct tkl_filter *filter,
                       const struct tkl_figure_options *options, struct tkl_arena *arena,
                       struct tkl_error *err);
