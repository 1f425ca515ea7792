// Writes spans, which are reported afterwards and in any order. model/spans.h would keep them until
// the end, and a recorder that is killed would lose them all. So they are held only for a while, to
// be sorted with those reported around them. One that does not nest with what has been written goes
// whole to a further lane, which is a track like the first.
#include "model/zone_block.h"
#include "model/zones.h"
#include "readers/marks/process.h"

#define HOLD_NS 500000000
#define BATCH_NS 100000000
#define MOST_HELD ((size_t)1 << 18)
#define FIRST_LANES 16 // are always tried

static const struct tkl_stat unsound = {"probe_spans_unsound", TKL_ERROR,
                                        "spans with a negative length or a time out of range"};

struct span {
    int64_t ts, end_ts, reported_ts;
    tkl_name_id name;
    uint32_t order;
};

struct lane {
    struct tkl_zone_writer *zones;
    int64_t written_ts;
    TKL_ARRAY(int64_t) ends; // of the open zones
};

struct track {
    tkl_name_id name;
    int64_t utid;
    int64_t oldest_ts; // when the first of those held was reported
    TKL_ARRAY(struct span) held;
    TKL_ARRAY(struct lane) lanes;
    size_t next_lane; // past the first ones, lanes are tried in turns
};

static void end_up_to(struct lane *lane, int64_t ts)
{
    while (lane->ends.count && lane->ends.items[lane->ends.count - 1] <= ts) {
        lane->written_ts = lane->ends.items[--lane->ends.count];
        tkl_zones_end(lane->zones, lane->written_ts);
    }
}

static bool fits(struct lane *lane, const struct span *span)
{
    end_up_to(lane, span->ts);
    return span->ts >= lane->written_ts &&
           (!lane->ends.count || span->end_ts <= lane->ends.items[lane->ends.count - 1]);
}

static struct lane *add_lane(struct tkl_marked_process *process, struct track *track)
{
    struct tkl_builder *builder = process->builder;
    bool of_thread = track->utid != TKL_NONE;
    int64_t id = tkl_builder_add_track(builder, of_thread ? "thread_spans" : "spans", track->name);
    tkl_builder_track(builder, id)->utid = track->utid;
    tkl_builder_track(builder, id)->upid = of_thread ? TKL_NONE : process->upid;
    struct lane lane = {tkl_builder_zones(builder, id), INT64_MIN};
    return lane.zones && tkl_builder_allocated(builder, tkl_array_push(&track->lanes, lane))
               ? &track->lanes.items[track->lanes.count - 1]
               : NULL;
}

static struct lane *find_lane(struct tkl_marked_process *process, struct track *track,
                              const struct span *span)
{
    size_t count = track->lanes.count;
    for (size_t i = 0; i < TKL_MIN(count, 2 * FIRST_LANES); i++) {
        struct lane *lane = &track->lanes.items[i < FIRST_LANES ? i : track->next_lane++ % count];
        if (fits(lane, span))
            return lane;
    }
    return add_lane(process, track);
}

// Of two with the same times, the one reported later is the parent.
static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->ts != b->ts           ? TKL_ORDER(a->ts, b->ts)
           : a->end_ts != b->end_ts ? TKL_ORDER(b->end_ts, a->end_ts)
                                    : TKL_ORDER(b->order, a->order);
}

// Those reported by `ts`, and all that they overlap.
static void write_held(struct tkl_marked_process *process, struct track *track, int64_t ts)
{
    tkl_array_sort(&track->held, compare_spans);
    int64_t reach_ts = INT64_MIN;
    size_t due = 0, count = track->held.count, i = 0;
    for (size_t j = 0; j < count; j++)
        due = track->held.items[j].reported_ts <= ts ? j + 1 : due;
    for (; i < count && (i < due || track->held.items[i].ts < reach_ts); i++) {
        const struct span *span = &track->held.items[i];
        struct lane *lane = find_lane(process, track, span);
        if (lane &&
            tkl_builder_allocated(process->builder, tkl_array_push(&lane->ends, span->end_ts)))
            tkl_zones_begin(lane->zones, lane->written_ts = span->ts, span->name);
        reach_ts = TKL_MAX(reach_ts, span->end_ts);
    }
    for (size_t j = 0; j < track->lanes.count; j++)
        end_up_to(&track->lanes.items[j], INT64_MAX);
    track->oldest_ts = INT64_MAX;
    for (track->held.count = 0; i < count; i++) {
        struct span span = track->held.items[i];
        span.order = (uint32_t)(count - i - 1);
        track->held.items[track->held.count++] = span;
        track->oldest_ts = TKL_MIN(track->oldest_ts, span.reported_ts);
    }
}

void tkl_marked_spans_add(struct tkl_marked_process *process, int64_t utid,
                          const struct tkl_mark *mark)
{
    struct tkl_builder *builder = process->builder;
    int64_t ts = (int64_t)mark->value, reported_ts = tkl_marked_ts(process, mark->time);
    if (mark->dur_ns < 0 || ts <= -TKL_MAX_TS || ts >= TKL_MAX_TS - mark->dur_ns) {
        tkl_builder_count(builder, &unsound, 1);
        return;
    }
    tkl_name_id name = mark->name && tkl_builder_text(builder, mark->name).size ? mark->name : 0;
    utid = name ? TKL_NONE : utid;
    struct track *track = tkl_marked_get(process, &process->span_tracks, name, utid, sizeof *track);
    if (!track)
        return;
    track->name = name;
    track->utid = utid;
    if (track->held.count >= MOST_HELD)
        write_held(process, track, track->held.items[MOST_HELD / 2].reported_ts);
    track->oldest_ts = track->held.count ? TKL_MIN(track->oldest_ts, reported_ts) : reported_ts;
    struct span span = {ts, ts + mark->dur_ns, reported_ts, tkl_builder_intern(builder, mark->text),
                        (uint32_t)track->held.count};
    tkl_builder_allocated(builder, tkl_array_push(&track->held, span));
}

void tkl_marked_spans_settle(struct tkl_marked_process *process, int64_t ts)
{
    size_t at = 0;
    for (struct track *track; (track = tkl_slots_next(&process->span_tracks, &at));)
        if (track->held.count && track->oldest_ts < ts - HOLD_NS - BATCH_NS)
            write_held(process, track, ts - HOLD_NS);
}

void tkl_marked_spans_finish(struct tkl_marked_process *process)
{
    size_t at = 0;
    for (struct track *track; (track = tkl_slots_next(&process->span_tracks, &at));) {
        write_held(process, track, INT64_MAX);
        for (size_t i = 0; i < track->lanes.count; i++)
            free(track->lanes.items[i].ends.items);
        free(track->lanes.items);
        free(track->held.items);
    }
    tkl_slots_deinit(&process->span_tracks);
}
