// Why a frame or a zone took longer than usual. docs/methods/why.md has the method.
#pragma once

#include "analysis/frame_times.h"
#include "analysis/why/subject.h"
#include "analysis/why/words.h"

// Text is kept with the verdict or the ranking that it belongs to.
struct tkl_cause {
    int64_t ns;
    const char *kind; // see tkl_finding_kind
    struct tkl_str text;
    size_t first_turn, turn_count;
};

// A thread on a cause's chain, and the longest time for which it was waited for.
struct tkl_turn {
    int64_t utid, ts, dur;
};

struct tkl_evidence {
    unsigned depth;
    struct tkl_str text;
    int64_t ns, usual_ns;
    int64_t calls; // TKL_NONE for what is no zone
    double usual_calls;
};

#define TKL_MOST_EVIDENCE 24

struct tkl_verdict {
    struct tkl_subject subject;
    struct tkl_str thread;
    int64_t usual_ns, excess_ns;
    int64_t compared_with; // how many others; with none, `usual_ns` is 0

    // Each of these adds up to the excess.
    struct tkl_cause causes[TKL_MOST_FINDINGS];
    size_t cause_count;
    int64_t rest_ns;
    int64_t activity_ns[TKL_ACTIVITIES + 1]; // the last is what is not known to be any of them

    TKL_ARRAY(struct tkl_turn) turns;
    struct tkl_evidence evidence[TKL_MOST_EVIDENCE]; // a tree, depth first
    size_t evidence_count;
    unsigned lacks; // of enum tkl_lack
    struct tkl_arena arena;
};

// Call tkl_verdict_deinit whatever these return. The frame is one of `times`, or its unfinished
// one.
bool tkl_why_frame(struct tkl_verdict *verdict, struct tkl_trace *trace,
                   const struct tkl_frame_times *times, const struct tkl_frame *frame,
                   struct tkl_error *err);
bool tkl_why_zone(struct tkl_verdict *verdict, struct tkl_trace *trace,
                  const struct tkl_filter *filter, int64_t slice_id, struct tkl_error *err);
void tkl_verdict_deinit(struct tkl_verdict *verdict);

// Hitches that have the same leading cause.
struct tkl_hitch_group {
    int64_t lost_ns;      // all of their excess
    int64_t explained_ns; // that cause's part of it
    size_t count;
    const struct tkl_frame *worst;
    const char *kind;
    struct tkl_str text; // as for the worst
};

struct tkl_hitch_groups {
    TKL_ARRAY(struct tkl_hitch_group) groups; // most time lost first
    size_t hitch_count;
    int64_t lost_ns;
    unsigned lacks;
    struct tkl_arena arena;
};

// The unfinished frame if it is the only hitch, else NULL. As it may be no more than the program's
// shutdown, it never takes the place of a finished one.
static inline const struct tkl_frame *tkl_why_lone_overdue(const struct tkl_frame_times *times)
{
    return times->hitch_count || times->unfinished.dur <= times->budget_ns
               ? NULL
               : tkl_frame_times_overdue(times);
}

// Of all hitches, or else of that frame; or, `briefly`, of as many of the longest finished ones as
// take a few milliseconds. The filter can abandon it. Call tkl_hitch_groups_deinit whatever this
// returns.
bool tkl_why_hitches(struct tkl_hitch_groups *hitches, struct tkl_trace *trace,
                     const struct tkl_filter *filter, const struct tkl_frame_times *times,
                     bool briefly, struct tkl_error *err);
void tkl_hitch_groups_deinit(struct tkl_hitch_groups *hitches);
