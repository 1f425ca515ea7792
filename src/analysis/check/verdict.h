// Whether a rule holds. It does only if it would whatever the missing data was.
#pragma once

#include "analysis/check/figure.h"

enum tkl_rule_finding {
    TKL_RULE_HOLDS,
    TKL_RULE_VIOLATED,
    TKL_RULE_MISSING, // its subject is
    TKL_RULE_UNDECIDABLE,
};

struct tkl_rule_verdict {
    enum tkl_rule_finding finding;
    bool blames_baseline; // for what is missing or undecidable
    bool has_limit;
    tkl_amount limit;
};

// `baseline` is read only if the rule refers to one.
struct tkl_rule_verdict tkl_judge_rule(const struct tkl_rule *rule, const struct tkl_figure *figure,
                                       const struct tkl_figure *baseline);
