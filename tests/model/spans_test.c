#include "support/test.h"

#include "base/random.h"
#include "model/async.h"
#include "model/builder_state.h"
#include "model/rows.h"
#include "model/slices.h"
#include "model/sorter.h"
#include "model/spans.h"
#include "model/support/sample.h"

TEST(the_sorter_is_stable_for_any_disorder_in_any_budget)
{
    static const uint64_t disorders[] = {1, 50, 100000};
    for (uint64_t round = 0; round < 6; round++) {
        struct tkl_error err;
        struct tkl_sorter sorter = {
            tkl_builder_create(&(struct tkl_builder_options){round % 2}, &err)};
        uint64_t seed = round, count = 80000, sum = 0;
        for (uint64_t i = 0; i < count; i++) {
            struct tkl_sort_key key = {
                (int64_t)(i / 4 - tkl_random_below(&seed, disorders[round / 2]))};
            key.order = round < 2 ? 0 : -tkl_random_below(&seed, 2);
            tkl_sorter_add(&sorter, key, (struct tkl_str){(char *)&i, 8}, TKL_STR("tail"));
        }
        struct tkl_sort_key key, last = {INT64_MIN};
        uint64_t last_index = 0;
        for (struct tkl_str record; tkl_sorter_next(&sorter, &key, &record); last = key) {
            uint64_t index = tkl_load(record.data, 8);
            require(record.size == 12 && key.key >= last.key);
            require(key.key > last.key || key.order > last.order ||
                    (key.order == last.order && index > last_index));
            sum += 1 + (last_index = index);
        }
        assert_int_equal(sum, count * (count + 1) / 2);
        tkl_sorter_deinit(&sorter);
        size_t buffers = 0;
        for (struct tkl_workspace *work = sorter.builder->trace->scratch.idle; work;
             work = work->next)
            buffers++;
        require(round % 2 == 0 || buffers <= 16); // a small budget merges few runs at once
        tkl_builder_destroy(sorter.builder);
    }
}

TEST(what_a_sorter_has_read_from_disk_makes_room_for_what_is_stored_next)
{
    struct tkl_error err;
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){1}, &err);
    struct tkl_sorter sorters[2] = {{builder}, {builder}};
    int64_t count = 100000, seen = 0;
    for (int64_t i = 0; i < count; i++)
        tkl_sorter_add(&sorters[0], (struct tkl_sort_key){i}, (struct tkl_str){(char *)&i, 8},
                       TKL_STR(""));
    int64_t first_bytes = builder->trace->scratch.file_bytes;
    struct tkl_sort_key key;
    struct tkl_str record;
    while (tkl_sorter_next(&sorters[0], &key, &record))
        tkl_sorter_add(&sorters[1], key, record, TKL_STR(""));
    require(builder->trace->scratch.file_bytes < first_bytes * 3 / 2);
    for (; tkl_sorter_next(&sorters[1], &key, &record); seen++)
        require(key.key == seen && (int64_t)tkl_load(record.data, 8) == seen);
    assert_int_equal(seen, count);
    tkl_sorter_deinit(&sorters[0]);
    tkl_sorter_deinit(&sorters[1]);
    tkl_builder_destroy(builder);
}

struct step {
    enum tkl_span_type type;
    const char *name;
    int64_t ts, dur;
    struct tkl_flow_mark mark;
    uint64_t async_id;
};

static struct tkl_trace *build(const struct step *steps, size_t count)
{
    struct tkl_builder *builder = new_builder();
    int64_t track = tkl_builder_add_track(builder, "test", 0);
    for (const struct step *step = steps; step < steps + count; step++) {
        struct tkl_span span = {step->type,
                                step->ts,
                                step->dur,
                                step->name ? tkl_builder_intern_text(builder, step->name) : 0,
                                .marks = &step->mark,
                                .mark_count = step->mark.roles != 0};
        if (step->async_id)
            tkl_builder_async(
                builder, &(struct tkl_async_key){step->async_id, 0, TKL_NONE, span.name ? 1 : 0},
                &span);
        else
            tkl_builder_span(builder, track, &span);
    }
    return finish_builder(builder);
}

// Zones as NAME@TS+DUR with a dot for each level, a bar between tracks, and then flows by slice id.
static void expect(const struct step *steps, size_t step_count, const char *expected)
{
    struct tkl_trace *trace = build(steps, step_count);
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    struct tkl_buffer text = {0};
    struct tkl_slices slices = {0};
    for (size_t i = 0; i < count; i++) {
        require(tkl_slices_load(&slices, trace, &streams[i], 0));
        for (size_t row = 1; row < slices.count; row++)
            tkl_buffer_printf(&text, "%.*s%s@%d+%d ", (int)slices.depth[row], "....",
                              tkl_trace_name(trace, slices.name[row])->text, (int)slices.ts[row],
                              (int)tkl_slices_dur(&slices, row));
        tkl_buffer_printf(&text, "|");
    }
    struct tkl_row_scan scan = {trace, TKL_KIND_FLOW, INT64_MIN, INT64_MAX};
    for (const struct tkl_flow *flow; (flow = tkl_row_scan_next(&scan));)
        tkl_buffer_printf(&text, " %d>%d",
                          (int)tkl_trace_slice_id(trace, flow->out_track, flow->out_ordinal),
                          (int)tkl_trace_slice_id(trace, flow->in_track, flow->in_ordinal));
    assert_text(tkl_buffer_str(&text), expected);
    tkl_buffer_deinit(&text);
    tkl_slices_deinit(&slices);
    tkl_trace_destroy(trace);
}

#define EXPECT(expected, ...)                         \
    do {                                              \
        const struct step steps[] = {__VA_ARGS__};    \
        expect(steps, TKL_COUNT_OF(steps), expected); \
    } while (0)

TEST(wholes_nest_whatever_their_order)
{
    EXPECT("a@0+90 .b@0+40 ..c@20+20 .d@40+10 |", {TKL_SPAN_WHOLE, "c", 20, 20},
           {TKL_SPAN_WHOLE, "b", 0, 40}, {TKL_SPAN_WHOLE, "d", 40, 10},
           {TKL_SPAN_WHOLE, "a", 0, 90});
}

TEST(overlapping_wholes_are_kept_on_as_few_further_tracks_as_they_need)
{
    EXPECT("a@0+30 d@35+10 |b@10+25 e@40+20 |c@20+30 |", {TKL_SPAN_WHOLE, "a", 0, 30},
           {TKL_SPAN_WHOLE, "b", 10, 25}, {TKL_SPAN_WHOLE, "c", 20, 30},
           {TKL_SPAN_WHOLE, "d", 35, 10}, {TKL_SPAN_WHOLE, "e", 40, 20});
}

TEST(begins_and_ends_of_one_time_keep_their_order)
{
    EXPECT("a@1+4 .i@5+0 b@5+0 c@5+-1 |", {TKL_SPAN_INSTANT, "i", 5}, {TKL_SPAN_END, NULL, 5},
           {TKL_SPAN_BEGIN, "b", 5}, {TKL_SPAN_END, NULL, 5}, {TKL_SPAN_BEGIN, "c", 5},
           {TKL_SPAN_BEGIN, "a", 1});
}

TEST(begins_and_ends_mix_with_wholes_and_end_by_name)
{
    EXPECT("x@0+20 .a@1+4 ..b@1+4 .u@6+-1 c@30+10 |d@35+10 |", {TKL_SPAN_WHOLE, "x", 0, 20},
           {TKL_SPAN_BEGIN, "a", 1}, {TKL_SPAN_BEGIN, "b", 1}, {TKL_SPAN_END, NULL, 5},
           {TKL_SPAN_END, NULL, 5}, {TKL_SPAN_BEGIN, "u", 6}, {TKL_SPAN_BEGIN, "c", 30},
           {TKL_SPAN_BEGIN, "d", 35}, {TKL_SPAN_END, "c", 40}, {TKL_SPAN_END, "d", 45});
}

TEST(a_gap_leaves_open_zones_unfinished)
{
    EXPECT("a@0+-1 b@20+5 |", {TKL_SPAN_BEGIN, "a", 0}, {TKL_SPAN_GAP, NULL, 5},
           {TKL_SPAN_END, NULL, 10}, {TKL_SPAN_BEGIN, "b", 20}, {TKL_SPAN_END, NULL, 25});
    EXPECT("a@0+-1 b@20+5 |", {TKL_SPAN_BEGIN, "a", 0}, {TKL_SPAN_GAP, NULL, 5},
           {TKL_SPAN_END, NULL, 10}, {TKL_SPAN_WHOLE, "b", 20, 5});
}

TEST(flows_join_in_order_of_time)
{
    EXPECT("a@0+10 b@20+10 c@40+10 d@60+10 | 0>1 1>2",
           {TKL_SPAN_WHOLE, "d", 60, 10, {7, TKL_FLOW_ARRIVES}}, {TKL_SPAN_WHOLE, "c", 40, 10},
           {TKL_SPAN_MARK_NEXT, NULL, 35, 0, {7, TKL_FLOW_ARRIVES | TKL_FLOW_ENDS}},
           {TKL_SPAN_WHOLE, "b", 20, 10, {7, TKL_FLOW_ARRIVES | TKL_FLOW_LEAVES}},
           {TKL_SPAN_MARK, NULL, 10, 0, {7, TKL_FLOW_LEAVES}}, {TKL_SPAN_WHOLE, "a", 0, 10});
}

TEST(flow_marks_follow_a_zone_to_its_further_track)
{
    EXPECT("a@0+30 c@50+10 |b@20+20 | 0>2 2>1", {TKL_SPAN_WHOLE, "a", 0, 30, {1, TKL_FLOW_LEAVES}},
           {TKL_SPAN_MARK_NEXT, NULL, 15, 0, {1, TKL_FLOW_ARRIVES}}, {TKL_SPAN_WHOLE, "b", 20, 20},
           {TKL_SPAN_MARK, NULL, 20, 0, {2, TKL_FLOW_LEAVES}},
           {TKL_SPAN_WHOLE, "c", 50, 10, {2, TKL_FLOW_ARRIVES}});
}

TEST(async_zones_nest_by_id_and_share_tracks_when_they_can)
{
    EXPECT("a@0+10 .n@2+1 .i@4+0 c@12+-1 |b@5+10 |", {TKL_SPAN_END, "a", 10, .async_id = 1},
           {TKL_SPAN_BEGIN, "a", 0, .async_id = 1}, {TKL_SPAN_BEGIN, "n", 2, .async_id = 1},
           {TKL_SPAN_END, NULL, 3, .async_id = 1}, {TKL_SPAN_INSTANT, "i", 4, .async_id = 1},
           {TKL_SPAN_BEGIN, "b", 5, .async_id = 2}, {TKL_SPAN_END, "x", 6, .async_id = 2},
           {TKL_SPAN_END, "b", 15, .async_id = 2}, {TKL_SPAN_BEGIN, "c", 12, .async_id = 3},
           {TKL_SPAN_END, NULL, 13, .async_id = 4});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sorter_is_stable_for_any_disorder_in_any_budget),
        cmocka_unit_test(what_a_sorter_has_read_from_disk_makes_room_for_what_is_stored_next),
        cmocka_unit_test(wholes_nest_whatever_their_order),
        cmocka_unit_test(overlapping_wholes_are_kept_on_as_few_further_tracks_as_they_need),
        cmocka_unit_test(begins_and_ends_of_one_time_keep_their_order),
        cmocka_unit_test(begins_and_ends_mix_with_wholes_and_end_by_name),
        cmocka_unit_test(a_gap_leaves_open_zones_unfinished),
        cmocka_unit_test(flows_join_in_order_of_time),
        cmocka_unit_test(flow_marks_follow_a_zone_to_its_further_track),
        cmocka_unit_test(async_zones_nest_by_id_and_share_tracks_when_they_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
