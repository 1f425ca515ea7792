// How often diff is wrong, either way, on simulated runs of a noisy machine.
#include <math.h>
#include <stdio.h>

#include "analysis/diff/run.h"
#include "base/random.h"
#include "support/test.h"

enum {
    ZONES = 200,
    FRAMES = TKL_DIFF_SAMPLES,
    PLANTED = 41,
    JITTERS = 4096,
};

// What the runs after have that those before do not. Zero changes nothing.
struct plant {
    double zone_time, zone_calls, all_times, unmarked_time;
    double spikes; // extra time in one frame of 10
    bool removed;
    bool restless; // on both sides: each zone wanders by 4% on its own, not 1.5%
};

static double jitters[JITTERS];

static double uniform(uint64_t *seed)
{
    return ((double)(tkl_random(seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(6.283185307179586 * uniform(seed));
}

// 10% of noise, and one call in 50 held up, with a tail so heavy that it has no variance.
static int make_jitters(__attribute__((unused)) void **state)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < JITTERS; i++)
        jitters[i] = exp(0.1 * normal(&seed)) * (i % 50 ? 1 : 2 * pow(uniform(&seed), -1 / 1.2));
    return 0;
}

// Each run has its own speed and its own drift, wanders about those, and has bursts of load.
static void simulate_machine(double *slowness, uint64_t *seed)
{
    double level = 0.05 * normal(seed), drift = 0.05 * normal(seed), wander = 0.04 * normal(seed);
    bool loaded = false;
    for (size_t i = 0; i < FRAMES; i++) {
        wander = 0.95 * wander + 0.0125 * normal(seed);
        loaded ^= uniform(seed) < (loaded ? 0.05 : 0.005);
        slowness[i] = level + drift * ((double)i / FRAMES - 0.5) + wander + (loaded ? 0.3 : 0);
    }
}

static void put(struct tkl_diff_cells *cells, size_t frame, double ns, int64_t calls)
{
    struct tkl_diff_cell *stretch = &cells->stretches[frame * TKL_DIFF_STRETCHES / FRAMES];
    cells->samples[frame] = (struct tkl_diff_cell){(int64_t)ns, calls};
    stretch->self_ns += (int64_t)ns;
    stretch->calls += calls;
}

// Of every ten zones, one sleeps, one is rare, one comes in bursts and one has a varying count.
static int64_t count_calls(size_t zone, bool *bursting, uint64_t *seed)
{
    if (zone % 10 == 7)
        return uniform(seed) < 0.02 / (0.3 + (double)zone / 10);
    if (zone % 10 == 8)
        return (*bursting ^= uniform(seed) < (*bursting ? 0.1 : 0.005)) ? 3 : 0;
    return zone % 10 == 9 ? 5 + (int64_t)tkl_random_below(seed, 10) : 10;
}

static void simulate_run(struct tkl_diff *diff, struct plant plant, uint64_t *seed)
{
    static struct tkl_diff_cells zones[ZONES];
    double slowness[FRAMES], felt[3][FRAMES], frame_ns[FRAMES] = {0};
    simulate_machine(slowness, seed);
    for (size_t i = 0; i < FRAMES; i++)
        for (size_t kind = 0; kind < 3; kind++)
            felt[kind][i] = exp(slowness[i] * (0.8 + 0.2 * (double)kind));
    memset(zones, 0, sizeof zones);
    for (size_t zone = 0; zone < ZONES; zone++) {
        struct plant own = zone == PLANTED ? plant : (struct plant){0};
        double ns = (1000 << zone % 7) * exp(0.01 * normal(seed)) * (1 + plant.all_times);
        double wander = 0;
        bool bursting = false;
        for (size_t i = 0; i < FRAMES && !own.removed; i++) {
            wander = 0.9 * wander + (plant.restless ? 0.06 : 0.023) * (uniform(seed) - 0.5);
            double calls = round((double)count_calls(zone, &bursting, seed) * (1 + own.zone_calls));
            double took = calls * ns * (1 + wander) * (zone % 10 == 6 ? 1 : felt[zone % 3][i]) *
                          jitters[tkl_random(seed) % JITTERS] * (1 + own.zone_time) *
                          (i % 10 ? 1 : 1 + own.spikes);
            put(&zones[zone], i, took, (int64_t)calls);
            frame_ns[i] += took;
        }
    }
    struct tkl_diff_run run = {
        .frame_count = FRAMES, .stretch_count = TKL_DIFF_STRETCHES, .sample_count = FRAMES};
    struct tkl_diff_cells frames = {0};
    for (size_t i = 0; i < FRAMES; i++) {
        size_t stretch = i * TKL_DIFF_STRETCHES / FRAMES;
        put(&frames, i, frame_ns[i] * (1 + plant.unmarked_time), 1);
        run.sample_stretch[i] = (uint8_t)stretch;
        run.stretch_frames[stretch]++;
        run.stretch_ns[stretch] += frames.samples[i].self_ns;
        run.duration_ns += frames.samples[i].self_ns;
    }
    require(tkl_diff_begin_run(diff, &run) && tkl_diff_add_frames(diff, &frames));
    for (size_t zone = 0; zone < ZONES; zone++) {
        char name[16];
        snprintf(name, sizeof name, "%zu", zone);
        require(tkl_diff_add_zone(diff, tkl_str_of(zone == PLANTED ? "planted" : name),
                                  (struct tkl_str){0}, &zones[zone]));
    }
}

struct outcome {
    int listed;  // trials that listed anything
    int found;   // that named the planted change first among those of its subject
    int covered; // and whose interval held the truth
};

static enum tkl_change_measure kind_of(enum tkl_change_measure measure)
{
    return measure == TKL_CHANGE_LOW ? TKL_CHANGE_MEDIAN : measure;
}

static struct outcome trials(int count, size_t runs, struct plant plant,
                             enum tkl_change_subject subject, enum tkl_change_measure measure,
                             double truth)
{
    struct outcome outcome = {0};
    uint64_t seed = 1000 * runs + (uint64_t)(100 * truth) + subject + 500 * plant.restless;
    for (int trial = 0; trial < count; trial++) {
        struct tkl_error err;
        struct tkl_diff diff = {{runs, runs}};
        for (size_t run = 0; run < 2 * runs; run++)
            simulate_run(&diff, run < runs ? (struct plant){.restless = plant.restless} : plant,
                         &seed);
        assert_ok(tkl_diff_compare(&diff, &TKL_DIFF_DEFAULTS, &err));
        outcome.listed += diff.changes.count > 0;
        TKL_BISECT(first, diff.changes.count, diff.changes.items[at].subject >= subject)
        const struct tkl_change *change =
            first < diff.changes.count ? &diff.changes.items[first] : NULL;
        if (change && change->subject == subject && kind_of(change->measure) == measure &&
            (subject != TKL_CHANGE_ZONE || tkl_str_is(change->name, "planted"))) {
            outcome.found++;
            outcome.covered += change->ratio.low <= log(truth) && log(truth) <= change->ratio.high;
        }
        tkl_diff_deinit(&diff);
    }
    print_message("of %d: %d listed something, %d found, %d covered\n", count, outcome.listed,
                  outcome.found, outcome.covered);
    return outcome;
}

TEST(an_unchanged_program_lists_nothing)
{
    assert_in_range(trials(100, 1, (struct plant){0}, 0, 0, 1).listed, 0, 5);
    assert_in_range(trials(100, 1, (struct plant){.restless = true}, 0, 0, 1).listed, 0, 5);
    assert_in_range(trials(40, 3, (struct plant){0}, 0, 0, 1).listed, 0, 2);
}

TEST(a_zone_that_is_15_percent_slower_is_named_first)
{
    struct outcome outcome =
        trials(100, 1, (struct plant){.zone_time = 0.15}, TKL_CHANGE_ZONE, TKL_CHANGE_MEDIAN, 1.15);
    assert_in_range(outcome.found, 95, 100);
    assert_in_range(outcome.covered, outcome.found - 1, 100);
    struct plant hard = {.zone_time = 0.15, .restless = true};
    assert_in_range(trials(100, 1, hard, TKL_CHANGE_ZONE, TKL_CHANGE_MEDIAN, 1.15).found, 70, 100);
}

TEST(more_runs_show_a_smaller_change)
{
    struct plant plant = {.zone_time = 0.07};
    int with_one = trials(10, 1, plant, TKL_CHANGE_ZONE, TKL_CHANGE_MEDIAN, 1.07).found;
    assert_in_range(trials(10, 4, plant, TKL_CHANGE_ZONE, TKL_CHANGE_MEDIAN, 1.07).found,
                    TKL_MAX(with_one + 1, 9), 10);
}

TEST(other_changes_to_a_zone_are_found)
{
    struct plant calls = {.zone_calls = 0.1}, spikes = {.spikes = 50}, removed = {.removed = true};
    assert_int_equal(trials(10, 1, calls, TKL_CHANGE_ZONE, TKL_CHANGE_CALLS, 1.1).covered, 10);
    assert_in_range(trials(10, 1, spikes, TKL_CHANGE_ZONE, TKL_CHANGE_MEAN, 6).found, 7, 10);
    assert_int_equal(trials(10, 1, removed, TKL_CHANGE_ZONE, TKL_CHANGE_PRESENCE, 1).found, 10);
}

TEST(a_slower_frame_is_found)
{
    struct plant unmarked = {.unmarked_time = 0.15}, all = {.all_times = 0.7};
    assert_in_range(trials(20, 1, unmarked, TKL_CHANGE_FRAME, TKL_CHANGE_MEDIAN, 1.15).found, 18,
                    20);
    assert_in_range(trials(20, 1, all, TKL_CHANGE_FRAME, TKL_CHANGE_MEDIAN, 1.7).covered, 18, 20);
    all.all_times = 0.25;
    assert_in_range(trials(10, 5, all, TKL_CHANGE_ALL_ZONES, TKL_CHANGE_MEDIAN, 1.25).found, 9, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unchanged_program_lists_nothing),
        cmocka_unit_test(a_zone_that_is_15_percent_slower_is_named_first),
        cmocka_unit_test(more_runs_show_a_smaller_change),
        cmocka_unit_test(other_changes_to_a_zone_are_found),
        cmocka_unit_test(a_slower_frame_is_found),
    };
    return cmocka_run_group_tests(tests, make_jitters, NULL);
}
