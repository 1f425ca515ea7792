#include "analysis/check/rule.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"

#define DIGITS "0123456789"
#define MOST_COMMENT_SIGNS 64 // that are tried as the start of a line's comment

#define fail(err, ...) tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, __VA_ARGS__)
// The two arguments of a "%.*s" that leaves room for the rest of a message.
#define BRIEFLY(s) (int)TKL_MIN((s).size, 40), (s).data

const char *tkl_subject_kind_name(enum tkl_subject_kind kind)
{
    static const char *const names[] = {"frame", "zone", "counter"};
    return names[kind];
}

enum tkl_rule_unit tkl_rule_unit(const struct tkl_rule *rule)
{
    if (rule->statistic == TKL_STATISTIC_COUNT || rule->statistic == TKL_STATISTIC_HITCHES)
        return TKL_UNIT_COUNT;
    return rule->subject.kind == TKL_SUBJECT_COUNTER ? TKL_UNIT_REAL : TKL_UNIT_NS;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static struct tkl_str trim(struct tkl_str text)
{
    while (text.size && is_one_of(text.data[0], " \t"))
        text = tkl_str_skip(text, 1);
    while (text.size && is_one_of(text.data[text.size - 1], " \t"))
        text.size--;
    return text;
}

// The size of the text up to and including the last of these characters, or 0.
static size_t through_last(struct tkl_str text, const char *set)
{
    while (text.size && !is_one_of(text.data[text.size - 1], set))
        text.size--;
    return text.size;
}

// With a terminator. Empty, and so no number, if it does not fit.
static struct tkl_label word_of(struct tkl_str text)
{
    struct tkl_label word = {""};
    if (text.size < sizeof word.text && !memchr(text.data, 0, text.size))
        memcpy(word.text, text.data, text.size);
    return word;
}

static bool parse_real(const char *text, const char *characters, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, characters)] && isfinite(*value);
}

static bool parse_percent(struct tkl_str text, int64_t *share)
{
    struct tkl_label word = word_of(text);
    const char *point = strchr(word.text, '.');
    double percent;
    if (!parse_real(word.text, DIGITS ".", &percent) || percent > 1e6 ||
        (point && strlen(point + 1) > 6))
        return false;
    *share = llround(percent * TKL_WHOLE / 100);
    return true;
}

static bool parse_statistic(struct tkl_rule *rule, struct tkl_str word, struct tkl_error *err)
{
    static const char *const names[] = {"count", "hitches", "total", "mean",
                                        "min",   "max",     "median"};
    rule->rank_share = TKL_WHOLE / 2;
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        rule->statistic = (enum tkl_statistic)i;
        if (tkl_str_is(word, names[i]))
            return true;
    }
    if (!tkl_str_starts(word, TKL_STR("p")) ||
        !parse_percent(tkl_str_skip(word, 1), &rule->rank_share))
        return fail(err,
                    "\"%.*s\" is not count, total, mean, min, max, median, hitches or a percentile "
                    "such as p99",
                    BRIEFLY(word));
    return rule->rank_share <= TKL_WHOLE ||
           fail(err, "percentiles run from p0 to p100, as in p99.9, so \"%.*s\" is none",
                BRIEFLY(word));
}

static bool parse_subject(struct tkl_rule_subject *subject, struct tkl_str text,
                          struct tkl_error *err)
{
    struct tkl_str head = tkl_str_until(text, ':'), kind = tkl_str_until(head, '@');
    subject->name = tkl_str_skip(text, head.size + 1);
    subject->place = tkl_str_skip(head, kind.size + 1);
    while (subject->kind < TKL_SUBJECT_KINDS &&
           !tkl_str_is(kind, tkl_subject_kind_name(subject->kind)))
        subject->kind++;
    if (subject->kind == TKL_SUBJECT_KINDS)
        return fail(err, "a rule is about frame, zone:NAME or counter:NAME, not \"%.*s\"",
                    BRIEFLY(text));
    if (kind.size < head.size && (subject->kind != TKL_SUBJECT_ZONE || !subject->place.size))
        return fail(err, "@ goes between zone and a type of track, as in zone@gpu:Shadows");
    return subject->name.size || tkl_str_is(text, "frame") ||
           fail(err, "expected a name, as in %s:NAME", tkl_subject_kind_name(subject->kind));
}

static bool parse_figure(struct tkl_rule *rule, struct tkl_str text, struct tkl_error *err)
{
    if (tkl_str_is(text, "hitches") || tkl_str_is(text, "hitches.count"))
        text = TKL_STR("frame.hitches");
    size_t start = through_last(text, ".");
    if (start && start < text.size && is_one_of(text.data[start], DIGITS)) // as in p99.9
        start = through_last((struct tkl_str){text.data, start - 1}, ".");
    if (!start)
        return fail(err, "expected what to measure before the comparison, as in frame.p99 or "
                         "zone:NAME.max");
    if (!parse_subject(&rule->subject, (struct tkl_str){text.data, start - 1}, err) ||
        !parse_statistic(rule, tkl_str_skip(text, start), err))
        return false;
    return rule->statistic != TKL_STATISTIC_HITCHES || rule->subject.kind == TKL_SUBJECT_FRAME ||
           fail(err, "only frames have hitches; --frame-zone NAME treats a zone as the frame");
}

static bool parse_amount(enum tkl_rule_unit unit, struct tkl_str text, tkl_amount *amount)
{
    struct tkl_label word = word_of(text);
    int64_t whole = 0;
    double real = 0;
    bool ok = unit == TKL_UNIT_REAL    ? parse_real(word.text, DIGITS ".eE+-", &real)
              : unit == TKL_UNIT_COUNT ? tkl_parse_integer(word.text, &whole)
                                       : tkl_parse_duration(word.text, &whole);
    *amount = unit == TKL_UNIT_REAL ? (tkl_amount)real : (tkl_amount)whole;
    return ok && is_one_of(word.text[0], DIGITS ".");
}

static bool parse_limit(struct tkl_rule *rule, struct tkl_str text, struct tkl_error *err)
{
    static const char *const expected[] = {"a time with a unit, such as 16.6ms", "a whole number",
                                           "a number"};
    enum tkl_rule_unit unit = tkl_rule_unit(rule);
    bool negative = tkl_str_starts(text, TKL_STR("-"));
    bool has_sign = negative || tkl_str_starts(text, TKL_STR("+"));
    struct tkl_str number = tkl_str_skip(text, has_sign);
    if (tkl_str_ends(number, TKL_STR("%"))) {
        int64_t share;
        number.size--;
        if (!has_sign || !parse_percent(trim(number), &share))
            return fail(err, "expected a change from the baseline, such as +5%%, not \"%.*s\"",
                        BRIEFLY(text));
        rule->limit_kind = TKL_LIMIT_SHARE;
        rule->limit = (tkl_amount)share;
    } else if (!parse_amount(unit, number, &rule->limit)) {
        return fail(err, "the limit must be %s, not \"%.*s\"", expected[unit], BRIEFLY(text));
    } else if (has_sign && !(negative && unit == TKL_UNIT_REAL)) { // a counter can be below zero
        rule->limit_kind = TKL_LIMIT_OFFSET;
    }
    rule->limit = negative ? -rule->limit : rule->limit;
    return true;
}

bool tkl_rule_parse(struct tkl_rule *rule, struct tkl_str text, struct tkl_error *err)
{
    static const char *const signs[] = {"<=", ">=", "==", "<", ">"};
    text = trim(text);
    *rule = (struct tkl_rule){text};
    size_t end = through_last(text, "<>="), start = end;
    while (start && is_one_of(text.data[start - 1], "<>=!"))
        start--;
    if (!end)
        return fail(err, "expected a comparison, as in frame.p99 <= 16.6ms");
    struct tkl_str sign = {text.data + start, end - start};
    while (!tkl_str_is(sign, signs[rule->comparison])) {
        if (rule->comparison++ == TKL_ABOVE)
            return fail(err, "the comparison must be <=, <, >=, > or ==, not %.*s", BRIEFLY(sign));
    }
    return parse_figure(rule, trim((struct tkl_str){text.data, start}), err) &&
           parse_limit(rule, trim(tkl_str_skip(text, end)), err);
}

// A name may hold a # too, so a comment starts at the first one that follows a whole rule.
bool tkl_rule_parse_line(struct tkl_rule *rule, struct tkl_str line, struct tkl_error *err)
{
    line = trim(line);
    *rule = (struct tkl_rule){0};
    if (!line.size || line.data[0] == '#')
        return true;
    struct tkl_str likeliest = line; // to be what was meant, if nothing parses
    for (size_t size = 0, tries = 0; size < line.size && tries < MOST_COMMENT_SIGNS; size++) {
        if (line.data[size] != '#')
            continue;
        tries++;
        struct tkl_str before = {line.data, size};
        if (tkl_rule_parse(rule, before, err))
            return true;
        if (likeliest.size == line.size && through_last(before, "<>="))
            likeliest = before;
    }
    return tkl_rule_parse(rule, line, err) || tkl_rule_parse(rule, likeliest, err);
}
