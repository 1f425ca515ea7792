// Parses any text as the lines of a file of rules, and judges what parses.
#include <stdlib.h>

#include "analysis/check/near_name.h"
#include "analysis/check/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_line(struct tkl_str line)
{
    struct tkl_rule rule, again;
    struct tkl_error err = {0};
    if (!tkl_rule_parse_line(&rule, line, &err)) {
        if (err.kind != TKL_ERROR_USAGE || !err.message[0])
            abort();
        return;
    }
    if (!rule.text.size)
        return;
    // The text that is reported for a rule is that same rule on a command line.
    if (!tkl_rule_parse(&again, rule.text, &err) || again.limit != rule.limit ||
        again.statistic != rule.statistic || !tkl_str_equal(again.subject.name, rule.subject.name))
        abort();
    struct tkl_figure absent = {0};
    if (tkl_judge_rule(&rule, &absent, &absent).finding != TKL_RULE_MISSING)
        abort();
    struct tkl_near_name search = {rule.subject.name};
    tkl_near_name_offer(&search, line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (struct tkl_str text = {(const char *)data, size}; text.size;)
        try_line(tkl_str_take(&text, '\n'));
    return 0;
}
