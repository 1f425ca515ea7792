// Losses whose time is known, which go in the table `loss` as well as in `stats`.
//
// A storm of them costs little. Past TKL_MOST_LOSSES since the last checkpoint, neighbours with the
// same cause, thread and CPU are joined into one row that spans them and has the sum of their
// counts.
#pragma once

#include "model/builder.h"
#include "model/filter.h"

#define TKL_MOST_LOSSES 8192

// What was lost lies between these times, which are equal if only one of them is known.
struct tkl_gap {
    int64_t ts, end_ts;
    int64_t utid, cpu; // or TKL_NONE
};

// For a loss that a source tells of with no time. It gets no row.
#define TKL_UNTIMED_GAP ((struct tkl_gap){INT64_MIN, INT64_MIN, TKL_NONE, TKL_NONE})

static inline struct tkl_gap tkl_gap_of_thread(int64_t utid, int64_t ts, int64_t end_ts)
{
    return (struct tkl_gap){ts, end_ts, utid, TKL_NONE};
}

static inline struct tkl_gap tkl_gap_of_cpu(int64_t cpu, int64_t ts, int64_t end_ts)
{
    return (struct tkl_gap){ts, end_ts, TKL_NONE, cpu};
}

static inline struct tkl_gap tkl_gap_at(int64_t ts)
{
    return (struct tkl_gap){ts, ts, TKL_NONE, TKL_NONE};
}

// Counts the loss and marks its place. Any thread.
void tkl_builder_lose(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count,
                      struct tkl_gap gap);
// Only marks it, for a loss that is counted elsewhere. `count` is 0 if only a total is known.
void tkl_builder_mark_loss(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count,
                           struct tkl_gap gap);

// For losses that have no time but a place among timed records: each lies between the record before
// it and the one after. Set `builder` and leave the rest zero.
struct tkl_bracket {
    struct tkl_builder *builder;
    bool has_ts;
    int64_t ts; // of the latest record
    size_t cause_count;
    struct tkl_bracket_cause {
        const struct tkl_stat *stat;
        int64_t count;
    } causes[4]; // since then; no reader has more
};

// Only notes the loss, which is counted elsewhere.
void tkl_bracket_add(struct tkl_bracket *bracket, const struct tkl_stat *stat, int64_t count);
// Marks what was noted as lying between the latest record and `ts`.
TKL_COLD void tkl_bracket_close(struct tkl_bracket *bracket, int64_t ts);

// At each timed record.
static inline void tkl_bracket_pass(struct tkl_bracket *bracket, int64_t ts)
{
    if (TKL_UNLIKELY(bracket->cause_count))
        tkl_bracket_close(bracket, ts);
    bracket->has_ts = true;
    bracket->ts = ts;
}

// After the last.
static inline void tkl_bracket_finish(struct tkl_bracket *bracket)
{
    tkl_bracket_close(bracket, bracket->has_ts ? bracket->ts : INT64_MIN);
    bracket->has_ts = false;
}

// A loss that names no thread may have been any thread's, so no choice of threads leaves it out.
static inline bool tkl_filter_has_loss(const struct tkl_filter *filter, const struct tkl_loss *loss)
{
    return loss->utid == TKL_NONE || tkl_filter_has_owner(filter, loss->utid, TKL_NONE);
}
