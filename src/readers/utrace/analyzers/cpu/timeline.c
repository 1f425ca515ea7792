#include "readers/utrace/analyzers/cpu/timeline.h"

#define MERGE_RECORDS 384
// Past any of these, the merge goes ahead on what it knows.
#define MAX_HELD_RECORDS ((size_t)1 << 20)
#define MAX_HELD_SCOPED ((size_t)1 << 18)
#define MAX_HELD_ARGS_BYTES ((size_t)16 << 20)
#define LOOKAHEAD_PER_RECORD 64

#define UNDECIDED SIZE_MAX

void tkl_utrace_timeline_init(struct tkl_utrace_timeline *timeline, struct tkl_builder *builder,
                              int64_t track_id, struct tkl_utrace_clock clock)
{
    *timeline = (struct tkl_utrace_timeline){
        .builder = builder,
        .zones = tkl_builder_zones(builder, track_id),
        .clock = clock,
        .in_cycles = TKL_UTRACE_NS_PER_SECOND % clock.frequency == 0,
        .latest = INT64_MIN,
    };
    if (timeline->zones && timeline->in_cycles)
        tkl_zones_set_unit(timeline->zones, (uint32_t)clock.whole_ns);
}

void tkl_utrace_timeline_release(struct tkl_utrace_timeline *timeline)
{
    free(timeline->times.items);
    free(timeline->names.items);
    free(timeline->scoped.items);
    free(timeline->scoped_open.items);
    tkl_buffer_deinit(&timeline->args);
    *timeline = (struct tkl_utrace_timeline){.notes = timeline->notes};
}

// Writing zones.

static int64_t zone_time(const struct tkl_utrace_timeline *timeline, int64_t cycles)
{
    return timeline->in_cycles ? cycles : tkl_utrace_clock_span_ns(&timeline->clock, cycles);
}

static int step_of(tkl_name_id name)
{
    return 1 - 2 * (name == TKL_ZONE_END);
}

static bool is_noted(tkl_name_id name)
{
    return name / TKL_UTRACE_NOTED == 1;
}

static void append(struct tkl_utrace_timeline *timeline, size_t end)
{
    size_t start = timeline->written;
    if (start == end)
        return;
    int64_t *times = timeline->times.items;
    timeline->latest = times[end - 1];
    if (!timeline->in_cycles) {
        const struct tkl_utrace_clock clock = timeline->clock;
        for (size_t i = start; i < end; i++)
            times[i] = tkl_utrace_clock_span_ns(&clock, times[i]);
    }
    tkl_zones_append(timeline->zones, times + start, timeline->names.items + start, end - start);
    timeline->written = end;
}

// Writes the batch records before `end`. One whose begin was never seen must not end a scoped
// event.
static void write_records(struct tkl_utrace_timeline *timeline, size_t end)
{
    if (timeline->scoped_open.count || timeline->notes_written < timeline->notes.count) {
        tkl_name_id *names = timeline->names.items;
        size_t open = tkl_zones_depth(timeline->zones);
        int64_t depth = (int64_t)(open - TKL_MIN(open, timeline->scoped_open.count));
        for (size_t i = timeline->written; i < end; i++) {
            depth += step_of(names[i]);
            if (TKL_UNLIKELY(depth < 0)) {
                append(timeline, i);
                tkl_builder_count(timeline->builder, &tkl_stat_unmatched_ends, 1);
                timeline->written++;
                depth = 0;
            } else if (TKL_UNLIKELY(is_noted(names[i]))) {
                names[i] -= TKL_UTRACE_NOTED;
                append(timeline, i + 1);
                timeline->notes.items[timeline->notes_written++].ordinal =
                    tkl_zones_ordinal(timeline->zones);
            }
        }
    }
    append(timeline, end);
}

// `records_ended` says that the ends of the batch scopes that are open will never come.
static void write_scoped(struct tkl_utrace_timeline *timeline, bool records_ended)
{
    struct tkl_utrace_scoped scoped = timeline->scoped.items[timeline->scoped_written++];
    timeline->latest = scoped.time;
    if (scoped.name != TKL_ZONE_END) {
        tkl_zones_begin(timeline->zones, zone_time(timeline, scoped.time), scoped.name);
        tkl_builder_allocated(timeline->builder, tkl_array_push(&timeline->scoped_open,
                                                                tkl_zones_depth(timeline->zones)));
    } else if (timeline->scoped_open.count) {
        size_t depth = timeline->scoped_open.items[--timeline->scoped_open.count];
        for (size_t open = tkl_zones_depth(timeline->zones); records_ended && open > depth; open--)
            tkl_zones_abandon(timeline->zones, INT64_MIN);
        tkl_zones_end(timeline->zones, zone_time(timeline, scoped.time));
    }
    if (scoped.args_size) {
        const char *args = (const char *)timeline->args.data + timeline->args_written;
        tkl_zones_add_args(timeline->zones, (struct tkl_str){args, scoped.args_size});
        timeline->args_written += scoped.args_size;
    }
}

// Ties. On a 10 MHz clock a scoped event often shares its cycle with batch records, and only their
// ends tell which is inside which. A wrong guess would swap their durations.

// When the scoped event that is next to be written ends, if that is known.
static int64_t end_of_next_scoped(struct tkl_utrace_timeline *timeline)
{
    int64_t depth = 0;
    for (size_t i = timeline->scoped_written; i < timeline->scoped.count; i++) {
        timeline->lookahead--;
        if ((depth += step_of(timeline->scoped.items[i].name)) <= 0)
            return timeline->scoped.items[i].time;
    }
    return INT64_MAX;
}

// Of `open` scopes that are begun before record `from`, how many last beyond `time`.
static size_t count_outlasting(struct tkl_utrace_timeline *timeline, size_t from, int64_t open,
                               int64_t time, bool force)
{
    int64_t depth = open;
    size_t i = from;
    for (; i < timeline->times.count && open && timeline->times.items[i] <= time; i++) {
        depth += step_of(timeline->names.items[i]);
        open = TKL_MIN(open, depth);
    }
    timeline->lookahead -= (int64_t)(i - from);
    return open && i == timeline->times.count && !force ? UNDECIDED : (size_t)open;
}

// Before which record the next scoped event goes. No record is left that is older than it.
static size_t place_scoped(struct tkl_utrace_timeline *timeline, bool force)
{
    int64_t time = timeline->scoped.items[timeline->scoped_written].time;
    const tkl_name_id *names = timeline->names.items;
    size_t place = timeline->written, end = place;
    if (timeline->lookahead < 0)
        return place;

    // It follows the ends of older scopes, which leaves `open` that begin on this very cycle.
    int64_t open = 0;
    for (; end < timeline->times.count && timeline->times.items[end] == time; end++) {
        if ((open += step_of(names[end])) < 0) {
            open = 0;
            place = end + 1;
        }
    }
    timeline->lookahead -= (int64_t)(end - timeline->written);
    if (end == timeline->times.count && !force)
        return UNDECIDED;
    int64_t end_time = open ? end_of_next_scoped(timeline) : time;
    if (end_time == time)
        return place;

    size_t outer = count_outlasting(timeline, end, open, end_time, force);
    if (outer == UNDECIDED)
        return UNDECIDED;
    for (; open != (int64_t)outer; end--)
        open -= step_of(names[end - 1]);
    return end;
}

// Removes the first `done` items of a queue, and returns how many are left.
static size_t drop_front(void *items, size_t count, size_t done, size_t item_size)
{
    if (done && done < count)
        memmove(items, (char *)items + done * item_size, (count - done) * item_size);
    return count - done;
}

static void drop_written(struct tkl_utrace_timeline *t)
{
    drop_front(t->names.items, t->times.count, t->written, sizeof *t->names.items);
    t->times.count = drop_front(t->times.items, t->times.count, t->written, sizeof *t->times.items);
    t->written = 0;
    t->next_merge = 2 * t->times.count + MERGE_RECORDS;
    if (t->scoped_written < t->scoped.count / 2)
        return;
    t->scoped.count =
        drop_front(t->scoped.items, t->scoped.count, t->scoped_written, sizeof *t->scoped.items);
    t->args.size = drop_front(t->args.data, t->args.size, t->args_written, 1);
    t->scoped_written = t->args_written = 0;
}

enum urgency {
    MAY_WAIT,
    FORCED, // goes ahead on what it knows
    LAST    // and no record will follow on from these
};

static void merge(struct tkl_utrace_timeline *timeline, enum urgency urgency)
{
    size_t place = 0;
    while (place != UNDECIDED && timeline->scoped_written < timeline->scoped.count) {
        int64_t time = timeline->scoped.items[timeline->scoped_written].time;
        size_t older = timeline->written;
        while (older < timeline->times.count && timeline->times.items[older] < time)
            older++;
        write_records(timeline, older);
        if ((place = place_scoped(timeline, urgency != MAY_WAIT)) != UNDECIDED) {
            write_records(timeline, place);
            write_scoped(timeline, urgency == LAST && place == timeline->times.count);
        }
    }
    if (place != UNDECIDED)
        write_records(timeline, timeline->times.count);
    drop_written(timeline);
}

void tkl_utrace_timeline_commit(struct tkl_utrace_timeline *timeline, size_t count)
{
    timeline->times.count += count;
    timeline->lookahead += (int64_t)count * LOOKAHEAD_PER_RECORD;
    if (timeline->times.count >= timeline->next_merge)
        merge(timeline, timeline->times.count > MAX_HELD_RECORDS ? FORCED : MAY_WAIT);
}

void tkl_utrace_timeline_add_scoped(struct tkl_utrace_timeline *timeline, int64_t time,
                                    tkl_name_id name, struct tkl_str args)
{
    tkl_buffer_put_str(&timeline->args, args);
    struct tkl_utrace_scoped scoped = {time, name, args.size};
    tkl_builder_allocated(timeline->builder,
                          !timeline->args.failed && tkl_array_push(&timeline->scoped, scoped));
    timeline->lookahead += LOOKAHEAD_PER_RECORD;
    if (timeline->scoped.count - timeline->scoped_written > MAX_HELD_SCOPED ||
        timeline->args.size - timeline->args_written > MAX_HELD_ARGS_BYTES)
        merge(timeline, FORCED);
}

void tkl_utrace_timeline_rest(struct tkl_utrace_timeline *timeline)
{
    merge(timeline, MAY_WAIT);
    if (timeline->times.count)
        return;
    free(timeline->times.items);
    free(timeline->names.items);
    memset(&timeline->times, 0, sizeof timeline->times);
    memset(&timeline->names, 0, sizeof timeline->names);
}

void tkl_utrace_timeline_flush(struct tkl_utrace_timeline *timeline)
{
    merge(timeline, LAST);
}

static void end_all(struct tkl_utrace_timeline *timeline, int64_t time,
                    void (*end)(struct tkl_zone_writer *zones, int64_t time))
{
    merge(timeline, LAST);
    for (size_t open = tkl_zones_depth(timeline->zones); open; open--)
        end(timeline->zones, zone_time(timeline, TKL_MAX(time, timeline->latest)));
    timeline->scoped_open.count = 0;
}

void tkl_utrace_timeline_close(struct tkl_utrace_timeline *timeline, int64_t time)
{
    end_all(timeline, time, tkl_zones_end);
    tkl_zones_flush(timeline->zones);
}

void tkl_utrace_timeline_abandon(struct tkl_utrace_timeline *timeline)
{
    end_all(timeline, INT64_MIN, tkl_zones_abandon);
}
