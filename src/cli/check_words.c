// Puts the verdicts of `tickline check` into values and words.
#include <math.h>

#include "base/units.h"
#include "cli/check.h"

const char *tkl_check_finding_name(enum tkl_rule_finding finding)
{
    static const char *const names[] = {NULL, "violated", "missing", "undecidable"};
    return names[finding];
}

static struct tkl_value value_of(const struct tkl_rule *rule, tkl_amount amount)
{
    enum tkl_rule_unit unit = tkl_rule_unit(rule);
    if (unit == TKL_UNIT_REAL)
        return TKL_REAL((double)amount);
    int64_t whole = (int64_t)fmaxl(fminl(amount, (tkl_amount)INT64_MAX), -(tkl_amount)INT64_MAX);
    return unit == TKL_UNIT_NS ? TKL_DURATION(whole) : TKL_COUNT(whole);
}

// A limit between two whole numbers is shown as the one that makes the same rule.
static tkl_amount shown_limit(const struct tkl_rule *rule, tkl_amount limit)
{
    if (tkl_rule_unit(rule) == TKL_UNIT_REAL)
        return limit;
    bool up = rule->comparison == TKL_AT_LEAST || rule->comparison == TKL_BELOW;
    return up ? ceill(limit) : floorl(limit);
}

static void put_missing(struct tkl_buffer *note, const struct tkl_rule *rule,
                        const struct tkl_figure *figure, const char *where)
{
    bool is_frame = rule->subject.kind == TKL_SUBJECT_FRAME;
    tkl_buffer_printf(note, "no %s \"%s\" in %s%s",
                      is_frame ? "frame of series" : tkl_subject_kind_name(rule->subject.kind),
                      figure->name ? figure->name : "",
                      figure->filtered_out ? "the selected part of " : "", where);
    if (figure->loss)
        tkl_buffer_printf(note, ", which lost data (%s)", figure->loss);
    if (figure->near_name)
        tkl_buffer_printf(note, "; did you mean \"%s\"?", figure->near_name);
    else if (is_frame && !figure->filtered_out)
        tkl_buffer_printf(note, "; see --series and --frame-zone");
}

static void put_doubt(struct tkl_buffer *note, const struct tkl_figure *figure, const char *where)
{
    if (figure->loss)
        tkl_buffer_printf(note, "undecidable: %s lost data (%s)", where, figure->loss);
    else if (figure->unfinished)
        tkl_buffer_printf(note, "undecidable: %s unfinished in %s",
                          tkl_label_count(figure->unfinished).text, where);
    else
        tkl_buffer_printf(note, "undecidable: not a number in %s", where);
}

// Rounded for people, the value and the limit may look the same.
static void put_excess(struct tkl_buffer *note, const struct tkl_rule *rule,
                       const struct tkl_figure *figure, tkl_amount limit)
{
    tkl_amount excess = figure->value - limit;
    if (excess == 0)
        tkl_buffer_printf(note, "at the limit");
    else if (tkl_rule_unit(rule) == TKL_UNIT_REAL)
        tkl_buffer_printf(note, "%g", fabs((double)excess));
    else
        tkl_value_write(note, value_of(rule, fabsl(excess)), TKL_FORMAT_TABLE, SIZE_MAX);
    if (excess != 0)
        tkl_buffer_printf(note, excess > 0 ? " over" : " under");
    if (figure->recorded.high > figure->recorded.low)
        tkl_buffer_printf(note, ", with %s unfinished", tkl_label_count(figure->unfinished).text);
}

bool tkl_check_describe(struct tkl_check_row *row, const struct tkl_rule *rule,
                        const struct tkl_figure *figure, const struct tkl_figure *baseline,
                        struct tkl_arena *arena)
{
    struct tkl_rule_verdict verdict = tkl_judge_rule(rule, figure, baseline);
    tkl_amount limit = shown_limit(rule, verdict.limit);
    *row = (struct tkl_check_row){rule,
                                  verdict.finding,
                                  tkl_string_value(figure->name),
                                  figure->found ? value_of(rule, figure->value) : TKL_NULL,
                                  verdict.has_limit ? value_of(rule, limit) : TKL_NULL,
                                  baseline->found ? value_of(rule, baseline->value) : TKL_NULL};
    if (verdict.finding == TKL_RULE_HOLDS)
        return true;
    bool blames_baseline = verdict.blames_baseline && rule->limit_kind != TKL_LIMIT_FIXED;
    const struct tkl_figure *blamed = blames_baseline ? baseline : figure;
    const char *where = blames_baseline ? "the baseline" : "the trace";
    struct tkl_buffer note = {0};
    if (verdict.finding == TKL_RULE_MISSING)
        put_missing(&note, rule, blamed, where);
    else if (verdict.finding == TKL_RULE_UNDECIDABLE)
        put_doubt(&note, blamed, where);
    else
        put_excess(&note, rule, figure, limit);
    const char *kept = note.failed ? NULL : tkl_arena_copy(arena, tkl_buffer_str(&note));
    row->note = tkl_string_value(kept);
    tkl_buffer_deinit(&note);
    return kept != NULL;
}

void tkl_check_put_tally(struct tkl_buffer *out, const struct tkl_check_results *results)
{
    if (results->count == 1)
        tkl_buffer_printf(out, "The rule %s", results->broken ? "is broken" : "holds");
    else if (!results->broken)
        tkl_buffer_printf(out, "All %zu rules hold", results->count);
    else
        tkl_buffer_printf(out, "%zu of %zu rules %s broken", results->broken, results->count,
                          results->broken == 1 ? "is" : "are");
}
