#include "export/merge_scheduling.h"

#include "model/row_writer.h"

const struct tkl_stat tkl_stat_scheduled_twice = {
    "merge_scheduled_twice", TKL_INFO,
    "rows of sched and thread_state left out because another input tells of that thread then"};

struct tkl_claim {
    const struct tkl_claimant *claimant;
    int64_t from_ts, to_ts;
    size_t earlier; // an index plus 1
};

void tkl_claims_deinit(struct tkl_claims *claims)
{
    free(claims->all.items);
    tkl_map_deinit(&claims->latest);
}

static const struct tkl_claim *claim_at(const struct tkl_claims *claims, size_t number)
{
    return number ? &claims->all.items[number - 1] : NULL;
}

static size_t latest_claim(const struct tkl_claims *claims, int64_t utid, int64_t cpu)
{
    return tkl_map_get(&claims->latest, (uint64_t)utid, utid == TKL_IDLE ? (uint64_t)cpu : 0);
}

static bool outranks(const struct tkl_claimant *a, const struct tkl_claimant *b)
{
    return a->thread_count != b->thread_count ? a->thread_count > b->thread_count : a < b;
}

// The first stretch that a better trace has and that lasts past `ts`, or NULL.
static const struct tkl_claim *next_better(const struct tkl_claimant *own, size_t latest,
                                           int64_t ts)
{
    const struct tkl_claim *next = NULL;
    for (const struct tkl_claim *claim = claim_at(own->claims, latest); claim;
         claim = claim_at(own->claims, claim->earlier))
        if (claim->to_ts > ts && outranks(claim->claimant, own) &&
            (!next || claim->from_ts < next->from_ts))
            next = claim;
    return next;
}

// A thread's last state lasted until its trace ended, and stays unfinished unless another goes on.
static int64_t end_of_last_state(const struct tkl_claimant *own, size_t latest, bool *stays_open)
{
    int64_t own_ts = INT64_MIN, last_ts = INT64_MIN;
    for (const struct tkl_claim *claim = claim_at(own->claims, latest); claim;
         claim = claim_at(own->claims, claim->earlier)) {
        last_ts = TKL_MAX(last_ts, claim->to_ts);
        if (claim->claimant == own)
            own_ts = TKL_MAX(own_ts, claim->to_ts);
    }
    *stays_open = own_ts == last_ts;
    return own_ts;
}

static void add_scheduling(struct tkl_placement *placement, struct tkl_row_writer *writer,
                           enum tkl_kind kind, const void *cells)
{
    struct tkl_claimant *own = (struct tkl_claimant *)placement;
    if (!own->claims->are_contested) {
        tkl_rows_append(writer, cells, TKL_STR(""));
        return;
    }
    union {
        struct tkl_sched stay;
        struct tkl_thread_state state;
    } row;
    bool is_stay = kind == TKL_KIND_SCHED;
    memcpy(&row, cells, is_stay ? sizeof row.stay : sizeof row.state);
    size_t latest = is_stay ? latest_claim(own->claims, row.stay.utid, row.stay.cpu)
                            : latest_claim(own->claims, row.state.utid, 0);
    int64_t ts = row.stay.ts, end_ts = tkl_add_clamped(ts, TKL_MAX(row.stay.dur, 0));
    int64_t end_state = is_stay ? row.stay.end_state : 0;
    bool stays_open = row.stay.dur < 0, any = false;
    if (stays_open && !is_stay) {
        int64_t last_ts = end_of_last_state(own, latest, &stays_open);
        end_ts = TKL_MAX(end_ts, last_ts);
    }
    do {
        const struct tkl_claim *better = next_better(own, latest, ts);
        if (!better || better->from_ts > ts) {
            int64_t until_ts = better ? TKL_MIN(end_ts, better->from_ts) : end_ts;
            row.stay.ts = ts;
            row.stay.dur = stays_open && until_ts == end_ts ? TKL_UNFINISHED : until_ts - ts;
            if (is_stay)
                row.stay.end_state = until_ts == end_ts ? end_state : 0;
            tkl_rows_append(writer, &row, TKL_STR(""));
            any = true;
        }
        ts = better ? better->to_ts : end_ts;
    } while (ts < end_ts);
    own->left_out += !any;
}

static void claim(struct tkl_claimant *claimant, struct tkl_trace *trace,
                  const struct tkl_stream *stream, int64_t utid, int64_t cpu)
{
    struct tkl_claims *claims = claimant->claims;
    struct tkl_bounds keys = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < stream->block_count; i++) {
        const struct tkl_block *block = tkl_stream_block(trace, stream, i);
        keys = (struct tkl_bounds){TKL_MIN(keys.start_ts, block->min_key),
                                   TKL_MAX(keys.end_ts, block->max_key)};
    }
    // One more, to hold what starts just as the trace ends.
    int64_t end_ts = tkl_add_clamped(TKL_MIN(keys.end_ts, tkl_trace_bounds(trace).end_ts), 1);
    int64_t shift_ns = claimant->placement.shift_ns;
    struct tkl_claim added = {claimant, tkl_add_clamped(keys.start_ts, shift_ns),
                              tkl_add_clamped(end_ts, shift_ns), latest_claim(claims, utid, cpu)};
    if (added.from_ts >= added.to_ts)
        return;
    claims->are_contested |= added.earlier != 0;
    tkl_builder_allocated(claims->builder, tkl_array_push(&claims->all, added) &&
                                               tkl_map_set(&claims->latest, (uint64_t)utid,
                                                           (uint64_t)cpu, claims->all.count));
}

void tkl_claims_add(struct tkl_claims *claims, struct tkl_claimant *claimant,
                    struct tkl_trace *trace)
{
    struct tkl_placement *placement = &claimant->placement;
    placement->add_scheduling = add_scheduling;
    claimant->claims = claims;
    size_t count, thread_count;
    tkl_trace_table(trace, TKL_KIND_THREAD, &thread_count);
    const struct tkl_stream *streams =
        tkl_trace_streams(trace, TKL_KIND_THREAD_STATE, &claimant->thread_count);
    for (size_t i = 0; i < claimant->thread_count; i++)
        if ((uint64_t)streams[i].owner < thread_count)
            claim(claimant, trace, &streams[i], placement->utids[streams[i].owner], 0);
    streams = tkl_trace_streams(trace, TKL_KIND_SCHED, &count);
    for (size_t i = 0; i < count; i++)
        claim(claimant, trace, &streams[i], TKL_IDLE,
              tkl_add_clamped(streams[i].owner, placement->first_cpu));
}
