// Gathers what rules need to know of their subjects, in one pass for all of them.
#pragma once

#include "analysis/check/losses.h"
#include "analysis/check/values.h"
#include "analysis/selection.h"
#include "base/map.h"

// Of durations, or for a counter of keys that are in the order of its values.
struct tkl_extent {
    int64_t count, min, max, sum;
};

enum tkl_ending {
    TKL_ENDED,
    TKL_OPEN, // measured by how long it is known to have run
    TKL_ENDINGS,
};

struct tkl_gathered {
    struct tkl_extent extents[TKL_ENDINGS];
    int64_t total_ns;      // as in `top`: within the filter's times, and counting recursion once
    bool total_may_grow;   // an open one was last seen before the end of those times
    int64_t covered_until; // the latest end in the block in hand
};

// A subject, which several rules may share.
struct tkl_gauge {
    struct tkl_rule_subject subject;
    bool keeps_values;
    uint32_t next; // one more than the index of another gauge with the same name, or 0

    bool is_named; // the trace has the name, if not as this kind of thing
    bool damaged;  // a block that may have held some of it could not be read
    struct tkl_gathered gathered;
    tkl_amount counter_sum;
    int64_t not_numbers;
    int64_t hitch_ns;
};

// Set the first group and leave the rest zero; prepare, add subjects, run, and deinit.
struct tkl_survey {
    struct tkl_trace *trace;
    const struct tkl_filter *filter;
    int64_t hitch_ns;       // 0 picks twice the median
    bool frames_are_zones;  // so what bears on zones bears on them
    struct tkl_str allowed; // as for tkl_losses_bearing_on

    TKL_ARRAY(struct tkl_gauge) gauges;
    struct tkl_map gauge_by_hash;
    uint32_t *gauge_by_name; // like `next`
    struct tkl_selection blocks[TKL_SUBJECT_KINDS];
    struct tkl_bearing bearings[TKL_SUBJECT_KINDS];
    _Atomic uint8_t *kinds_by_name; // a bit for each kind of subject that was met under a name
    struct tkl_value_store stores[TKL_MAX_WORKERS]; // a set for each gauge and ending
    size_t store_count;
};

// Reads the names and the index for these kinds of subject, a bit for each, and notes the losses.
// Call it before reading any block.
bool tkl_survey_prepare(struct tkl_survey *survey, unsigned kinds, struct tkl_error *err);
// Finds or adds the subject's gauge. False when memory runs out.
bool tkl_survey_add(struct tkl_survey *survey, struct tkl_rule_subject subject, size_t *index);
bool tkl_survey_run(struct tkl_survey *survey, struct tkl_error *err);
void tkl_survey_deinit(struct tkl_survey *survey);

// The values of a gauge that keeps them, for the endings from `first` to `last`.
struct tkl_value_view tkl_survey_values(const struct tkl_survey *survey, size_t gauge,
                                        enum tkl_ending first, enum tkl_ending last);

// Turns the bits of a double into a key with the same order, and back.
static inline int64_t tkl_flip_real(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

// For the passes. Each reads the blocks of its kind.

bool tkl_survey_zones(struct tkl_survey *survey, struct tkl_error *err);
bool tkl_survey_frames(struct tkl_survey *survey, struct tkl_error *err);
bool tkl_survey_counters(struct tkl_survey *survey, struct tkl_error *err);

// The first gauge of this kind with this name, or NULL. Notes that the name was met.
struct tkl_gauge *tkl_survey_meet(struct tkl_survey *survey, enum tkl_subject_kind kind,
                                  int64_t name);

#define TKL_NO_EXTENT ((struct tkl_extent){.min = INT64_MAX, .max = INT64_MIN})

static inline void tkl_extent_merge(struct tkl_extent *extent, struct tkl_extent more)
{
    extent->count += more.count;
    extent->min = TKL_MIN(extent->min, more.min);
    extent->max = TKL_MAX(extent->max, more.max);
    extent->sum = tkl_add_clamped(extent->sum, more.sum);
}

static inline size_t tkl_set_index(size_t gauge, enum tkl_ending ending)
{
    return gauge * TKL_ENDINGS + ending;
}

static inline bool tkl_survey_note(struct tkl_survey *survey, unsigned worker, size_t gauge,
                                   struct tkl_gathered *gathered, enum tkl_ending ending,
                                   int64_t value, struct tkl_error *err)
{
    tkl_extent_merge(&gathered->extents[ending], (struct tkl_extent){1, value, value, value});
    return !survey->gauges.items[gauge].keeps_values ||
           tkl_value_store_add(&survey->stores[worker], tkl_set_index(gauge, ending), value, err);
}

static inline int64_t tkl_time_selected(const struct tkl_filter *filter, int64_t ts, int64_t end_ts)
{
    return TKL_MAX(tkl_sub_clamped(TKL_MIN(end_ts, filter->to_ts), TKL_MAX(ts, filter->from_ts)),
                   0);
}
