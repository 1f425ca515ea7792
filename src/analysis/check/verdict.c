#include "analysis/check/verdict.h"

#include <math.h>

static tkl_amount limit_at(const struct tkl_rule *rule, tkl_amount baseline)
{
    if (rule->limit_kind == TKL_LIMIT_FIXED)
        return rule->limit;
    if (isinf(baseline))
        return baseline;
    if (rule->limit_kind == TKL_LIMIT_OFFSET)
        return baseline + rule->limit;
    return baseline + fabsl(baseline) * rule->limit / TKL_WHOLE;
}

static struct tkl_range limits_over(const struct tkl_rule *rule, struct tkl_range baseline)
{
    return (struct tkl_range){limit_at(rule, baseline.low), limit_at(rule, baseline.high)};
}

static bool always(enum tkl_comparison comparison, struct tkl_range value, struct tkl_range limit)
{
    bool at_most = value.high <= limit.low, at_least = value.low >= limit.high;
    const bool answers[] = {at_most, at_least, at_most && at_least, (value.high < limit.low),
                            (value.low > limit.high)};
    return answers[comparison];
}

static bool never(enum tkl_comparison comparison, struct tkl_range value, struct tkl_range limit)
{
    static const enum tkl_comparison opposites[] = {TKL_ABOVE, TKL_BELOW, TKL_ABOVE, TKL_AT_LEAST,
                                                    TKL_AT_MOST};
    return always(opposites[comparison], value, limit) ||
           (comparison == TKL_EXACTLY && always(TKL_BELOW, value, limit));
}

struct tkl_rule_verdict tkl_judge_rule(const struct tkl_rule *rule, const struct tkl_figure *figure,
                                       const struct tkl_figure *baseline)
{
    struct tkl_rule_verdict verdict = {TKL_RULE_MISSING, figure->found,
                                       rule->limit_kind == TKL_LIMIT_FIXED || baseline->found,
                                       limit_at(rule, baseline->value)};
    if (!figure->found || !verdict.has_limit)
        return verdict;
    enum tkl_comparison comparison = rule->comparison;
    struct tkl_range limits = limits_over(rule, baseline->possible);
    struct tkl_range recorded_limits = limits_over(rule, baseline->recorded);
    // A count that falls short where data was lost is no evidence against the program. A
    // percentile of what is there is.
    bool violated = figure->is_one_sided ? never(comparison, figure->possible, limits)
                                         : never(comparison, figure->recorded, recorded_limits);
    verdict.finding = always(comparison, figure->possible, limits) ? TKL_RULE_HOLDS
                      : violated                                   ? TKL_RULE_VIOLATED
                                                                   : TKL_RULE_UNDECIDABLE;
    struct tkl_range limit = {verdict.limit, verdict.limit};
    verdict.blames_baseline =
        always(comparison, figure->possible, limit) || never(comparison, figure->possible, limit);
    return verdict;
}
