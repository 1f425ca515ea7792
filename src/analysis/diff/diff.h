// What differs between two sets of runs by more than noise. Each run is boiled down as it is added,
// so only one trace need be open at a time. docs/methods/diff.md has the method.
#pragma once

#include "analysis/frame_times.h"
#include "model/name_table.h"

enum tkl_side {
    TKL_BEFORE,
    TKL_AFTER,
};

enum tkl_change_subject {
    TKL_CHANGE_FRAME,
    TKL_CHANGE_ALL_ZONES,
    TKL_CHANGE_ZONE,
};

enum tkl_change_measure {
    TKL_CHANGE_MEDIAN,   // the self time of a call, in a usual frame
    TKL_CHANGE_LOW,      // the same in a quick frame, which a busy machine disturbs least
    TKL_CHANGE_MEAN,     // its mean, which also feels rare slow calls
    TKL_CHANGE_CALLS,    // in a frame
    TKL_CHANGE_PRESENCE, // the zone is on one side only; measured as calls, with no interval
};

// Of after over before, as logarithms.
struct tkl_interval {
    double estimate, low, high;
};

// Without frames, read "a run" for "a frame".
struct tkl_change {
    enum tkl_change_subject subject;
    enum tkl_change_measure measure;
    struct tkl_str name, place; // of a zone; see tkl_track_place
    double values[2];           // by side, as measured: nanoseconds or calls
    struct tkl_interval ratio;  // for a zone, without what the machine's speed explains
    double cost_ns;             // added to a frame
    double part;                // the share of a run that the figures are of; 0 for all of it
};

struct tkl_diff_options {
    double threshold; // the least change worth listing: 0.05 is 5%
    double run_noise; // how far whole runs stray, as a standard deviation, until runs show it
};

#define TKL_DIFF_DEFAULTS ((struct tkl_diff_options){.threshold = 0.05, .run_noise = 0.05})

// Set `run_counts` and leave the rest zero. Add all the runs, those before first, then compare.
struct tkl_diff {
    size_t run_counts[2];

    TKL_ARRAY(struct tkl_change) changes; // those of the whole first, then by size of cost
    // Large as measured, but not beyond noise, and so with no interval. In the same order.
    TKL_ARRAY(struct tkl_change) doubts;
    size_t zone_count;   // names, on either side
    size_t rare_count;   // of those, seen too seldom to judge
    double usual_margin; // a logarithm: the least change of time that shows in half the zones, or 0
    bool has_overall;    // there are zones enough for:
    struct tkl_interval overall; // how their usual times moved together

    TKL_ARRAY(struct tkl_diff_run) runs;
    TKL_ARRAY(struct tkl_diff_zone) zones;
    size_t regular_count; // of those that run in every stretch, which the comparison puts first
    struct tkl_diff_record *frames; // by run
    struct tkl_name_table names;
    TKL_ARRAY(uint32_t) last_zone_of; // by name; zones count from 1
    struct tkl_arena arena, passing;  // the second is for records that are made on demand
};

void tkl_diff_deinit(struct tkl_diff *diff);

// Either every run has frames or none has.
bool tkl_diff_add_trace(struct tkl_diff *diff, struct tkl_trace *trace,
                        const struct tkl_filter *filter, const struct tkl_frame_times *frames,
                        struct tkl_error *err);

bool tkl_diff_compare(struct tkl_diff *diff, const struct tkl_diff_options *options,
                      struct tkl_error *err);
