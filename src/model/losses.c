#include "model/losses.h"

#include <assert.h>

#include "model/builder_state.h"
#include "model/scheduler.h"

#define WILD_NS 1000000000 // outside the trace

// Its stat becomes a name only when it is written, so that no id depends on the workers' timing.
struct tkl_held_loss {
    const struct tkl_stat *stat;
    int64_t count;
    struct tkl_gap gap;
    bool is_bracketed;
};

static int compare_origins(const struct tkl_held_loss *a, const struct tkl_held_loss *b)
{
    return a->stat != b->stat           ? strcmp(a->stat->name, b->stat->name)
           : a->gap.utid != b->gap.utid ? TKL_ORDER(a->gap.utid, b->gap.utid)
                                        : TKL_ORDER(a->gap.cpu, b->gap.cpu);
}

static int by_origin_and_time(const void *left, const void *right)
{
    const struct tkl_held_loss *a = left, *b = right;
    int order = compare_origins(a, b);
    return order ? order : TKL_ORDER(a->gap.ts, b->gap.ts);
}

// They must be sorted.
static void join_neighbours(struct tkl_held_losses *held)
{
    size_t kept = 0;
    for (size_t i = 0; i < held->all.count; i++) {
        struct tkl_held_loss next = held->all.items[i];
        struct tkl_held_loss *last = kept ? &held->all.items[kept - 1] : NULL;
        if (!last || compare_origins(last, &next) ||
            tkl_sub_clamped(next.gap.ts, last->gap.end_ts) > held->reach_ns) {
            held->all.items[kept++] = next;
            continue;
        }
        last->gap.end_ts = TKL_MAX(last->gap.end_ts, next.gap.end_ts);
        last->count = tkl_add_clamped(last->count, next.count);
    }
    held->all.count = kept;
}

// Joins those that are nearest, until half of the room is free.
static void thin_out(struct tkl_held_losses *held)
{
    tkl_array_sort(&held->all, by_origin_and_time);
    held->reach_ns = TKL_MAX(held->reach_ns, 1);
    for (join_neighbours(held); held->all.count > TKL_MOST_LOSSES / 2; join_neighbours(held)) {
        if (held->reach_ns < INT64_MAX) {
            held->reach_ns = tkl_add_clamped(held->reach_ns, held->reach_ns);
            continue;
        }
        // There are too many threads and CPUs for a row each.
        for (size_t i = 0; i < held->all.count; i++)
            held->all.items[i].gap.utid = held->all.items[i].gap.cpu = TKL_NONE;
        tkl_array_sort(&held->all, by_origin_and_time);
    }
}

static void hold(struct tkl_builder *builder, struct tkl_held_loss loss)
{
    if (loss.gap.ts == INT64_MIN)
        return;
    loss.gap.end_ts = TKL_MAX(loss.gap.end_ts, loss.gap.ts);
    loss.gap.cpu = (uint64_t)loss.gap.cpu < TKL_MAX_CPUS ? loss.gap.cpu : TKL_NONE;
    struct tkl_held_losses *held = &builder->losses;
    tkl_mutex_lock(&held->mutex);
    if (held->all.count == TKL_MOST_LOSSES)
        thin_out(held);
    bool ok = tkl_array_push(&held->all, loss);
    tkl_mutex_unlock(&held->mutex);
    tkl_builder_allocated(builder, ok);
}

void tkl_builder_mark_loss(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count,
                           struct tkl_gap gap)
{
    hold(builder, (struct tkl_held_loss){stat, count, gap});
}

void tkl_builder_lose(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count,
                      struct tkl_gap gap)
{
    tkl_builder_count(builder, stat, count);
    if (count > 0)
        tkl_builder_mark_loss(builder, stat, count, gap);
}

void tkl_bracket_add(struct tkl_bracket *bracket, const struct tkl_stat *stat, int64_t count)
{
    size_t i = 0;
    while (i < bracket->cause_count && bracket->causes[i].stat != stat)
        i++;
    assert(i < TKL_COUNT_OF(bracket->causes));
    if (i == bracket->cause_count)
        bracket->causes[bracket->cause_count++] = (struct tkl_bracket_cause){stat};
    bracket->causes[i].count = tkl_add_clamped(bracket->causes[i].count, count);
}

void tkl_bracket_close(struct tkl_bracket *bracket, int64_t ts)
{
    int64_t before = bracket->has_ts ? bracket->ts : ts;
    struct tkl_gap gap = {TKL_MIN(before, ts), TKL_MAX(before, ts), TKL_NONE, TKL_NONE};
    for (size_t i = 0; i < bracket->cause_count; i++)
        hold(bracket->builder,
             (struct tkl_held_loss){bracket->causes[i].stat, bracket->causes[i].count, gap, true});
    bracket->cause_count = 0;
}

// The record next to damage is the likeliest to have a wild time.
static int64_t tamed(int64_t ts, struct tkl_bounds bounds)
{
    int64_t within = TKL_MAX(bounds.start_ts, TKL_MIN(ts, bounds.end_ts));
    bool is_wild = TKL_MAX(tkl_sub_clamped(ts, within), tkl_sub_clamped(within, ts)) > WILD_NS;
    return is_wild && bounds.start_ts <= bounds.end_ts ? within : ts;
}

void tkl_builder_write_losses(struct tkl_builder *builder)
{
    struct tkl_held_losses *held = &builder->losses;
    tkl_array_sort(&held->all, by_origin_and_time);
    if (held->reach_ns) // so that the latest are as coarse as the rest
        join_neighbours(held);
    for (size_t i = 0; i < held->all.count; i++) {
        struct tkl_held_loss *loss = &held->all.items[i];
        if (loss->is_bracketed) {
            loss->gap.ts = tamed(loss->gap.ts, builder->bounds);
            loss->gap.end_ts = TKL_MAX(tamed(loss->gap.end_ts, builder->bounds), loss->gap.ts);
        }
        struct tkl_loss row = {loss->gap.ts,
                               tkl_sub_clamped(loss->gap.end_ts, loss->gap.ts),
                               tkl_builder_intern_text(builder, loss->stat->name),
                               loss->count,
                               loss->gap.utid,
                               loss->gap.cpu};
        tkl_builder_append(builder, TKL_KIND_LOSS, 0, &row, TKL_STR(""));
    }
    held->all.count = 0;
    held->reach_ns = 0;
}
