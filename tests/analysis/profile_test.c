// The reports' sums against a naive pass over plain arrays.
#include "support/test.h"

#include "analysis/call_tree.h"
#include "analysis/durations.h"
#include "analysis/profile.h"
#include "base/map.h"
#include "base/random.h"
#include "model/support/sample.h"

struct naive {
    struct tkl_profile_row row;
    TKL_ARRAY(int64_t) durations;
};

static int64_t within(const struct sample_zone *zone, const struct tkl_filter *filter)
{
    int64_t ns = TKL_MIN(zone->end_ts, filter->to_ts) - TKL_MAX(zone->ts, filter->from_ts);
    return TKL_MAX(ns, 0);
}

static void add_track(struct naive *by_name, struct tkl_trace *trace,
                      const struct sample_zone *zones, size_t count,
                      const struct tkl_filter *filter)
{
    for (const struct sample_zone *zone = zones; zone < zones + count; zone++) {
        if (!tkl_filter_has_time(filter, zone->ts, zone->end_ts))
            continue;
        if (zone->parent >= 0 && zones[zone->parent].finished)
            by_name[tkl_trace_name(trace, zones[zone->parent].name)->plain].row.self_ns -=
                within(zone, filter);
        tkl_name_id name = tkl_trace_name(trace, zone->name)->plain;
        struct naive *naive = &by_name[name];
        naive->row.unfinished += !zone->finished;
        if (!zone->finished)
            continue;
        bool nested = false;
        for (int64_t up = zone->parent; up >= 0; up = zones[up].parent)
            nested |= zones[up].finished && tkl_trace_name(trace, zones[up].name)->plain == name;
        naive->row.count++;
        naive->row.self_ns += within(zone, filter);
        naive->row.total_ns += nested ? 0 : within(zone, filter);
        require(tkl_array_push(&naive->durations, zone->end_ts - zone->ts));
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return TKL_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void check_percentile(const struct naive *naive, unsigned percent, int64_t found)
{
    int64_t exact = naive->durations.items[tkl_percentile_index(naive->durations.count, percent)];
    require(llabs(found - exact) <= (percent % 100 ? exact / 100 : 0));
}

static void check_tree(struct tkl_trace *trace, const struct tkl_filter *filter,
                       struct naive *by_name)
{
    struct tkl_error err;
    struct tkl_call_tree tree;
    assert_ok(tkl_call_tree_of_zones(&tree, trace, filter, &err));
    require(tkl_call_tree_order(&tree, trace, 0));
    for (size_t i = 0; (i = tkl_call_tree_next(&tree, i, false));) {
        by_name[tree.nodes.items[i].name].row.count -= tree.nodes.items[i].count;
        by_name[tree.nodes.items[i].name].row.self_ns -= tree.nodes.items[i].self;
    }
    struct tkl_map paths = {0};
    for (size_t i = 1; i < tree.nodes.count; i++)
        require(tkl_map_set(&paths, tree.nodes.items[i].parent, tree.nodes.items[i].name, 1) &&
                paths.count == i);
    tkl_map_deinit(&paths);
    for (size_t name = 0; name < tkl_trace_name_count(trace); name++)
        require(by_name[name].row.count == 0 && by_name[name].row.self_ns == 0);
    tkl_call_tree_deinit(&tree);
}

static void check(const struct sample *sample, struct tkl_trace *trace,
                  const struct tkl_filter *filter)
{
    struct naive *by_name = calloc(tkl_trace_name_count(trace), sizeof *by_name);
    require(by_name);
    for (int64_t track = 0; track < SAMPLE_TRACKS; track++) {
        if (tkl_filter_has_track(filter, trace, track))
            add_track(by_name, trace, sample->zones[track].items, sample->zones[track].count,
                      filter);
    }
    struct tkl_error err;
    struct tkl_profile profile;
    assert_ok(tkl_profile_zones(&profile, trace, filter,
                                &(struct tkl_profile_options){.percentiles = true}, &err));
    size_t names = 0;
    for (size_t name = 0; name < tkl_trace_name_count(trace); name++)
        names += by_name[name].row.count || by_name[name].row.unfinished;
    assert_int_equal(profile.rows.count, names);
    for (size_t i = 0; i < profile.rows.count; i++) {
        const struct tkl_profile_row *row = &profile.rows.items[i];
        struct naive *naive = &by_name[row->name];
        require(row->count == naive->row.count && row->unfinished == naive->row.unfinished);
        require(row->self_ns == naive->row.self_ns && row->total_ns == naive->row.total_ns);
        require(i == 0 || row[-1].self_ns >= row->self_ns);
        tkl_array_sort(&naive->durations, compare_numbers);
        const int64_t found[] = {row->min_ns, row->p50_ns, row->p90_ns, row->p99_ns, row->max_ns};
        for (size_t k = 0; row->count && k < TKL_COUNT_OF(found); k++)
            check_percentile(naive, (const unsigned[]){0, 50, 90, 99, 100}[k], found[k]);
        free(naive->durations.items);
    }
    struct tkl_profile few;
    assert_ok(
        tkl_profile_zones(&few, trace, filter, &(struct tkl_profile_options){.limit = 50}, &err));
    require(few.name_count == names && few.rows.count == TKL_MIN(names, 50));
    for (size_t i = 0; i < few.rows.count; i++)
        require(few.rows.items[i].name == profile.rows.items[i].name);
    tkl_profile_deinit(&few);
    tkl_profile_deinit(&profile);
    check_tree(trace, filter, by_name);
    free(by_name);
}

TEST(a_whole_trace)
{
    struct sample sample;
    struct tkl_trace *trace = sample_trace(&sample, 1, 100000, 0);
    check(&sample, trace, &TKL_FILTER_ALL);
    sample_deinit(&sample);
    tkl_trace_destroy(trace);
}

TEST(names_of_which_most_are_used_once)
{
    struct sample sample;
    struct tkl_trace *trace = sample_trace_with_names(&sample, 3, 150000, 200000);
    check(&sample, trace, &TKL_FILTER_ALL);
    sample_deinit(&sample);
    tkl_trace_destroy(trace);
}

TEST(any_stretch_of_any_thread)
{
    struct sample sample;
    struct tkl_trace *trace = sample_trace(&sample, 2, 4000, 1);
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        // The edges of zones are where a window is most likely to go wrong.
        const struct sample_zone *zones = sample.zones[round % SAMPLE_TRACKS].items;
        int64_t a = zones[tkl_random_below(&seed, 1900)].ts;
        int64_t b = zones[tkl_random_below(&seed, 1900)].end_ts + round % 2;
        struct tkl_filter filter =
            tkl_filter_of_thread(round % 5 ? TKL_NONE : 2, TKL_MIN(a, b), TKL_MAX(a, b) + (a == b));
        check(&sample, trace, &filter);
    }
    sample_deinit(&sample);
    tkl_trace_destroy(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_trace),
        cmocka_unit_test(names_of_which_most_are_used_once),
        cmocka_unit_test(any_stretch_of_any_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
