// What the files of `tickline check` share.
#pragma once

#include "analysis/check/verdict.h"
#include "base/array.h"
#include "cli/report.h"

struct tkl_rule_list {
    TKL_ARRAY(struct tkl_rule) rules;
    struct tkl_arena text;
};

// From the files of --rules, then the operands after the first. Fails if there are none.
bool tkl_check_read_rules(struct tkl_rule_list *list, const struct tkl_arguments *args,
                          struct tkl_error *err);
// Takes the next file from what is left of the value of --rules. NULL when memory runs out.
const char *tkl_check_take_rule_file(struct tkl_str *files, struct tkl_arena *arena);

// A rule's outcome, ready to be written.
struct tkl_check_row {
    const struct tkl_rule *rule;
    enum tkl_rule_finding finding;
    struct tkl_value name, value, limit, baseline, note;
};

struct tkl_check_results {
    const char *trace, *baseline; // the second may be NULL
    const char *series;           // the default one, if a rule is about it
    struct tkl_check_row *rows;
    size_t count, broken;
};

// False when memory runs out.
bool tkl_check_describe(struct tkl_check_row *row, const struct tkl_rule *rule,
                        const struct tkl_figure *figure, const struct tkl_figure *baseline,
                        struct tkl_arena *arena);
// Such as "1 of 3 rules is broken".
void tkl_check_put_tally(struct tkl_buffer *out, const struct tkl_check_results *results);
const char *tkl_check_finding_name(enum tkl_rule_finding finding);

void tkl_check_put_junit(struct tkl_buffer *out, const struct tkl_check_results *results);
void tkl_check_put_markdown(struct tkl_buffer *out, const struct tkl_check_results *results);
