#include "support/test.h"

#include "base/random.h"
#include "model/args.h"
#include "model/async.h"
#include "model/excerpt.h"
#include "model/recent.h"
#include "model/rows.h"
#include "model/slices.h"
#include "model/stacks.h"
#include "model/support/sample.h"
#include "model/zones.h"

#define TABLE_ROWS 600

// The sample, with rows of other tables that can each be told from their contents alone.
struct scene {
    struct sample sample;
    struct tkl_flow flows[TABLE_ROWS];
    int64_t times[TABLE_ROWS]; // of a counter's values and of the samples, in order
};

static void add_arguments(const struct sample *sample, struct tkl_builder *builder)
{
    struct tkl_buffer set = {0};
    for (int64_t track = 0; track < SAMPLE_TRACKS; track++) {
        for (int64_t i = 0; i < (int64_t)sample->zones[track].count; i += 1 + i % 3) {
            struct tkl_arg arg = {tkl_builder_intern_text(builder, "old"), TKL_ARG_TYPE_NAME,
                                  .integer = tkl_builder_intern_printf(builder, "%d", (int)i)};
            set.size = 0;
            tkl_args_put(&set, arg);
            tkl_builder_append(builder, TKL_KIND_ZONE_ARGS, track, &i, tkl_buffer_str(&set));
        }
    }
    tkl_buffer_deinit(&set);
}

static void build(struct scene *scene, struct tkl_builder *builder, uint64_t seed)
{
    const struct sample *sample = &scene->sample;
    sample_build(&scene->sample, builder, seed, 6000);
    add_arguments(sample, builder);
    int64_t counter = tkl_builder_counter_track(builder, 1, tkl_builder_intern_text(builder, "n"));
    int64_t mapping = tkl_builder_mapping(
        builder, &(struct tkl_mapping){tkl_builder_intern_text(builder, "game.so")});
    int64_t callsite = TKL_NONE, out_count = (int64_t)sample->zones[0].count;
    struct tkl_error err;
    for (int64_t i = 0; i < TABLE_ROWS; i++) {
        int64_t ts = scene->times[i] = sample->end_ts / TABLE_ROWS * i >> (TABLE_ROWS - i) / 60;
        tkl_builder_counter(builder, counter, ts, (double)i);
        callsite = tkl_builder_callsite(builder, i % 4 ? callsite : TKL_NONE,
                                        tkl_builder_stack_frame(builder, mapping, i, 0));
        tkl_builder_sample(builder, &(struct tkl_sample){ts, 1 + i % 3, .callsite_id = callsite});
        struct tkl_flow *flow = &scene->flows[i];
        *flow = (struct tkl_flow){
            .out_ordinal = i * out_count / TABLE_ROWS, .in_track = 2, .trace_id = i};
        flow->in_ordinal = (int64_t)tkl_random_below(&seed, sample->zones[2].count);
        flow->ts = sample->zones[2].items[flow->in_ordinal].end_ts;
        tkl_builder_append(builder, TKL_KIND_FLOW, 0, flow, TKL_STR(""));
        if (i % 50 == 0)
            assert_ok(tkl_builder_checkpoint(builder, &err));
    }
}

// The naive version: each zone is looked at alone.
static bool keeps(const struct scene *scene, const struct tkl_filter *filter, int64_t track,
                  int64_t ordinal)
{
    const struct sample_zone *zone = &scene->sample.zones[track].items[ordinal];
    return zone->ts < filter->to_ts && zone->end_ts >= filter->from_ts &&
           (!filter->by_thread || filter->only_utid == track + 1);
}

static int64_t new_ordinal(const struct scene *scene, const struct tkl_filter *filter,
                           int64_t track, int64_t ordinal)
{
    int64_t count = 0;
    for (int64_t i = 0; i < ordinal; i++)
        count += keeps(scene, filter, track, i);
    return count;
}

static int64_t tid_of(struct tkl_trace *trace, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, utid);
    return thread ? thread->tid : TKL_NONE;
}

static int64_t new_track(struct tkl_trace *copy, int64_t track)
{
    size_t count;
    const struct tkl_track *tracks = tkl_trace_table(copy, TKL_KIND_TRACK, &count);
    for (size_t i = 0; i < count; i++)
        if (tid_of(copy, tracks[i].utid) == 10 + track)
            return (int64_t)i;
    return TKL_NONE;
}

static void check_arguments(struct tkl_trace *copy, int64_t track_id, const int64_t *old,
                            size_t count)
{
    size_t expected = 0, found = 0;
    for (size_t i = 0; i < count; i++)
        expected += old[i] % 3 != 2;
    const struct tkl_stream *stream = tkl_trace_stream(copy, TKL_KIND_ZONE_ARGS, track_id);
    struct tkl_rows rows = {0};
    for (size_t block = 0; stream && block < stream->block_count; block++) {
        require(tkl_rows_load(&rows, copy, stream, block));
        for (size_t i = 0; i < rows.count; i++, found++) {
            struct tkl_cursor set = tkl_cursor_of(tkl_rows_bytes(&rows, i));
            struct tkl_arg arg;
            require(tkl_args_next(&set, &arg) && (size_t)rows.cells.items[i] < count);
            assert_string_equal(tkl_trace_name(copy, arg.key)->text, "old");
            require(strtoll(tkl_trace_name(copy, arg.integer)->text, NULL, 10) ==
                    old[rows.cells.items[i]]);
        }
    }
    assert_int_equal(found, expected);
    tkl_rows_deinit(&rows);
}

static void check_zones(const struct scene *scene, const struct tkl_filter *filter,
                        struct tkl_trace *whole, struct tkl_trace *copy, int64_t track)
{
    TKL_ARRAY(int64_t) old = {0};
    for (int64_t i = 0; i < (int64_t)scene->sample.zones[track].count; i++)
        require(!keeps(scene, filter, track, i) || tkl_array_push(&old, i));
    const struct tkl_stream *stream =
        tkl_trace_stream(copy, TKL_KIND_ZONES, new_track(copy, track));
    assert_int_equal(stream ? stream->row_count : 0, old.count);
    struct tkl_slices slices = {0};
    for (size_t block = 0; stream && old.items && block < stream->block_count; block++) {
        require(tkl_slices_load(&slices, copy, stream, block));
        require(!block || tkl_stream_block(copy, stream, block)->min_key ==
                              tkl_stream_block(copy, stream, block - 1)->max_key);
        for (size_t row = 1; row < slices.count; row++) {
            const struct sample_zone *zone =
                &scene->sample.zones[track].items[old.items[tkl_slices_ordinal(&slices, row)]];
            require(slices.ts[row] == zone->ts && slices.depth[row] == zone->depth);
            require(slices.end_ts[row] == zone->end_ts || zone->end_ts == scene->sample.end_ts);
            require(slices.self_dur[row] == (zone->finished ? zone->self_dur : TKL_UNFINISHED));
            int64_t parent = tkl_slices_ordinal(&slices, slices.parent[row]);
            require((parent == TKL_NONE ? parent : old.items[parent]) == zone->parent);
            const struct tkl_name *was = tkl_trace_name(whole, zone->name);
            const struct tkl_name *is = tkl_trace_name(copy, slices.name[row]);
            require(strcmp(was->text, is->text) == 0 && was->line == is->line);
        }
    }
    check_arguments(copy, new_track(copy, track), old.items, old.count);
    tkl_slices_deinit(&slices);
    free(old.items);
}

static void check_flows(const struct scene *scene, const struct tkl_filter *filter,
                        struct tkl_trace *copy)
{
    int64_t count = 0;
    for (size_t i = 0; i < TABLE_ROWS; i++)
        count += keeps(scene, filter, 0, scene->flows[i].out_ordinal) &&
                 keeps(scene, filter, 2, scene->flows[i].in_ordinal);
    assert_int_equal(tkl_trace_row_count(copy, TKL_KIND_FLOW), count);
    struct tkl_row_scan scan = {copy, TKL_KIND_FLOW, INT64_MIN, INT64_MAX};
    for (const struct tkl_flow *flow; (flow = tkl_row_scan_next(&scan));) {
        const struct tkl_flow *was = &scene->flows[flow->trace_id];
        require(flow->out_track == new_track(copy, 0) && flow->in_track == new_track(copy, 2));
        require(flow->out_ordinal == new_ordinal(scene, filter, 0, was->out_ordinal));
        require(flow->in_ordinal == new_ordinal(scene, filter, 2, was->in_ordinal));
    }
}

static void check_stack(struct tkl_trace *copy, int64_t id, int64_t number)
{
    for (int64_t depth = number % 4; depth >= 0; depth--, number--) {
        const struct tkl_callsite *callsite = tkl_trace_row(copy, TKL_KIND_CALLSITE, id);
        require(callsite && callsite->depth == depth && callsite->parent_id < id);
        const struct tkl_stack_frame *frame =
            tkl_trace_row(copy, TKL_KIND_STACK_FRAME, callsite->frame_id);
        require(frame && frame->rel_pc == number);
        require(tkl_trace_name(copy, frame->name)->plain != frame->name);
        assert_text(tkl_trace_module_name(copy, frame->mapping), "game.so");
        id = callsite->parent_id;
    }
    require(id == TKL_NONE);
}

static void check_moments(const struct scene *scene, const struct tkl_filter *filter,
                          struct tkl_trace *copy)
{
    struct tkl_row_scan samples = {copy, TKL_KIND_SAMPLE, INT64_MIN, INT64_MAX};
    struct tkl_row_scan values = {copy, TKL_KIND_COUNTER, INT64_MIN, INT64_MAX};
    for (int64_t i = 0; i < TABLE_ROWS; i++) {
        int64_t ts = scene->times[i];
        bool inside = ts >= filter->from_ts && ts < filter->to_ts;
        bool is_last_before =
            ts < filter->from_ts && (i + 1 == TABLE_ROWS || scene->times[i + 1] >= filter->from_ts);
        if ((inside || is_last_before) && !filter->by_thread) {
            const struct tkl_counter *value = tkl_row_scan_next(&values);
            require(value && value->ts == ts && value->value == (int64_t)tkl_real_bits((double)i));
            const struct tkl_track *track = tkl_trace_row(copy, TKL_KIND_TRACK, value->track_id);
            require(track && track->is_counter);
        }
        if (inside && (!filter->by_thread || filter->only_utid == 1 + i % 3)) {
            const struct tkl_sample *sample = tkl_row_scan_next(&samples);
            require(sample && sample->ts == ts && tid_of(copy, sample->utid) == 10 + i % 3);
            check_stack(copy, sample->callsite_id, i);
        }
    }
    assert_null(tkl_row_scan_next(&samples));
    assert_null(tkl_row_scan_next(&values));
    struct tkl_row_scan sched = {copy, TKL_KIND_SCHED, INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < scene->sample.sched.count; i++) {
        const struct tkl_sched *was = &scene->sample.sched.items[i], *is;
        if (was->ts < filter->from_ts || was->ts >= filter->to_ts ||
            (filter->by_thread && filter->only_utid != was->utid))
            continue;
        require((is = tkl_row_scan_next(&sched)) && is->priority == was->priority);
        require(was->utid ? tid_of(copy, is->utid) == 9 + was->utid : is->utid == TKL_IDLE);
    }
    assert_null(tkl_row_scan_next(&sched));
}

static void check_excerpt(const struct scene *scene, struct tkl_trace *trace,
                          const struct tkl_filter *filter)
{
    // It holds other things already, so no id stays the same.
    struct tkl_builder *builder = new_builder();
    tkl_builder_thread_track(builder, tkl_builder_add_thread(builder, TKL_NONE, 99));
    tkl_builder_callsite(builder, TKL_NONE, tkl_builder_stack_frame(builder, TKL_NONE, 1, 0));
    struct tkl_error err;
    assert_ok(tkl_builder_copy(builder, trace, filter, &err));
    struct tkl_trace *copy = finish_builder(builder);
    for (int64_t track = 0; track < SAMPLE_TRACKS; track++)
        check_zones(scene, filter, trace, copy, track);
    check_flows(scene, filter, copy);
    check_moments(scene, filter, copy);
    assert_int_equal(stat_value(copy, "zone_times_adjusted"), 0);
    tkl_trace_destroy(copy);
}

// Often just when a zone begins or ends.
static int64_t random_time(const struct scene *scene, uint64_t *seed)
{
    size_t track = tkl_random_below(seed, SAMPLE_TRACKS);
    const struct sample_zone *zone =
        &scene->sample.zones[track].items[tkl_random_below(seed, scene->sample.zones[track].count)];
    int64_t ts = tkl_random_below(seed, 2) ? zone->ts : zone->end_ts;
    return ts - (int64_t)tkl_random_below(seed, 2);
}

TEST(an_excerpt_equals_the_naive_one)
{
    for (uint64_t round = 0; round < 8; round++) {
        uint64_t seed = round;
        struct scene scene;
        struct tkl_builder *builder = new_builder();
        build(&scene, builder, seed);
        struct tkl_trace *trace = finish_builder(builder);
        check_excerpt(&scene, trace, &TKL_FILTER_ALL);
        for (int64_t i = 0; i < 12; i++) {
            int64_t one = random_time(&scene, &seed), other = random_time(&scene, &seed);
            struct tkl_filter filter = tkl_filter_of_thread(
                i < 3 ? i + 1 : TKL_NONE, TKL_MIN(one, other), TKL_MAX(one, other) + 1);
            check_excerpt(&scene, trace, &filter);
        }
        tkl_trace_destroy(trace);
        sample_deinit(&scene.sample);
    }
}

static struct tkl_builder *forgetful_builder(void)
{
    struct tkl_error err;
    struct tkl_builder *builder =
        tkl_builder_create(&(struct tkl_builder_options){1, .forgets = true}, &err);
    assert_ok(builder);
    return builder;
}

static struct tkl_trace *snapshot(struct tkl_builder *builder)
{
    struct tkl_error err;
    struct tkl_builder *fork = tkl_builder_fork(builder, &err);
    assert_ok(fork);
    return finish_builder(fork);
}

TEST(forgetting_changes_nothing_after_its_time_nor_in_an_earlier_snapshot)
{
    for (uint64_t round = 0; round < 8; round++) {
        uint64_t seed = round;
        struct scene scene;
        struct tkl_builder *builder = forgetful_builder();
        build(&scene, builder, seed);
        struct tkl_trace *before = snapshot(builder);
        int64_t ts = random_time(&scene, &seed);
        assert_true(tkl_builder_forget(builder, ts, INT64_MAX, SIZE_MAX).whole_from_ts == ts);
        struct tkl_trace *after = snapshot(builder);
        require(tkl_trace_stream(after, TKL_KIND_ZONES, 0)->block_count <
                tkl_trace_stream(before, TKL_KIND_ZONES, 0)->block_count);
        check_excerpt(&scene, after, &(struct tkl_filter){ts, INT64_MAX});
        check_excerpt(&scene, before, &TKL_FILTER_ALL);
        tkl_trace_destroy(before);
        tkl_trace_destroy(after);
        tkl_builder_destroy(builder);
        sample_deinit(&scene.sample);
    }
}

TEST(memory_stays_level_and_a_zone_outlives_its_blocks)
{
    struct tkl_builder *builder = forgetful_builder();
    struct tkl_zone_writer *zones =
        tkl_builder_zones(builder, tkl_builder_thread_track(builder, TKL_IDLE));
    tkl_name_id name = tkl_builder_intern_text(builder, "zone");
    tkl_zones_begin(zones, 0, name);
    size_t early_bytes = 0;
    for (int64_t ts = 1000000; ts < 1020000; ts += 10) {
        tkl_zones_add_args(zones, TKL_STR("\x11\x02")); // for the outer one
        tkl_zones_begin(zones, ts, name);
        tkl_zones_end(zones, ts + 3);
        struct tkl_sched endless = {ts, TKL_UNFINISHED};
        tkl_builder_append(builder, TKL_KIND_SCHED, 0, &endless, TKL_STR(""));
        tkl_builder_forget(builder, ts - 95, INT64_MAX, SIZE_MAX);
        early_bytes = ts <= 1002000 ? tkl_builder_held_bytes(builder) : early_bytes;
    }
    assert_in_range(tkl_builder_held_bytes(builder), 1, early_bytes + 100);
    tkl_zones_end(zones, 1020000);
    struct tkl_trace *trace = snapshot(builder);
    struct tkl_slices slices = {0};
    require(trace &&
            tkl_slices_load(&slices, trace, tkl_trace_stream(trace, TKL_KIND_ZONES, 0), 0));
    require(slices.own == 2 && slices.ts[1] == 0 && slices.end_ts[1] == 1020000);
    assert_int_equal(slices.self_dur[1], 1020000 - 2000 * 3);
    assert_true(stat_value(trace, "old_args_forgotten") > 0);
    tkl_slices_deinit(&slices);
    tkl_trace_destroy(trace);
    tkl_builder_destroy(builder);
}

TEST(spans_that_wait_to_be_sorted_are_forgotten_and_shared_too)
{
    struct tkl_builder *builder = forgetful_builder();
    tkl_name_id name = tkl_builder_intern_text(builder, "job");
    int64_t track = tkl_builder_add_track(builder, "gpu", name);
    size_t early_bytes = 0;
    for (int64_t ts = 1000000; ts < 1050000; ts += 100) {
        for (int64_t late = 50; late >= 0; late -= 50)
            tkl_builder_span(builder, track,
                             &(struct tkl_span){TKL_SPAN_WHOLE, ts + late, 7, name});
        struct tkl_async_key key = {(uint64_t)ts, .upid = TKL_NONE};
        tkl_builder_async(builder, &key, &(struct tkl_span){TKL_SPAN_BEGIN, ts, .name = name});
        tkl_builder_async(builder, &key, &(struct tkl_span){TKL_SPAN_END, ts + 7});
        tkl_builder_forget(builder, ts - 900, INT64_MAX, SIZE_MAX);
        early_bytes = ts <= 1002000 ? tkl_builder_held_bytes(builder) : early_bytes;
        if (ts % 10000 != 9900)
            continue;
        struct tkl_trace *trace = snapshot(builder);
        assert_int_equal(tkl_trace_row_count(trace, TKL_KIND_ZONES), 30);
        assert_int_equal(tkl_trace_bounds(trace).start_ts, ts - 900);
        tkl_trace_destroy(trace);
    }
    assert_in_range(tkl_builder_held_bytes(builder), 1, early_bytes + 100);
    tkl_builder_destroy(builder);
}

TEST(want_of_memory_stops_at_what_is_spared)
{
    struct tkl_builder *builder = forgetful_builder();
    tkl_name_id name = tkl_builder_intern_text(builder, "job");
    int64_t track = tkl_builder_add_track(builder, "gpu", name);
    for (int64_t ts = 0; ts < 100000; ts += 10)
        tkl_builder_span(builder, track, &(struct tkl_span){TKL_SPAN_WHOLE, ts, 7, name});
    tkl_builder_cover(builder, 0, 100000);
    struct tkl_recent recent = tkl_builder_forget(builder, 0, 5555, 16);
    assert_true(recent.overfull && recent.whole_from_ts == 5555);
    recent = tkl_builder_forget(builder, 0, INT64_MAX, 16);
    assert_true(!recent.overfull && recent.whole_from_ts > 99990);
    tkl_builder_destroy(builder);
}

TEST(once_crowded_a_new_stack_keeps_its_innermost_frame)
{
    struct tkl_builder *builder = forgetful_builder();
    int64_t frames[20], known = TKL_NONE;
    for (size_t i = 0; i < 20; i++)
        frames[i] = tkl_builder_stack_frame(builder, TKL_NONE, i, 0);
    known =
        tkl_builder_callsite(builder, tkl_builder_callsite(builder, known, frames[0]), frames[1]);
    assert_true(tkl_builder_forget(builder, 0, INT64_MAX, 1000).crowded);
    assert_int_equal(tkl_builder_callsite(builder, 0, frames[1]), known);
    uint64_t seed = 1;
    for (int64_t i = 0, id = known; i < 1000; i++) {
        int64_t frame = frames[tkl_random_below(&seed, 20)];
        id = tkl_builder_callsite(builder, id, frame);
        const struct tkl_callsite *callsite = tkl_builder_row(builder, TKL_KIND_CALLSITE, id);
        assert_int_equal(callsite->frame_id, frame);
    }
    assert_int_equal(tkl_builder_row_count(builder, TKL_KIND_CALLSITE), 2 + 1 + 20);
    tkl_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_excerpt_equals_the_naive_one),
        cmocka_unit_test(forgetting_changes_nothing_after_its_time_nor_in_an_earlier_snapshot),
        cmocka_unit_test(memory_stays_level_and_a_zone_outlives_its_blocks),
        cmocka_unit_test(spans_that_wait_to_be_sorted_are_forgotten_and_shared_too),
        cmocka_unit_test(want_of_memory_stops_at_what_is_spared),
        cmocka_unit_test(once_crowded_a_new_stack_keeps_its_innermost_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
