#include "model/excerpt_zones.h"

#include "model/zone_block.h"
#include "model/zones.h"

#define BATCH_EVENTS 1024
#define MOST_EXACT_DEPTH 1024 // each exact end costs a block, which repeats the open stack

static const struct tkl_stat self_overstated = {
    "self_times_overstated", TKL_ERROR,
    "zones over 1,024 deep at the edge of an excerpt, whose self time includes children left out"};

struct open_zone {
    int64_t ordinal, end_ts, self_dur;
    bool lacks_children;
};

struct copier {
    struct tkl_translation *translation;
    const struct tkl_filter *filter;
    tkl_ordinal_runs *runs;
    struct tkl_zone_writer *zones; // made for the first zone
    int64_t track_id, copied;
    uint32_t unit_ns;
    unsigned unit_shift;
    uint64_t unit_inverse;
    TKL_ARRAY(struct open_zone) open;
    size_t batched;
    int64_t times[BATCH_EVENTS];
    tkl_name_id names[BATCH_EVENTS];
};

static bool open_track(struct copier *copier, uint32_t unit_ns)
{
    struct tkl_translation *translation = copier->translation;
    copier->zones = tkl_builder_zones(
        translation->builder, tkl_translate_id(translation, TKL_KIND_TRACK, copier->track_id));
    if (!copier->zones)
        return false;
    if (translation->shift_ns % unit_ns)
        unit_ns = 1;
    copier->unit_ns = unit_ns;
    tkl_zones_set_unit(copier->zones, unit_ns);
    // Times are multiples of the unit, so multiplying by its inverse modulo 2^64 divides them. Each
    // of Newton's steps doubles the bits that are right.
    copier->unit_shift = tkl_lowest_bit(unit_ns);
    uint64_t odd = copier->unit_inverse = unit_ns >> copier->unit_shift;
    for (int step = 0; step < 5; step++)
        copier->unit_inverse *= 2 - odd * copier->unit_inverse;
    return true;
}

static int64_t in_units(const struct copier *copier, int64_t ns)
{
    return (int64_t)((uint64_t)(ns >> copier->unit_shift) * copier->unit_inverse);
}

static int64_t new_time(const struct copier *copier, int64_t ts)
{
    return in_units(copier, tkl_add_clamped(ts, copier->translation->shift_ns));
}

static void flush(struct copier *copier)
{
    tkl_zones_append(copier->zones, copier->times, copier->names, copier->batched);
    copier->batched = 0;
}

static void add_event(struct copier *copier, int64_t ts, tkl_name_id name)
{
    copier->times[copier->batched] = new_time(copier, ts);
    copier->names[copier->batched] = name;
    if (++copier->batched == BATCH_EVENTS)
        flush(copier);
}

static TKL_COLD void end_carefully(struct copier *copier, const struct open_zone *zone)
{
    flush(copier);
    // The end of the trace, where an unfinished zone stops, need not be a multiple of the unit.
    int64_t time = new_time(copier, zone->end_ts - zone->end_ts % copier->unit_ns);
    if (zone->self_dur < 0) {
        tkl_zones_abandon(copier->zones, time);
    } else if (copier->open.count < MOST_EXACT_DEPTH) {
        tkl_zones_end_exactly(copier->zones, time, in_units(copier, zone->self_dur));
    } else {
        tkl_zones_end(copier->zones, time);
        tkl_builder_count(copier->translation->builder, &self_overstated, 1);
    }
}

static void end_down_to(struct copier *copier, size_t depth)
{
    while (copier->open.count > depth) {
        const struct open_zone *zone = &copier->open.items[--copier->open.count];
        if (TKL_UNLIKELY(zone->self_dur < 0 || zone->lacks_children))
            end_carefully(copier, zone);
        else
            add_event(copier, zone->end_ts, TKL_ZONE_END);
    }
}

static bool note_ordinal(struct copier *copier, int64_t ordinal)
{
    tkl_ordinal_runs *runs = copier->runs;
    struct tkl_ordinal_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
    int64_t copy = copier->copied++;
    if (TKL_UNLIKELY(!last || ordinal != last->old_first + last->count))
        return tkl_array_push(runs, (struct tkl_ordinal_run){ordinal, copy, 1});
    last->count++;
    return true;
}

static bool copy_block(struct copier *copier, const struct tkl_slices *slices)
{
    int64_t from_ts = copier->filter->from_ts, to_ts = copier->filter->to_ts;
    size_t row = 1;
    while (row < slices->own && row <= copier->open.count &&
           copier->open.items[row - 1].ordinal == slices->inherited_ordinals[row])
        row++;
    for (; row < slices->count && slices->ts[row] < to_ts; row++) {
        int64_t ts = slices->ts[row], end_ts = slices->end_ts[row];
        if (end_ts < from_ts)
            continue;
        if (!copier->zones && !open_track(copier, slices->scratch->unit_ns))
            return false;
        end_down_to(copier, slices->depth[row]);
        struct open_zone zone = {tkl_slices_ordinal(slices, row), end_ts, slices->self_dur[row]};
        zone.lacks_children = (ts < from_ts || end_ts >= to_ts) && zone.self_dur != end_ts - ts;
        if (TKL_UNLIKELY(!tkl_array_push(&copier->open, zone) ||
                         !note_ordinal(copier, zone.ordinal)))
            return tkl_builder_allocated(copier->translation->builder, false);
        add_event(copier, ts, tkl_translate_name(copier->translation, slices->name[row]));
    }
    return true;
}

static void close_track(struct copier *copier, int64_t end_ts)
{
    size_t depth = 0;
    while (depth < copier->open.count && copier->open.items[depth].self_dur < 0 &&
           copier->open.items[depth].end_ts >= end_ts)
        depth++;
    end_down_to(copier, depth);
    flush(copier);
    tkl_zones_flush(copier->zones);
}

void tkl_copy_zones(struct tkl_translation *translation, const struct tkl_stream *stream,
                    const struct tkl_filter *filter, int64_t end_ts, tkl_ordinal_runs *runs)
{
    struct tkl_trace *trace = translation->trace;
    struct copier copier = {translation, filter, runs, .track_id = stream->owner};
    struct tkl_slices slices = {0};
    for (size_t i = 0; (i = tkl_stream_seek(trace, stream, i, filter->from_ts, filter->to_ts)) <
                       stream->block_count;
         i++)
        if (tkl_slices_load(&slices, trace, stream, i) && !copy_block(&copier, &slices))
            break;
    if (copier.zones)
        close_track(&copier, end_ts);
    tkl_slices_deinit(&slices);
    free(copier.open.items);
}

int64_t tkl_translate_ordinal(const tkl_ordinal_runs *runs, int64_t ordinal)
{
    TKL_BISECT(after, runs->count, runs->items[at].old_first > ordinal)
    const struct tkl_ordinal_run *run = after ? &runs->items[after - 1] : NULL;
    return run && (uint64_t)ordinal - (uint64_t)run->old_first < (uint64_t)run->count
               ? run->new_first + (ordinal - run->old_first)
               : TKL_NONE;
}
