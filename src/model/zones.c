#include "model/zones.h"

#include "model/builder_state.h"
#include "model/losses.h"
#include "model/row_writer.h"
#include "model/zone_block.h"

const struct tkl_stat tkl_stat_unmatched_ends = {
    "unmatched_ends", TKL_INFO, "ends with no open zone, as when a trace starts inside one"};
static const struct tkl_stat times_adjusted = {"zone_times_adjusted", TKL_ERROR,
                                               "begins and ends that were moved, being before the "
                                               "previous one on their track or out of range"};
static const struct tkl_stat too_deep = {"zones_too_deep", TKL_DATA_LOSS,
                                         "zones dropped for being nested more than 65,535 deep"};

// The stack has two parts. Levels 1 to `floor` are what is left of the inherited zones. Levels
// above began in this block, and only their place in it is kept: their times are worked out when
// the block is sealed, which keeps the loop over events short.
struct tkl_zone_writer {
    struct tkl_writer base;
    uint32_t unit_ns;
    int64_t max_time;
    int64_t base_time, last_time;
    int64_t skipped_time; // between the previous block's last event and `base_time`
    bool started;

    uint64_t *events, *names; // as in struct tkl_zone_block, in one allocation
    size_t event_count, begin_count, capacity;
    TKL_ARRAY(uint64_t) abandoned;

    TKL_ARRAY(struct tkl_inherited_zone) inherited; // as at the start of the block
    TKL_ARRAY(uint32_t) begin_at;                   // by level
    size_t depth, floor;
    int64_t floor_self; // time in this block that the zone at `floor` spent outside its children
    size_t dropped_depth;

    struct tkl_row_writer *args;
    int64_t unmatched, adjusted; // since the last seal
};

#define EVENTS_AT_ONCE 256 // bounds the work that an event needing care throws away
#define EVENT_BYTES (2 * sizeof(uint64_t))

static void store_block(struct tkl_zone_writer *zones)
{
    struct tkl_builder *builder = zones->base.builder;
    struct tkl_block_list *list = zones->base.list;
    struct tkl_zone_block contents = {zones->unit_ns,         zones->base_time,
                                      zones->inherited.items, zones->inherited.count,
                                      zones->events,          zones->event_count,
                                      zones->names,           zones->begin_count,
                                      zones->abandoned.items, zones->abandoned.count};
    struct tkl_block block = {.kind = TKL_KIND_ZONES,
                              .first = list->row_count,
                              .count = (int64_t)zones->begin_count,
                              .min_key = (zones->base_time - zones->skipped_time) * zones->unit_ns,
                              .max_key = zones->last_time * zones->unit_ns};
    tkl_builder_cover(builder, block.min_key, block.max_key);
    struct tkl_workspace *work = tkl_store_lend(list->store);
    struct tkl_error err;
    if (tkl_builder_allocated(builder, work && tkl_zone_block_encode(&contents, work))) {
        if (tkl_store_put(list->store, work, list->owner, &block, &err))
            tkl_builder_allocated(builder, tkl_block_list_add(list, &block, zones->depth));
        else
            tkl_builder_fail(builder, &err);
    }
    tkl_store_take_back(list->store, work);
}

// Walks back from the end of the block to the begin of each zone that is still open.
static void bequeath_open_zones(struct tkl_zone_writer *zones, int64_t first_ordinal)
{
    const struct tkl_block_list *list = zones->base.list;
    struct tkl_inherited_zone *stack = zones->inherited.items;
    if (zones->floor)
        stack[zones->floor - 1].self += zones->floor_self;
    int64_t time = zones->last_time, self = 0;
    size_t level = zones->depth, depth = zones->depth;
    for (size_t i = zones->event_count; level > zones->floor;) {
        uint64_t event = zones->events[--i];
        depth -= 2 * (event & 1) - 1;
        if (depth < level) {
            uint32_t at = zones->begin_at.items[level];
            stack[--level] = (struct tkl_inherited_zone){first_ordinal + at, time, self,
                                                         (tkl_name_id)zones->names[at],
                                                         list->dropped + list->blocks.count - 1};
            self = 0;
        }
        self += depth == level ? (int64_t)(event >> 1) : 0;
        time -= (int64_t)(event >> 1);
    }
}

static void count(struct tkl_zone_writer *zones, const struct tkl_stat *stat, int64_t *counter)
{
    if (*counter)
        tkl_builder_count(zones->base.builder, stat, *counter);
    *counter = 0;
}

static void seal(struct tkl_writer *base)
{
    struct tkl_zone_writer *zones = (struct tkl_zone_writer *)base;
    count(zones, &tkl_stat_unmatched_ends, &zones->unmatched);
    count(zones, &times_adjusted, &zones->adjusted);
    if (!zones->event_count)
        return;
    int64_t first_ordinal = base->list->row_count;
    if (tkl_builder_prepare_block(base->builder) &&
        tkl_builder_allocated(base->builder, tkl_array_reserve(&zones->inherited, zones->depth)))
        store_block(zones);
    if (base->builder->trace->failed)
        zones->depth = 0;
    else
        bequeath_open_zones(zones, first_ordinal);
    zones->inherited.count = zones->floor = zones->depth;
    zones->event_count = zones->begin_count = zones->abandoned.count = 0;
    zones->floor_self = zones->skipped_time = 0;
    zones->base_time = zones->last_time;
}

static void destroy(struct tkl_writer *base)
{
    struct tkl_zone_writer *zones = (struct tkl_zone_writer *)base;
    free(zones->events);
    free(zones->abandoned.items);
    free(zones->inherited.items);
    free(zones->begin_at.items);
}

void tkl_zones_set_unit(struct tkl_zone_writer *zones, uint32_t unit_ns)
{
    zones->unit_ns = unit_ns;
    zones->max_time = (TKL_MAX_TS - 1) / unit_ns;
}

static void rest(struct tkl_writer *base)
{
    tkl_zones_flush((struct tkl_zone_writer *)base);
}

static void init(struct tkl_writer *base)
{
    base->rest = rest;
    base->seal = seal;
    base->destroy = destroy;
    tkl_zones_set_unit((struct tkl_zone_writer *)base, 1);
}

struct tkl_zone_writer *tkl_builder_zones(struct tkl_builder *builder, int64_t track_id)
{
    return (struct tkl_zone_writer *)tkl_builder_writer(builder, TKL_KIND_ZONES, track_id,
                                                        sizeof(struct tkl_zone_writer), init);
}

void tkl_zones_flush(struct tkl_zone_writer *zones)
{
    seal(&zones->base);
    tkl_builder_release(zones->base.builder, zones->capacity * EVENT_BYTES);
    free(zones->events);
    zones->events = zones->names = NULL;
    zones->capacity = 0;
    zones->base.may_yield = false;
}

// Makes room for an event: in a larger buffer while blocks and the budget allow, else by sealing.
static bool make_room(struct tkl_zone_writer *zones)
{
    struct tkl_builder *builder = zones->base.builder;
    size_t capacity = TKL_MAX(2 * zones->capacity, 16);
    size_t held_bytes = zones->capacity * EVENT_BYTES, bytes = capacity * EVENT_BYTES;
    // Each block repeats the open stack, so its events must outnumber that, whatever the budget.
    bool outweighed = zones->capacity < 2 * zones->inherited.count;
    if (outweighed) {
        builder->buffered_bytes += bytes - held_bytes;
    } else if (capacity > (builder->file ? TKL_RECORDED_BLOCK_EVENTS : TKL_BLOCK_EVENTS) ||
               !(tkl_builder_grant(builder, held_bytes, bytes) ||
                 tkl_builder_grant_in_turn(&zones->base, held_bytes, bytes))) {
        seal(&zones->base);
        return true;
    }
    uint64_t *events = realloc(zones->events, bytes);
    if (!events)
        return tkl_builder_allocated(builder, false);
    zones->names =
        memmove(events + capacity, events + zones->capacity, zones->begin_count * sizeof *events);
    zones->events = events;
    zones->capacity = capacity;
    zones->base.may_yield = bytes > TKL_SMALL_BUFFER_BYTES && !outweighed;
    return true;
}

// Whether any of the times goes back.
TKL_VECTORIZED static bool write_steps(uint64_t *restrict events, const int64_t *restrict times,
                                       const tkl_name_id *restrict names, size_t count)
{
    uint64_t backwards = 0;
    for (size_t i = 1; i < count; i++) {
        events[i] = 2 * (uint64_t)(times[i] - times[i - 1]) + (names[i] != TKL_ZONE_END);
        backwards |= times[i] < times[i - 1];
    }
    return backwards;
}

// Returns how many of the events are in order and in range.
static size_t write_events(uint64_t *events, const int64_t *times, const tkl_name_id *names,
                           size_t count, int64_t last, int64_t max_time)
{
    events[0] = 2 * (uint64_t)(times[0] - last) + (names[0] != TKL_ZONE_END);
    bool backwards = count > 1 && write_steps(events, times, names, count);
    if (TKL_LIKELY(!backwards && times[0] >= last && times[count - 1] <= max_time))
        return count;
    size_t sound = 0;
    while (sound < count && times[sound] >= last && times[sound] <= max_time)
        last = times[sound++];
    return sound;
}

// Takes events until one needs more care than this gives, and returns how many. Whether an event
// is a begin is close to a coin toss, so nothing branches on it: every event is written as both.
static size_t append_plain(struct tkl_zone_writer *zones, const int64_t *restrict times,
                           const tkl_name_id *restrict names, size_t count)
{
    count = TKL_MIN(TKL_MIN(count, EVENTS_AT_ONCE), zones->capacity - zones->event_count);
    if (!count || zones->dropped_depth || zones->begin_at.capacity < zones->depth + 2)
        return 0;
    uint64_t *restrict events = zones->events + zones->event_count;
    count = write_events(events, times, names, count, zones->last_time, zones->max_time);
    uint64_t *restrict begun = zones->names;
    uint32_t *restrict begin_at = zones->begin_at.items + zones->floor + 1;
    size_t max_height = TKL_MIN(zones->begin_at.capacity - 2, TKL_MAX_DEPTH) - zones->floor;
    size_t height = zones->depth - zones->floor, begins = zones->begin_count, i = 0;
    uint64_t self = 0;
    for (; i < count; i++) {
        size_t is_begin = events[i] & 1, next_height = height + 2 * is_begin - 1;
        if (TKL_UNLIKELY(next_height > max_height))
            break;
        begun[begins] = names[i];
        begin_at[height] = (uint32_t)begins;
        self += (events[i] >> 1) & -(uint64_t)(height == 0);
        begins += is_begin;
        height = next_height;
    }
    zones->event_count += i;
    zones->begin_count = begins;
    zones->depth = zones->floor + height;
    zones->last_time = i ? times[i - 1] : zones->last_time;
    zones->floor_self += (int64_t)self;
    return i;
}

static void end_inherited(struct tkl_zone_writer *zones, int64_t time, bool abandoned)
{
    const struct tkl_inherited_zone *zone = &zones->inherited.items[--zones->floor];
    int64_t step = time - zones->last_time;
    int64_t self_dur = (zone->self + zones->floor_self + step) * zones->unit_ns;
    tkl_block_list_settle(
        zones->base.list, zone->since_block, zones->floor,
        (struct tkl_outcome){time * zones->unit_ns, abandoned ? TKL_UNFINISHED : self_dur});
    zones->events[zones->event_count++] = 2 * (uint64_t)step;
    zones->last_time = time;
    zones->floor_self = 0;
    zones->depth--;
}

static void append_carefully(struct tkl_zone_writer *zones, int64_t time, tkl_name_id name,
                             bool abandoned)
{
    struct tkl_builder *builder = zones->base.builder;
    bool is_begin = name != TKL_ZONE_END;
    if (is_begin ? zones->depth == TKL_MAX_DEPTH : zones->dropped_depth > 0) {
        zones->dropped_depth += is_begin ? 1 : -1;
        if (is_begin)
            tkl_builder_lose(builder, &too_deep, 1,
                             tkl_gap_at(tkl_mul_clamped(time, zones->unit_ns)));
        return;
    }
    if ((zones->event_count == zones->capacity && (is_begin || zones->depth) &&
         !make_room(zones)) ||
        !tkl_builder_allocated(builder, tkl_array_reserve(&zones->begin_at, zones->depth + 3)))
        return;
    if (!is_begin && !zones->depth) {
        zones->unmatched++;
        return;
    }
    int64_t earliest = zones->started ? zones->last_time : -zones->max_time;
    int64_t sound = TKL_MIN(TKL_MAX(time, earliest), zones->max_time);
    zones->adjusted += sound != time;
    if (!zones->started)
        zones->base_time = zones->last_time = sound;
    zones->started = true;
    bool inherited = zones->depth == zones->floor;
    if (abandoned) {
        uint64_t row = inherited ? zones->depth
                                 : 1 + zones->inherited.count + zones->begin_at.items[zones->depth];
        tkl_builder_allocated(builder, tkl_array_push(&zones->abandoned, row));
    }
    if (!is_begin && inherited)
        end_inherited(zones, sound, abandoned);
    else
        append_plain(zones, &sound, &name, 1);
}

void tkl_zones_append(struct tkl_zone_writer *zones, const int64_t *times, const tkl_name_id *names,
                      size_t count)
{
    for (size_t i = 0, taken; i < count; i += taken) {
        taken = append_plain(zones, times + i, names + i, count - i);
        if (!taken) {
            append_carefully(zones, times[i], names[i], false);
            taken = 1;
        }
    }
}

void tkl_zones_begin(struct tkl_zone_writer *zones, int64_t time, tkl_name_id name)
{
    if (!append_plain(zones, &time, &name, 1))
        append_carefully(zones, time, name, false);
}

void tkl_zones_end(struct tkl_zone_writer *zones, int64_t time)
{
    tkl_zones_begin(zones, time, TKL_ZONE_END);
}

void tkl_zones_instant(struct tkl_zone_writer *zones, int64_t time, tkl_name_id name,
                       struct tkl_str args)
{
    tkl_zones_begin(zones, time, name);
    tkl_zones_add_args(zones, args);
    tkl_zones_end(zones, TKL_MAX(time, zones->last_time));
}

void tkl_zones_abandon(struct tkl_zone_writer *zones, int64_t time)
{
    append_carefully(zones, TKL_MAX(time, zones->last_time), TKL_ZONE_END, true);
}

// A block states the self time that its inherited zones have had so far. If the step to the end is
// itself too much, the block starts later.
void tkl_zones_end_exactly(struct tkl_zone_writer *zones, int64_t time, int64_t self_time)
{
    seal(&zones->base);
    if (zones->depth && !zones->dropped_depth && time >= zones->last_time &&
        time <= zones->max_time && self_time >= 0) {
        struct tkl_inherited_zone *zone = &zones->inherited.items[zones->depth - 1];
        self_time = TKL_MIN(self_time, time - zone->start);
        int64_t step = TKL_MIN(time - zones->last_time, self_time);
        zone->self = self_time - step;
        zones->skipped_time = time - step - zones->last_time;
        zones->base_time = zones->last_time = time - step;
    }
    tkl_zones_end(zones, time);
}

size_t tkl_zones_depth(const struct tkl_zone_writer *zones)
{
    return zones->depth + zones->dropped_depth;
}

int64_t tkl_zones_ordinal(const struct tkl_zone_writer *zones)
{
    if (!zones->depth || zones->dropped_depth)
        return TKL_NONE;
    if (zones->depth == zones->floor)
        return zones->inherited.items[zones->depth - 1].ordinal;
    return zones->base.list->row_count + zones->begin_at.items[zones->depth];
}

void tkl_zones_add_args(struct tkl_zone_writer *zones, struct tkl_str args)
{
    struct tkl_zone_args row = {args.size ? tkl_zones_ordinal(zones) : TKL_NONE};
    if (row.ordinal == TKL_NONE)
        return;
    if (!zones->args)
        zones->args =
            tkl_builder_rows(zones->base.builder, TKL_KIND_ZONE_ARGS, zones->base.list->owner);
    if (zones->args)
        tkl_rows_append(zones->args, &row, args);
}
