#include "analysis/check/figure.h"

#include <math.h>

#include "analysis/check/near_name.h"
#include "analysis/check/survey.h"
#include "analysis/frame_times.h"
#include "base/bytes.h"
#include "model/rows.h"

#define UNBOUNDED ((tkl_amount)INFINITY)

// A rule with its gauge.
struct question {
    const struct tkl_survey *survey;
    const struct tkl_rule *rule;
    size_t index;
    const struct tkl_gauge *gauge;
    struct tkl_extent ended, open;
};

static tkl_amount amount_of(const struct question *question, int64_t value)
{
    if (question->rule->subject.kind == TKL_SUBJECT_COUNTER)
        return tkl_real_from_bits((uint64_t)tkl_flip_real(value));
    return (tkl_amount)value;
}

// Among `count` values in order, by nearest rank.
static int64_t index_of(const struct tkl_rule *rule, int64_t count)
{
    int64_t share = rule->statistic == TKL_STATISTIC_MIN   ? 0
                    : rule->statistic == TKL_STATISTIC_MAX ? TKL_WHOLE
                                                           : rule->rank_share;
    int64_t rank = count - tkl_scale(count, (uint64_t)(TKL_WHOLE - share), TKL_WHOLE);
    return TKL_MAX(rank - 1, 0);
}

// Of the values with endings up to `last`. Past them is unbounded.
static bool value_at(const struct question *question, enum tkl_ending last, int64_t index,
                     tkl_amount *amount, struct tkl_error *err)
{
    struct tkl_value_view view =
        tkl_survey_values(question->survey, question->index, TKL_ENDED, last);
    int64_t count = question->ended.count + (last == TKL_OPEN ? question->open.count : 0);
    int64_t value = index ? view.max : view.min;
    bool ok = !index || index >= count - 1 || tkl_values_select(view, (uint64_t)index, &value, err);
    *amount = index < count ? amount_of(question, value) : UNBOUNDED;
    return ok;
}

static bool measure_rank(struct tkl_figure *figure, const struct question *question,
                         struct tkl_error *err)
{
    int64_t ended = question->ended.count;
    if (!value_at(question, TKL_ENDED, index_of(question->rule, ended), &figure->value, err))
        return false;
    figure->recorded = (struct tkl_range){figure->value, figure->value};
    int64_t index = index_of(question->rule, ended + question->open.count);
    return !question->open.count ||
           (value_at(question, TKL_OPEN, index, &figure->recorded.low, err) &&
            value_at(question, TKL_ENDED, index, &figure->recorded.high, err));
}

static bool measure_hitches(struct tkl_figure *figure, const struct question *question,
                            struct tkl_error *err)
{
    int64_t over[TKL_ENDINGS];
    for (enum tkl_ending ending = 0; ending < TKL_ENDINGS; ending++) {
        if (!tkl_values_count_above(
                tkl_survey_values(question->survey, question->index, ending, ending),
                question->gauge->hitch_ns, &over[ending], err))
            return false;
    }
    figure->value = (tkl_amount)(over[TKL_ENDED] + over[TKL_OPEN]);
    figure->recorded =
        (struct tkl_range){figure->value, (tkl_amount)(over[TKL_ENDED] + question->open.count)};
    return true;
}

static void measure_sum(struct tkl_figure *figure, const struct question *question)
{
    const struct tkl_gauge *gauge = question->gauge;
    struct tkl_extent ended = question->ended, all = ended;
    tkl_extent_merge(&all, question->open);
    bool is_mean = question->rule->statistic == TKL_STATISTIC_MEAN;
    int64_t ended_mean_ns = ended.sum / TKL_MAX(ended.count, 1);
    int64_t least_ns = is_mean ? all.sum / all.count : gauge->gathered.total_ns;
    figure->value = (tkl_amount)(is_mean ? ended_mean_ns : least_ns);
    figure->recorded.low = (tkl_amount)least_ns;
    if (gauge->subject.kind == TKL_SUBJECT_COUNTER)
        figure->recorded.low = figure->value =
            (double)(gauge->counter_sum / (tkl_amount)(is_mean ? all.count : 1));
    bool may_grow = is_mean ? question->open.count > 0 : gauge->gathered.total_may_grow;
    figure->recorded.high = may_grow ? UNBOUNDED : figure->value;
}

static bool measure_recorded(struct tkl_figure *figure, const struct question *question,
                             struct tkl_error *err)
{
    switch (question->rule->statistic) {
    case TKL_STATISTIC_COUNT:
        figure->value = (tkl_amount)(question->ended.count + question->open.count +
                                     question->gauge->not_numbers);
        figure->recorded = (struct tkl_range){figure->value, figure->value};
        return true;
    case TKL_STATISTIC_HITCHES:
        return measure_hitches(figure, question, err);
    case TKL_STATISTIC_TOTAL:
    case TKL_STATISTIC_MEAN:
        measure_sum(figure, question);
        return true;
    default:
        return measure_rank(figure, question, err);
    }
}

// Which way more of the subject could move the value: 1 up, -1 down, 0 either.
static int drift_of(const struct question *question)
{
    switch (question->rule->statistic) {
    case TKL_STATISTIC_COUNT:
    case TKL_STATISTIC_MAX:
        return 1;
    case TKL_STATISTIC_MIN:
        return -1;
    case TKL_STATISTIC_TOTAL:
        return question->rule->subject.kind != TKL_SUBJECT_COUNTER;
    case TKL_STATISTIC_HITCHES:
        return question->survey->hitch_ns != 0; // else the median may move
    default:
        return 0;
    }
}

static bool is_allowed(const struct question *question, const char *loss)
{
    return tkl_str_lists(question->survey->allowed, ',', tkl_str_of(loss));
}

static struct tkl_bearing bearing_on(const struct question *question)
{
    const struct tkl_gauge *gauge = question->gauge;
    struct tkl_bearing bearing = question->survey->bearings[gauge->subject.kind];
    if (gauge->damaged && !is_allowed(question, TKL_DAMAGED_BLOCKS))
        bearing.omits = TKL_DAMAGED_BLOCKS;
    if (question->rule->statistic == TKL_STATISTIC_COUNT)
        bearing.distorts = NULL;
    else if (gauge->not_numbers && !is_allowed(question, "not_a_number"))
        bearing.omits = "not_a_number";
    return bearing;
}

static void widen(struct tkl_figure *figure, const struct question *question,
                  struct tkl_bearing bearing)
{
    if (is_allowed(question, "unfinished"))
        figure->recorded.high = figure->recorded.low;
    if (!question->ended.count || figure->value < figure->recorded.low)
        figure->value = figure->recorded.low;
    figure->value = TKL_MIN(figure->value, figure->recorded.high);
    figure->possible = figure->recorded;
    int drift = bearing.distorts ? 0 : drift_of(question);
    figure->is_one_sided = drift != 0;
    if (!bearing.omits && !bearing.distorts)
        return;
    if (drift <= 0)
        figure->possible.low = tkl_rule_unit(question->rule) == TKL_UNIT_REAL ? -UNBOUNDED : 0;
    if (drift >= 0)
        figure->possible.high = UNBOUNDED;
}

static struct tkl_str find_near_name(const struct tkl_survey *survey,
                                     struct tkl_rule_subject subject)
{
    struct tkl_near_name search = {subject.name};
    for (size_t id = 1; id < tkl_trace_name_count(survey->trace); id++) {
        if (survey->kinds_by_name[id] >> subject.kind & 1)
            tkl_near_name_offer(&search, tkl_name_text(tkl_trace_name(survey->trace, (int64_t)id)));
    }
    return search.best;
}

static bool keep(const char **kept, struct tkl_str text, struct tkl_arena *arena)
{
    return !text.size || (*kept = tkl_arena_copy(arena, text));
}

static bool answer(struct tkl_figure *figure, const struct tkl_survey *survey,
                   const struct tkl_rule *rule, size_t index, struct tkl_arena *arena,
                   struct tkl_error *err)
{
    const struct tkl_gauge *gauge = &survey->gauges.items[index];
    const struct tkl_extent *extents = gauge->gathered.extents;
    struct question question = {survey, rule, index, gauge, extents[TKL_ENDED], extents[TKL_OPEN]};
    struct tkl_bearing bearing = bearing_on(&question);
    *figure = (struct tkl_figure){.found = question.ended.count || question.open.count,
                                  .unfinished = question.open.count};
    if (!keep(&figure->name, gauge->subject.name, arena) ||
        !keep(&figure->loss, tkl_str_of(bearing.omits ? bearing.omits : bearing.distorts), arena))
        return tkl_fail_memory(err);
    if (!figure->found) {
        const struct tkl_filter *filter = survey->filter;
        figure->filtered_out = gauge->is_named && (tkl_filter_narrows_time(filter, survey->trace) ||
                                                   filter->threads || gauge->subject.place.size);
        return figure->filtered_out ||
               keep(&figure->near_name, find_near_name(survey, gauge->subject), arena) ||
               tkl_fail_memory(err);
    }
    if (!measure_recorded(figure, &question, err))
        return false;
    widen(figure, &question, bearing);
    return true;
}

static bool needs_figure(const struct tkl_rule *rule, const struct tkl_figure_options *options)
{
    return !options->is_baseline || rule->limit_kind != TKL_LIMIT_FIXED;
}

static bool add_gauges(struct tkl_survey *survey, size_t *indexes, const struct tkl_rule *rules,
                       size_t count, const struct tkl_figure_options *options)
{
    struct tkl_str series = tkl_str_of(options->series);
    for (size_t i = 0; i < count; i++) {
        struct tkl_rule_subject subject = rules[i].subject;
        if (!needs_figure(&rules[i], options))
            continue;
        if (!subject.name.size && !series.data) {
            series = TKL_STR("game");
            if (!tkl_default_series(&series, survey->trace, survey->filter))
                return false;
        }
        subject.name = subject.name.size ? subject.name : series;
        if (!tkl_survey_add(survey, subject, &indexes[i]))
            return false;
        survey->gauges.items[indexes[i]].keeps_values |=
            subject.kind == TKL_SUBJECT_FRAME || rules[i].statistic == TKL_STATISTIC_PERCENTILE;
    }
    return true;
}

bool tkl_measure_rules(struct tkl_figure *figures, const struct tkl_rule *rules, size_t count,
                       struct tkl_trace *trace, const struct tkl_filter *filter,
                       const struct tkl_figure_options *options, struct tkl_arena *arena,
                       struct tkl_error *err)
{
    struct tkl_survey survey = {trace, filter, options->hitch_ns, options->frames_are_zones,
                                tkl_str_of(options->allowed)};
    size_t *indexes = tkl_arena_new(arena, size_t, count);
    unsigned kinds = 0;
    for (size_t i = 0; i < count; i++)
        kinds |= (unsigned)needs_figure(&rules[i], options) << rules[i].subject.kind;
    bool ok = tkl_survey_prepare(&survey, kinds, err) &&
              ((indexes && add_gauges(&survey, indexes, rules, count, options)) ||
               tkl_fail_memory(err)) &&
              tkl_survey_run(&survey, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = !needs_figure(&rules[i], options) ||
             answer(&figures[i], &survey, &rules[i], indexes[i], arena, err);
    tkl_survey_deinit(&survey);
    return ok;
}
