// Regions: spans of the whole process, which may end on another thread and may overlap.
#include "model/spans.h"
#include "readers/utrace/analyzers/import.h"

enum {
    CYCLE,
    NAME,
    CATEGORY,
    ID
};

// The second half of a key in `open`: how a region is matched, plus START or ORIGIN for its other
// entries.
enum {
    BY_NAME = 0,
    BY_ID = 1,
    START = 2,
    ORIGIN = 4
};

struct regions {
    struct tkl_utrace_import *import;
    struct tkl_map open; // name or id -> the site, the start and the origin
    struct tkl_span_writer *spans;
};

static void write_region(struct regions *regions, tkl_name_id site, int64_t ts, int64_t dur)
{
    struct tkl_utrace_import *import = regions->import;
    if (!regions->spans)
        regions->spans =
            tkl_builder_spans(import->builder, tkl_utrace_add_track(import, "region", "Regions"));
    if (regions->spans)
        tkl_spans_add(regions->spans, &(struct tkl_span){TKL_SPAN_WHOLE, ts, dur, site});
}

static uint64_t key_of(struct regions *regions, const struct tkl_utrace_event *event)
{
    return event->route == BY_ID
               ? tkl_utrace_uint_at(event, ID)
               : tkl_builder_intern_text(regions->import->builder, tkl_utrace_text_at(event, NAME));
}

static tkl_name_id site_of(struct regions *regions, const struct tkl_utrace_event *event)
{
    const char *name = tkl_utrace_text_at(event, NAME);
    const char *category = tkl_utrace_text_at(event, CATEGORY);
    struct tkl_site site = {tkl_utrace_intern(regions->import, *name ? name : "<unknown>")};
    site.category = tkl_utrace_intern(regions->import, *category ? category : "region");
    return tkl_builder_site(regions->import->builder, site);
}

// A thread and its gaps so far, as one number.
static uint64_t origin_of(const struct regions *regions, uint32_t thread)
{
    return (uint64_t)tkl_utrace_gaps(regions->import, thread) << 32 | thread;
}

// False if there is no such region.
static bool close_region(struct regions *regions, uint64_t key, uint64_t how, int64_t ts)
{
    tkl_name_id site = (tkl_name_id)tkl_map_get(&regions->open, key, how);
    if (!site)
        return false;
    int64_t start_ts = (int64_t)tkl_map_get(&regions->open, key, how + START);
    // Names repeat, so after a gap this may be the end of a later region.
    uint64_t origin = tkl_map_get(&regions->open, key, how + ORIGIN);
    bool is_own_end = how == BY_ID || origin == origin_of(regions, (uint32_t)origin);
    write_region(regions, site, start_ts,
                 is_own_end ? TKL_MAX(tkl_sub_clamped(ts, start_ts), 0) : TKL_UNFINISHED);
    tkl_map_set(&regions->open, key, how, 0);
    tkl_map_set(&regions->open, key, how + START, 0);
    tkl_map_set(&regions->open, key, how + ORIGIN, 0);
    return true;
}

static bool on_region_begin(void *context, const struct tkl_utrace_event *event)
{
    struct regions *regions = context;
    uint64_t key = key_of(regions, event), how = (uint64_t)event->route;
    int64_t ts = tkl_utrace_ts_at(event, CYCLE);
    close_region(regions, key, how, ts);
    return tkl_builder_allocated(
        regions->import->builder,
        tkl_map_set(&regions->open, key, how, site_of(regions, event)) &&
            tkl_map_set(&regions->open, key, how + START, (uint64_t)ts) &&
            tkl_map_set(&regions->open, key, how + ORIGIN, origin_of(regions, event->thread)));
}

static bool on_region_end(void *context, const struct tkl_utrace_event *event)
{
    struct regions *regions = context;
    int64_t ts = tkl_utrace_ts_at(event, CYCLE);
    if (!close_region(regions, key_of(regions, event), (uint64_t)event->route, ts))
        write_region(regions, site_of(regions, event), ts, 0);
    return true;
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct regions *regions = context;
    for (size_t i = 0; i < regions->open.capacity; i++) {
        struct tkl_map_slot slot = regions->open.slots[i];
        if (slot.value && slot.key[1] < START)
            write_region(regions, (tkl_name_id)slot.value,
                         (int64_t)tkl_map_get(&regions->open, slot.key[0], slot.key[1] + START),
                         TKL_UNFINISHED);
    }
    tkl_map_deinit(&regions->open);
}

#define REGION(name, callback, cycle, id, how)                             \
    {                                                                      \
        "Misc", name, callback, {cycle, "RegionName", "Category", id}, how \
    }

static const struct tkl_utrace_route routes[] = {
    REGION("RegionBegin", on_region_begin, "Cycle", NULL, BY_NAME),
    REGION("RegionEnd", on_region_end, "Cycle", NULL, BY_NAME),
    REGION("RegionBeginWithId", on_region_begin, "CycleAndId", "CycleAndId", BY_ID),
    REGION("RegionEndWithId", on_region_end, "Cycle", "RegionId", BY_ID),
};

const struct tkl_utrace_importer tkl_utrace_regions_importer = {
    sizeof(struct regions),
    {TKL_UTRACE_ROUTES(routes), .on_end = on_end},
};
