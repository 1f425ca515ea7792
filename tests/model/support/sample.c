#include "sample.h"

#include <stdio.h>

#include "base/random.h"
#include "model/rows.h"
#include "model/slices.h"
#include "model/zones.h"
#include "support/test.h"

struct tkl_builder *new_builder(void)
{
    struct tkl_error err;
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, &err);
    assert_ok(builder);
    return builder;
}

struct track {
    struct tkl_zone_writer *writer;
    int64_t unit_ns, time, open;
};

// Mostly short steps, with the rare long one that makes an outlier.
static int64_t random_step(uint64_t *seed)
{
    static const uint64_t limits[] = {1, 1, 100, 100, 100, 100, 300, 70000};
    uint64_t limit = tkl_random_below(seed, 2000) ? limits[tkl_random_below(seed, 8)] : 1 << 27;
    return (int64_t)tkl_random_below(seed, limit);
}

static void add_event(struct sample *sample, size_t number, struct track *track,
                      const tkl_name_id *names, size_t name_count, uint64_t *seed)
{
    require(track->open < 0 || sample->zones[number].items);
    struct sample_zone *open = track->open < 0 ? NULL : &sample->zones[number].items[track->open];
    int64_t step = random_step(seed);
    track->time += step;
    int64_t ts = track->time * track->unit_ns;
    sample->end_ts = TKL_MAX(sample->end_ts, ts);
    if (open)
        open->self_dur += step * track->unit_ns;
    uint32_t depth = open ? open->depth + 1 : 0;
    // The outermost few seldom end, so that they span blocks.
    if (!open || tkl_random_below(seed, 1000) < (depth < 3 ? 999 : depth < 12 ? 480 : 300)) {
        tkl_name_id name =
            names[tkl_random_below(seed, tkl_random_below(seed, 2) ? 5 : name_count)];
        tkl_zones_begin(track->writer, track->time, name);
        struct sample_zone zone = {.ts = ts, .parent = track->open, .depth = depth, .name = name};
        track->open = (int64_t)sample->zones[number].count;
        require(tkl_array_push(&sample->zones[number], zone));
    } else {
        open->finished = tkl_random_below(seed, 200) != 0;
        (open->finished ? tkl_zones_end : tkl_zones_abandon)(track->writer, track->time);
        open->end_ts = ts;
        track->open = open->parent;
    }
    assert_true(tkl_zones_ordinal(track->writer) == track->open);
}

static void add_rows(struct sample *sample, struct tkl_builder *builder, int64_t ts, uint64_t *seed)
{
    struct tkl_sched row = {.ts = ts, .utid = (int64_t)tkl_random_below(seed, 4)};
    row.priority = (int64_t)tkl_random(seed) >> tkl_random_below(seed, 64);
    require(tkl_array_push(&sample->sched, row));
    tkl_builder_append(builder, TKL_KIND_SCHED, 0, &row, TKL_STR(""));
    char text[32];
    snprintf(text, sizeof text, "%lld", (long long)row.priority);
    tkl_builder_append(builder, TKL_KIND_LOG, 0, &(struct tkl_log){.ts = ts},
                       tkl_str_of(row.utid ? text : ""));
}

static void build(struct sample *sample, struct tkl_builder *builder, uint64_t seed, size_t events,
                  size_t name_count)
{
    *sample = (struct sample){.end_ts = INT64_MIN};
    tkl_name_id *names = calloc(name_count, sizeof *names);
    require(names);
    for (int i = 0; i < (int)name_count; i++) {
        struct tkl_site site = {tkl_builder_intern_printf(builder, "zone %d", i / 2),
                                .line = i % 2};
        names[i] = tkl_builder_site(builder, site);
    }
    struct track tracks[SAMPLE_TRACKS];
    int64_t upid = tkl_builder_add_process(builder, 10);
    for (int i = 0; i < SAMPLE_TRACKS; i++) {
        int64_t id =
            tkl_builder_thread_track(builder, tkl_builder_add_thread(builder, upid, 10 + i));
        tracks[i] =
            (struct track){tkl_builder_zones(builder, id), i == 1 ? 100 : 1, -5000, TKL_NONE};
        tkl_zones_set_unit(tracks[i].writer, (uint32_t)tracks[i].unit_ns);
    }
    struct tkl_error err;
    for (size_t i = 0; i < events; i++) {
        for (size_t track = 0; track < SAMPLE_TRACKS; track++)
            add_event(sample, track, &tracks[track], names, name_count, &seed);
        if (i % 8 == 0)
            add_rows(sample, builder, tracks[0].time, &seed);
        if (tkl_random_below(&seed, events) < 4)
            assert_ok(tkl_builder_checkpoint(builder, &err));
    }
    for (size_t track = 0; track < SAMPLE_TRACKS; track++) {
        struct sample_zone *zones = sample->zones[track].items;
        for (int64_t open = tracks[track].open; open >= 0; open = zones[open].parent)
            zones[open].end_ts = sample->end_ts;
    }
    free(names);
}

void sample_build(struct sample *sample, struct tkl_builder *builder, uint64_t seed, size_t events)
{
    build(sample, builder, seed, events, SAMPLE_NAMES);
}

struct tkl_trace *sample_trace_with_names(struct sample *sample, uint64_t seed, size_t events,
                                          size_t name_count)
{
    struct tkl_builder *builder = new_builder();
    build(sample, builder, seed, events, name_count);
    return finish_builder(builder);
}

struct tkl_trace *sample_trace(struct sample *sample, uint64_t seed, size_t events,
                               size_t memory_bytes)
{
    struct tkl_error err;
    struct tkl_builder *builder =
        tkl_builder_create(&(struct tkl_builder_options){memory_bytes}, &err);
    assert_ok(builder);
    sample_build(sample, builder, seed, events);
    return finish_builder(builder);
}

void sample_deinit(struct sample *sample)
{
    for (size_t track = 0; track < SAMPLE_TRACKS; track++)
        free(sample->zones[track].items);
    free(sample->sched.items);
}

static void check_track(const struct sample *sample, struct tkl_trace *trace, int64_t track)
{
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, track);
    require(stream);
    struct tkl_slices slices = {0};
    size_t seen = 0;
    for (size_t block = 0; block < stream->block_count; block++) {
        require(tkl_slices_load(&slices, trace, stream, block));
        for (size_t row = 1; row < slices.count; row++) {
            int64_t ordinal = tkl_slices_ordinal(&slices, row);
            require((size_t)ordinal < sample->zones[track].count);
            const struct sample_zone *zone = &sample->zones[track].items[ordinal];
            require(slices.ts[row] == zone->ts && slices.end_ts[row] == zone->end_ts);
            require(slices.self_dur[row] == (zone->finished ? zone->self_dur : TKL_UNFINISHED));
            require(slices.name[row] == zone->name && slices.depth[row] == zone->depth);
            require(tkl_slices_ordinal(&slices, slices.parent[row]) == zone->parent);
            require(row < slices.own || tkl_stream_find(trace, stream, ordinal) == block);
            seen += row >= slices.own;
        }
    }
    assert_int_equal(seen, sample->zones[track].count);
    tkl_slices_deinit(&slices);
}

void sample_check(const struct sample *sample, struct tkl_trace *trace)
{
    for (int64_t track = 0; track < SAMPLE_TRACKS; track++)
        check_track(sample, trace, track);
    struct tkl_row_scan sched = {trace, TKL_KIND_SCHED, INT64_MIN, INT64_MAX};
    struct tkl_row_scan logs = {trace, TKL_KIND_LOG, INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < sample->sched.count; i++) {
        const struct tkl_sched *row = tkl_row_scan_next(&sched);
        require(row && tkl_row_scan_next(&logs));
        assert_memory_equal(row, &sample->sched.items[i], sizeof *row);
        char text[32];
        snprintf(text, sizeof text, "%lld", (long long)row->priority);
        assert_text(tkl_rows_bytes(&logs.rows, logs.row - 1), row->utid ? text : "");
    }
    assert_null(tkl_row_scan_next(&sched));
    assert_null(tkl_row_scan_next(&logs));
    assert_string_equal(tkl_trace_name(trace, tkl_trace_find_name(trace, TKL_STR("zone 7")))->text,
                        "zone 7");
    assert_int_equal(((const struct tkl_thread *)tkl_trace_row(trace, TKL_KIND_THREAD, 2))->tid,
                     11);
    assert_true(tkl_trace_bounds(trace).end_ts == sample->end_ts);
}
