// Decides which differences are more than noise.
#include <math.h>

#include "analysis/diff/pace.h"
#include "analysis/diff/part.h"

// The chance of listing anything for an unchanged program is shared out, and among the zones again.
static const double zone_chances[] = {
    [TKL_CHANGE_MEDIAN] = 0.015, [TKL_CHANGE_LOW] = 0.015,      [TKL_CHANGE_MEAN] = 0.001,
    [TKL_CHANGE_CALLS] = 0.002,  [TKL_CHANGE_PRESENCE] = 0.002,
};
#define WHOLE_CHANCE 0.004
#define PART_CHANCE 0.001
#define MOST_RIVALS 500  // with more, not even a zone in every frame could be said to appear
#define LEAST_SHARES 100 // a few zones show too little of the tails of their noise to be given more

// The least that a zone is taken to stray from run to run, beside the others.
static const double least_strays[] = {
    [TKL_CHANGE_MEDIAN] = 0.01,
    [TKL_CHANGE_LOW] = 0.01,
    [TKL_CHANGE_MEAN] = 0.05,
    [TKL_CHANGE_CALLS] = 0.005,
};
#define MOST_STRAY 0.03    // and the most that a minority of them can show
#define LEAST_STRAY_NS 3.0 // the layout of code and data is worth this much
#define DRIFT_SHARE 0.03   // of a zone's variance over stretches, taken to last for a whole run

#define MOODY_DRIFT 0.5 // from this deviation on, all of it is

#define ASSUMED_FREEDOM 30.0 // of a figure that is assumed rather than measured
#define PRIOR_RUNS 3.0       // what one run a side suggests weighs as much as these

#define MOST_PART 0.875  // a change in more of a run is given as one of the whole, if it can be
#define LARGE_RATIO 1.25 // a change that is not listed is still named if it is this large,
#define LARGE_COST 0.05  // and is worth this share of a frame

struct judge {
    struct tkl_diff *diff;
    const struct tkl_diff_options *options;
    struct basis {
        struct tkl_pace *paces;    // NULL if they are not known
        struct tkl_variance stray; // of a zone's difference, for reasons that one run cannot show
        double limit;
        double drift; // that most zones keep within
    } bases[TKL_DIFF_MEASURES];
    int64_t tick_ns;
    double part_limit;
    double whole_ns; // a frame, or else the self time of a run, on the side where that is less
    double *scratch; // three values for each regular zone; at the end, the margins of those that
                     // were timed
    size_t timed_count;
};

static double square(double x)
{
    return x * x;
}

static struct tkl_variance assume(const struct judge *judge, double deviation)
{
    return (struct tkl_variance){square(deviation) * tkl_contrast_scale(judge->diff),
                                 ASSUMED_FREEDOM};
}

static double difference(const struct tkl_contrast *contrast)
{
    return contrast->levels[TKL_AFTER] - contrast->levels[TKL_BEFORE];
}

// What the clock and the layout of memory leave open, as a share of a time with this logarithm.
static double least_stray(const struct judge *judge, double level)
{
    return fmax(LEAST_STRAY_NS, (double)judge->tick_ns / 4) / exp(level);
}

// What a zone's own runs say of the variance of its difference.
static struct tkl_variance own_noise(const struct judge *judge, const struct tkl_contrast *contrast,
                                     enum tkl_change_measure measure)
{
    double lasting = DRIFT_SHARE * contrast->drift;
    // A zone that swings widely, as a wait does, has moods, and may stay in one for a whole run.
    // One that runs in bursts may have been seen in only one.
    if (measure <= TKL_CHANGE_LOW)
        lasting += contrast->drift *
                   (contrast->is_fitful ? 1 : fmin(contrast->drift / square(MOODY_DRIFT), 1));
    if (measure != TKL_CHANGE_CALLS)
        lasting += square(
            least_stray(judge, fmax(contrast->levels[TKL_BEFORE], contrast->levels[TKL_AFTER])));
    return tkl_variance_add(contrast->within, assume(judge, sqrt(lasting)));
}

// Most zones did not change, so their spread is that of noise, whatever its cause. Finds the
// variance that, added to each one's own, brings half of them within the bounds that hold half of
// a normal variable; and likewise for nine in ten, as zones of a kind stray together.
static struct tkl_variance measure_stray(struct judge *judge, enum tkl_change_measure measure)
{
    const struct tkl_diff *diff = judge->diff;
    double *for_half = judge->scratch, *for_most = for_half + diff->regular_count;
    double *drifts = for_most + diff->regular_count;
    size_t count = 0;
    for (size_t i = 0; i < diff->regular_count; i++) {
        const struct tkl_diff_record *records = diff->zones.items[i].records;
        struct tkl_contrast contrast;
        if (!tkl_pace_is_witness(diff, records, measure) ||
            !tkl_contrast_init(&contrast, diff, records, measure, judge->bases[measure].paces))
            continue;
        double rest = difference(&contrast) - contrast.paced.estimate;
        double own = own_noise(judge, &contrast, measure).value;
        drifts[count] = contrast.drift;
        for_half[count] = square(rest / 0.6745) - own;
        for_most[count++] = square(rest / 1.645) - own;
    }
    struct tkl_variance stray = assume(judge, least_strays[measure]);
    if (count < TKL_PACE_LEAST_ZONES)
        return stray;
    // Neither a few real changes nor many large ones may pass for noise.
    double share = fmin(0.9, 1 - 3 / (double)(count + 1));
    judge->bases[measure].drift = tkl_quantile(drifts, count, share);
    double most = fmin(tkl_quantile(for_most, count, share), assume(judge, MOST_STRAY).value);
    // The machine does not change the calls of half the zones, but a program may.
    double half = measure == TKL_CHANGE_CALLS ? 0 : tkl_median(for_half, count);
    stray.value = fmax(stray.value, fmax(half, most));
    stray.freedom += (double)count / 3;
    return stray;
}

static bool prepare(struct judge *judge)
{
    struct tkl_diff *diff = judge->diff;
    judge->scratch = tkl_arena_new(&diff->arena, double,
                                   TKL_MAX(3 * diff->regular_count, diff->zones.count) + 1);
    for (enum tkl_change_measure measure = 0; measure <= TKL_CHANGE_CALLS; measure++) {
        struct basis *basis = &judge->bases[measure];
        basis->paces = tkl_arena_new(&diff->arena, struct tkl_pace, diff->runs.count);
        if (!judge->scratch || !basis->paces)
            return false;
        if (measure == TKL_CHANGE_CALLS)
            tkl_pace_of_calls(basis->paces, diff);
        else if (!tkl_pace_of_times(basis->paces, diff, measure))
            basis->paces = NULL;
        // With no pace to take out, a zone strays as the whole run does.
        basis->stray =
            basis->paces ? measure_stray(judge, measure) : assume(judge, judge->options->run_noise);
        basis->limit = tkl_normal_limit(zone_chances[measure] /
                                        (double)TKL_MAX(diff->zones.count, LEAST_SHARES));
    }
    for (size_t run = 0; run < diff->runs.count; run++)
        judge->tick_ns = TKL_MAX(judge->tick_ns, diff->runs.items[run].tick_ns);
    judge->part_limit =
        tkl_normal_limit(PART_CHANCE / (double)TKL_MAX(diff->zones.count, LEAST_SHARES));
    return true;
}

// False if the runs show nothing of the noise.
static bool estimate(const struct tkl_contrast *contrast, struct tkl_variance noise, double limit,
                     struct tkl_interval *ratio)
{
    if (contrast->within.freedom == 0) {
        if (contrast->between.freedom < 2)
            return false;
        noise = (struct tkl_variance){fmax(contrast->between.value, noise.value),
                                      contrast->between.freedom};
    }
    double margin = tkl_margin(noise, limit);
    if (contrast->within.freedom > 0 && contrast->between.freedom > 0) {
        // Runs that agree can narrow the margin, once they are many. Runs that disagree widen it.
        struct tkl_variance pooled =
            tkl_variance_pool((struct tkl_variance){noise.value, PRIOR_RUNS}, contrast->between);
        struct tkl_variance wider = {fmax(noise.value, contrast->between.value), noise.freedom};
        margin = fmin(tkl_margin(pooled, limit), tkl_margin(wider, limit));
    }
    double change = difference(contrast);
    *ratio = (struct tkl_interval){change - contrast->paced.estimate,
                                   change - contrast->paced.high - margin,
                                   change - contrast->paced.low + margin};
    return true;
}

static bool stands_out(const struct judge *judge, const struct tkl_change *change)
{
    struct tkl_interval ratio = change->ratio;
    // A mean that might be off by all of itself rests on a few calls.
    if (change->measure == TKL_CHANGE_MEAN && ratio.high - ratio.low > 2)
        return false;
    return (ratio.low > 0 || ratio.high < 0) &&
           fabs(expm1(ratio.estimate)) >= judge->options->threshold;
}

// A side's calls and self time in a frame.
struct load {
    double calls, self_ns;
};

static struct load load_of(const struct tkl_diff *diff, const struct tkl_diff_record *records,
                           enum tkl_side side)
{
    struct load load = {0};
    for (size_t run = 0; run < diff->runs.count; run++) {
        if (tkl_diff_side(diff, run) != side)
            continue;
        double divisor = tkl_diff_divisor(&diff->runs.items[run]) * (double)diff->run_counts[side];
        load.calls += (double)records[run].total.calls / divisor;
        load.self_ns += (double)records[run].total.self_ns / divisor;
    }
    return load;
}

static void describe(struct tkl_change *change, const struct tkl_diff *diff,
                     const struct tkl_diff_record *records, const struct tkl_contrast *contrast)
{
    for (size_t side = 0; side < 2; side++)
        change->values[side] = exp(contrast->levels[side]);
    change->cost_ns = expm1(change->ratio.estimate) *
                      (change->measure == TKL_CHANGE_CALLS
                           ? load_of(diff, records, TKL_BEFORE).self_ns
                           : change->values[TKL_BEFORE] * load_of(diff, records, TKL_AFTER).calls);
    if (change->measure > TKL_CHANGE_LOW)
        return;
    // A level is a mean over stretches, and may be far from any time that was measured.
    change->values[TKL_BEFORE] = change->values[TKL_AFTER] = 0;
    for (size_t run = 0; run < diff->runs.count; run++) {
        enum tkl_side side = tkl_diff_side(diff, run);
        change->values[side] +=
            records[run].quantiles_ns[change->measure] / (double)diff->run_counts[side];
    }
}

enum verdict {
    TOO_RARE,
    UNCHANGED,
    CHANGED,
};

static bool is_called_once(const struct tkl_diff *diff, const struct tkl_diff_record *records)
{
    for (size_t run = 0; run < diff->runs.count; run++) {
        if (records[run].total.calls != 1)
            return false;
    }
    return true;
}

// The difference of the change's measure, beside the pace.
static enum verdict judge_paced(const struct judge *judge, const struct tkl_diff_record *records,
                                struct tkl_change *change)
{
    const struct basis *basis = &judge->bases[change->measure];
    struct tkl_contrast contrast;
    if ((change->measure == TKL_CHANGE_CALLS && is_called_once(judge->diff, records)) ||
        !tkl_contrast_init(&contrast, judge->diff, records, change->measure, basis->paces))
        return TOO_RARE;
    struct tkl_variance noise =
        tkl_variance_add(own_noise(judge, &contrast, change->measure), basis->stray);
    if (!estimate(&contrast, noise, basis->limit, &change->ratio))
        return TOO_RARE;
    describe(change, judge->diff, records, &contrast);
    return stands_out(judge, change) ? CHANGED : UNCHANGED;
}

// The difference as it stands. Whole runs differ at least as much as the stretches of one do.
static enum verdict judge_whole(const struct judge *judge, const struct tkl_diff_record *records,
                                struct tkl_change *change)
{
    struct tkl_contrast contrast;
    if (!tkl_contrast_init(&contrast, judge->diff, records, change->measure, NULL))
        return TOO_RARE;
    struct tkl_variance noise =
        assume(judge, fmax(judge->options->run_noise, sqrt(contrast.drift)));
    double chance = change->measure == TKL_CHANGE_MEAN ? WHOLE_CHANCE / 10 : WHOLE_CHANCE;
    if (!estimate(&contrast, noise, tkl_normal_limit(chance), &change->ratio))
        return TOO_RARE;
    describe(change, judge->diff, records, &contrast);
    return stands_out(judge, change) ? CHANGED : UNCHANGED;
}

// The median or the calls in part of a run. Leaves the change alone unless that stands out.
static bool judge_part(const struct judge *judge, const struct tkl_diff_record *records,
                       struct tkl_change *change)
{
    const struct basis *basis = &judge->bases[change->measure];
    struct tkl_part_noise noise = {basis->stray, basis->drift, judge->part_limit};
    bool of_calls = change->measure == TKL_CHANGE_CALLS;
    if (!of_calls) {
        double deviation = least_stray(judge, records->series[change->measure].level);
        noise.stray = tkl_variance_add(noise.stray, assume(judge, deviation));
    }
    struct tkl_part part;
    if (!tkl_part_find(&part, judge->diff, records, change->measure, basis->paces, noise) ||
        fabs(expm1(part.ratio.estimate)) < judge->options->threshold)
        return false;
    struct load load = load_of(judge->diff, records, of_calls ? TKL_BEFORE : TKL_AFTER);
    memcpy(change->values, part.values, sizeof part.values);
    change->ratio = part.ratio;
    change->part = part.share;
    change->cost_ns = part.share * expm1(part.ratio.estimate) * part.values[TKL_BEFORE] *
                      (of_calls ? load.self_ns / load.calls : load.calls);
    return true;
}

// Puts a change in part of a run in place of that of the whole, if it is the better account.
static enum verdict prefer_part(const struct judge *judge, const struct tkl_diff_record *records,
                                struct tkl_change *change, enum verdict verdict)
{
    struct tkl_change part = *change;
    if ((change->measure != TKL_CHANGE_MEDIAN && change->measure != TKL_CHANGE_CALLS) ||
        !judge_part(judge, records, &part) || (verdict == CHANGED && part.part > MOST_PART))
        return verdict;
    *change = part;
    return CHANGED;
}

static bool is_large(const struct judge *judge, double ratio)
{
    return fabs(ratio) >= log(LARGE_RATIO) && fabs(expm1(ratio)) >= judge->options->threshold;
}

// Keeps the mean or the calls, which were not listed, as a doubt if they are far apart as measured.
static bool note_doubt(const struct judge *judge, const struct tkl_diff_record *records,
                       struct tkl_change change)
{
    struct tkl_diff *diff = judge->diff;
    struct load before = load_of(diff, records, TKL_BEFORE),
                after = load_of(diff, records, TKL_AFTER);
    bool of_calls = change.measure == TKL_CHANGE_CALLS;
    change.values[TKL_BEFORE] = before.calls;
    change.values[TKL_AFTER] = after.calls;
    if (before.calls > 0 && after.calls > 0) {
        if (!of_calls) {
            change.values[TKL_BEFORE] = fmax(before.self_ns / before.calls, 1);
            change.values[TKL_AFTER] = fmax(after.self_ns / after.calls, 1);
        }
        double ratio = log(change.values[TKL_AFTER] / change.values[TKL_BEFORE]), paced = 0;
        if (!of_calls && change.subject == TKL_CHANGE_ZONE)
            paced = diff->overall.estimate;
        // Without frames, a longer run has more calls.
        for (size_t run = 0; of_calls && !diff->frames && run < diff->runs.count; run++) {
            enum tkl_side side = tkl_diff_side(diff, run);
            paced += (side == TKL_AFTER ? 1 : -1) *
                     judge->bases[TKL_CHANGE_CALLS].paces[run].level /
                     (double)diff->run_counts[side];
        }
        if (!is_large(judge, ratio) || !is_large(judge, ratio - paced))
            return true;
        change.ratio.estimate = ratio;
        change.cost_ns = expm1(ratio) * before.self_ns;
    } else if (of_calls) {
        change.measure = TKL_CHANGE_PRESENCE;
        change.cost_ns = after.self_ns - before.self_ns;
    }
    return fabs(change.cost_ns) <= LARGE_COST * judge->whole_ns ||
           tkl_array_push(&diff->doubts, change);
}

static double measure_whole(const struct tkl_diff *diff, enum tkl_side side)
{
    if (diff->frames)
        return load_of(diff, diff->frames, side).self_ns;
    double self_ns = 0;
    for (size_t i = 0; i < diff->runs.count; i++) {
        const struct tkl_diff_run *run = &diff->runs.items[i];
        if (tkl_diff_side(diff, i) == side)
            self_ns += run->zones_ns / (tkl_diff_divisor(run) * (double)diff->run_counts[side]);
    }
    return self_ns;
}

// If a zone is as likely on either side, each time that it ran is a toss of a coin. Calls come in
// bursts, so a stretch counts once at most, and for less if the other side is too short to expect
// it.
static enum verdict judge_presence(const struct judge *judge, const struct tkl_diff_record *records,
                                   struct tkl_change *change)
{
    const struct tkl_diff *diff = judge->diff;
    struct load before = load_of(diff, records, TKL_BEFORE),
                after = load_of(diff, records, TKL_AFTER);
    if (before.calls > 0 && after.calls > 0)
        return TOO_RARE;
    enum tkl_side side = after.calls > 0 ? TKL_AFTER : TKL_BEFORE;
    double stretches = 0, rate = 0, other_frames = 0;
    for (size_t i = 0; i < diff->runs.count; i++) {
        const struct tkl_diff_run *run = &diff->runs.items[i];
        if (tkl_diff_side(diff, i) != side) {
            other_frames += (double)run->frame_count;
            continue;
        }
        if (!records[i].stretches)
            return TOO_RARE;
        stretches += (double)records[i].stretches;
        rate += fmax((double)records[i].stretches / (double)run->frame_count,
                     (double)records[i].samples / fmax((double)run->sample_count, 1)) /
                (double)diff->run_counts[side];
    }
    change->values[TKL_BEFORE] = before.calls;
    change->values[TKL_AFTER] = after.calls;
    change->cost_ns = after.self_ns - before.self_ns;
    double rivals = (double)TKL_MIN(diff->zones.count - diff->regular_count, MOST_RIVALS);
    double chance = exp2(-fmin(stretches, rate * other_frames)) * rivals;
    return chance <= zone_chances[TKL_CHANGE_PRESENCE] ? CHANGED : TOO_RARE;
}

static bool judge_zone(struct judge *judge, const struct tkl_diff_zone *zone)
{
    const struct tkl_diff_record *records = tkl_diff_records(judge->diff, zone);
    if (!records)
        return false;
    struct tkl_str name = tkl_diff_text(judge->diff, zone->name);
    struct tkl_str place = tkl_diff_text(judge->diff, zone->place);
    bool has_time = false, has_calls = false;
    double margin = INFINITY;
    for (enum tkl_change_measure measure = 0; measure <= TKL_CHANGE_PRESENCE; measure++) {
        if (measure <= TKL_CHANGE_MEAN && has_time)
            continue;
        struct tkl_change change = {TKL_CHANGE_ZONE, measure, name, place};
        enum verdict verdict = (measure == TKL_CHANGE_PRESENCE ? judge_presence : judge_paced)(
            judge, records, &change);
        if (verdict != TOO_RARE && measure <= TKL_CHANGE_MEAN)
            margin = fmin(margin, (change.ratio.high - change.ratio.low) / 2);
        verdict = prefer_part(judge, records, &change, verdict);
        *(measure <= TKL_CHANGE_MEAN ? &has_time : &has_calls) |= verdict == CHANGED;
        if (verdict == CHANGED && !tkl_array_push(&judge->diff->changes, change))
            return false;
    }
    if (margin < INFINITY)
        judge->scratch[judge->timed_count++] = margin;
    else
        judge->diff->rare_count += !has_time && !has_calls;
    struct tkl_change time = {TKL_CHANGE_ZONE, TKL_CHANGE_MEAN, name, place},
                      calls = {TKL_CHANGE_ZONE, TKL_CHANGE_CALLS, name, place};
    return (has_time || note_doubt(judge, records, time)) &&
           (has_calls || note_doubt(judge, records, calls));
}

// A frame may have changed by more than whole runs do, or by more than its zones' pace explains.
static bool judge_frames(const struct judge *judge)
{
    const struct tkl_diff_record *frames = judge->diff->frames;
    for (enum tkl_change_measure measure = 0; frames && measure <= TKL_CHANGE_MEAN; measure++) {
        struct tkl_change change = {TKL_CHANGE_FRAME, measure};
        enum verdict verdict = judge_whole(judge, frames, &change);
        if (verdict != CHANGED)
            verdict = judge_paced(judge, frames, &change);
        if (prefer_part(judge, frames, &change, verdict) == CHANGED)
            return tkl_array_push(&judge->diff->changes, change);
    }
    return !frames ||
           note_doubt(judge, frames, (struct tkl_change){TKL_CHANGE_FRAME, TKL_CHANGE_MEAN});
}

// Judges the pace itself, as if it were a zone.
static bool judge_pace(const struct judge *judge)
{
    struct tkl_diff *diff = judge->diff;
    const struct tkl_pace *paces = judge->bases[TKL_CHANGE_MEDIAN].paces;
    if (!paces)
        return true;
    size_t runs = diff->runs.count;
    struct tkl_diff_record *records = tkl_arena_new(&diff->arena, struct tkl_diff_record, runs);
    struct tkl_diff_point *points =
        tkl_arena_new(&diff->arena, struct tkl_diff_point, runs * TKL_DIFF_STRETCHES);
    if (!records || !points)
        return false;
    for (size_t run = 0; run < runs; run++) {
        size_t count = diff->runs.items[run].stretch_count;
        records[run].stretches = count;
        records[run].series[TKL_CHANGE_MEDIAN] =
            (struct tkl_diff_series){paces[run].level, points, count};
        for (size_t i = 0; i < count; i++)
            *points++ = (struct tkl_diff_point){(float)paces[run].offsets[i], (uint8_t)i};
    }
    struct tkl_change change = {TKL_CHANGE_ALL_ZONES, TKL_CHANGE_MEDIAN};
    enum verdict verdict = judge_whole(judge, records, &change);
    diff->has_overall = verdict != TOO_RARE;
    diff->overall = change.ratio;
    if (verdict == CHANGED)
        return tkl_array_push(&diff->changes, change);
    return !is_large(judge, change.ratio.estimate) || tkl_array_push(&diff->doubts, change);
}

struct named_zone {
    struct tkl_str name, place;
    struct tkl_diff_zone zone;
};

static int compare_zones(const void *first, const void *second)
{
    const struct named_zone *a = first, *b = second;
    int order = tkl_str_compare(a->name, b->name);
    return order ? order : tkl_str_compare(a->place, b->place);
}

static int compare_changes(const void *first, const void *second)
{
    const struct tkl_change *a = first, *b = second;
    if (a->subject != b->subject)
        return TKL_ORDER(a->subject, b->subject);
    int order = TKL_ORDER(fabs(b->cost_ns), fabs(a->cost_ns));
    return order ? order
                 : compare_zones(&(struct named_zone){a->name, a->place},
                                 &(struct named_zone){b->name, b->place});
}

// Workers met the zones in no fixed order, which matters only for those that may set the pace.
static bool put_regular_zones_first(struct tkl_diff *diff)
{
    struct tkl_diff_zone *zones = diff->zones.items;
    for (size_t i = 0; i < diff->zones.count; i++) {
        struct tkl_diff_zone zone = zones[i];
        if (zone.has_records && tkl_pace_is_witness(diff, zone.records, TKL_CHANGE_MEAN)) {
            zones[i] = zones[diff->regular_count];
            zones[diff->regular_count++] = zone;
        }
    }
    struct named_zone *named = tkl_arena_new(&diff->arena, struct named_zone, diff->regular_count);
    if (!named)
        return false;
    for (size_t i = 0; i < diff->regular_count; i++)
        named[i] = (struct named_zone){tkl_diff_text(diff, zones[i].name),
                                       tkl_diff_text(diff, zones[i].place), zones[i]};
    tkl_sort(named, diff->regular_count, sizeof *named, compare_zones);
    for (size_t i = 0; i < diff->regular_count; i++)
        zones[i] = named[i].zone;
    return true;
}

bool tkl_diff_compare(struct tkl_diff *diff, const struct tkl_diff_options *options,
                      struct tkl_error *err)
{
    diff->zone_count = diff->zones.count;
    struct judge judge = {diff, options};
    judge.whole_ns = fmin(measure_whole(diff, TKL_BEFORE), measure_whole(diff, TKL_AFTER));
    bool ok = put_regular_zones_first(diff) && prepare(&judge) && judge_frames(&judge) &&
              judge_pace(&judge);
    for (size_t i = 0; ok && i < diff->zones.count; i++)
        ok = judge_zone(&judge, &diff->zones.items[i]);
    if (judge.timed_count)
        diff->usual_margin = tkl_median(judge.scratch, judge.timed_count);
    tkl_array_sort(&diff->changes, compare_changes);
    tkl_array_sort(&diff->doubts, compare_changes);
    return ok || tkl_fail_memory(err);
}
