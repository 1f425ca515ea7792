#include "analysis/search.h"

#include <ctype.h>

#include "analysis/zone_scan.h"
#include "base/array.h"
#include "os/pool.h"

static bool start_set(struct tkl_name_set *names, struct tkl_trace *trace)
{
    size_t count = tkl_trace_name_count(trace);
    *names = (struct tkl_name_set){calloc(count, sizeof(bool)), count, true};
    return names->has != NULL;
}

bool tkl_text_holds(struct tkl_str whole, struct tkl_str text)
{
    for (size_t start = 0; start + text.size <= whole.size; start++) {
        size_t i = 0;
        while (i < text.size &&
               tolower((uint8_t)whole.data[start + i]) == tolower((uint8_t)text.data[i]))
            i++;
        if (i == text.size)
            return true;
    }
    return false;
}

bool tkl_names_holding(struct tkl_name_set *names, struct tkl_trace *trace, struct tkl_str text)
{
    if (!start_set(names, trace))
        return false;
    for (size_t id = 1; id < names->count; id++) {
        names->has[id] = tkl_text_holds(tkl_name_text(tkl_trace_name(trace, (int64_t)id)), text);
        names->is_empty &= !names->has[id];
    }
    return true;
}

bool tkl_names_like(struct tkl_name_set *names, struct tkl_trace *trace, tkl_name_id name)
{
    if (!start_set(names, trace))
        return false;
    tkl_name_id plain = tkl_trace_name(trace, name)->plain;
    for (size_t id = 0; id < names->count; id++)
        names->has[id] = tkl_trace_name(trace, (int64_t)id)->plain == plain;
    names->is_empty = false;
    return true;
}

struct search {
    const struct tkl_filter *filter;
    const struct tkl_name_set *names;
    int direction; // 1 or -1
    struct tkl_zone_place start;
    struct tkl_zone_place nearest[TKL_MAX_WORKERS];
    _Atomic int64_t count;
};

static int compare_places(struct tkl_zone_place a, struct tkl_zone_place b)
{
    return a.ts != b.ts               ? TKL_ORDER(a.ts, b.ts)
           : a.track_id != b.track_id ? TKL_ORDER(a.track_id, b.track_id)
                                      : TKL_ORDER(a.ordinal, b.ordinal);
}

static void consider(const struct search *search, struct tkl_zone_place *nearest,
                     struct tkl_zone_place place)
{
    if (place.track_id != TKL_NONE && compare_places(place, search->start) == search->direction &&
        (nearest->track_id == TKL_NONE || compare_places(*nearest, place) == search->direction))
        *nearest = place;
}

static bool search_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    (void)err;
    struct search *search = context;
    const struct tkl_slices *slices = visit->slices;
    for (size_t row = visit->first_new; row < slices->count; row++) {
        int64_t ts = slices->ts[row];
        if (tkl_name_set_has(search->names, slices->name[row]) &&
            tkl_filter_has_time(search->filter, ts, ts))
            consider(
                search, &search->nearest[visit->worker],
                (struct tkl_zone_place){ts, visit->stream->owner, tkl_slices_ordinal(slices, row)});
    }
    return true;
}

// About as much time as a block covers, so that a shorter look would cost no less.
static int64_t first_reach(struct tkl_trace *trace)
{
    size_t count, most_blocks = 1;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    for (size_t i = 0; i < count; i++)
        most_blocks = TKL_MAX(most_blocks, streams[i].block_count);
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    return tkl_distance(bounds.end_ts, bounds.start_ts) / (int64_t)most_blocks / 2 + 1;
}

bool tkl_find_zone(struct tkl_zone_place *place, struct tkl_trace *trace,
                   const struct tkl_filter *filter, const struct tkl_name_set *names, bool backward,
                   struct tkl_error *err)
{
    struct tkl_filter window = *filter;
    struct search search = {&window, names, backward ? -1 : 1, *place};
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    int64_t from_ts = TKL_MAX(filter->from_ts, bounds.start_ts);
    int64_t to_ts = TKL_MIN(filter->to_ts, tkl_add_clamped(bounds.end_ts, 1));
    if (backward)
        to_ts = TKL_MIN(to_ts, tkl_add_clamped(place->ts, 1));
    else
        from_ts = TKL_MAX(from_ts, place->ts);
    place->track_id = TKL_NONE;
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        search.nearest[i] = *place;
    for (int64_t reach = first_reach(trace);
         !names->is_empty && from_ts < to_ts && place->track_id == TKL_NONE;
         reach = tkl_mul_clamped(reach, 4)) {
        window.from_ts = backward ? TKL_MAX(from_ts, tkl_sub_clamped(to_ts, reach)) : from_ts;
        window.to_ts = backward ? to_ts : TKL_MIN(to_ts, tkl_add_clamped(from_ts, reach));
        if (!tkl_scan_whole_zones(trace, &window, search_block, &search, err))
            return false;
        for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
            consider(&search, place, search.nearest[i]);
        if (backward)
            to_ts = window.from_ts;
        else
            from_ts = window.to_ts;
    }
    return true;
}

static bool count_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    (void)err;
    struct search *search = context;
    const struct tkl_slices *slices = visit->slices;
    int64_t count = 0;
    for (size_t row = visit->first_new; row < slices->count; row++)
        count += tkl_name_set_has(search->names, slices->name[row]) &&
                 tkl_filter_has_time(search->filter, slices->ts[row], slices->ts[row]);
    search->count += count;
    return true;
}

bool tkl_count_zones(int64_t *count, struct tkl_trace *trace, const struct tkl_filter *filter,
                     const struct tkl_name_set *names, struct tkl_error *err)
{
    struct search search = {filter, names};
    bool ok = names->is_empty || tkl_scan_whole_zones(trace, filter, count_block, &search, err);
    *count = search.count;
    return ok;
}
