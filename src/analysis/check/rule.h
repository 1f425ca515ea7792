// A budget as people write it: `zone:Physics.p99 <= 2ms`. It is read from the right, so a name
// needs no quoting, whatever it holds.
#pragma once

#include "base/error.h"
#include "base/str.h"

enum tkl_subject_kind {
    TKL_SUBJECT_FRAME,
    TKL_SUBJECT_ZONE,
    TKL_SUBJECT_COUNTER,
    TKL_SUBJECT_KINDS,
};

struct tkl_rule_subject {
    enum tkl_subject_kind kind;
    struct tkl_str name;  // empty for the default series of frames
    struct tkl_str place; // of a zone: `thread`, a type of track, or empty for anywhere
};

enum tkl_statistic {
    TKL_STATISTIC_COUNT,
    TKL_STATISTIC_HITCHES,
    TKL_STATISTIC_TOTAL,
    TKL_STATISTIC_MEAN,
    TKL_STATISTIC_MIN,
    TKL_STATISTIC_MAX,
    TKL_STATISTIC_PERCENTILE,
};

enum tkl_comparison {
    TKL_AT_MOST,
    TKL_AT_LEAST,
    TKL_EXACTLY,
    TKL_BELOW,
    TKL_ABOVE,
};

enum tkl_limit_kind {
    TKL_LIMIT_FIXED,
    TKL_LIMIT_OFFSET, // from the baseline's value
    TKL_LIMIT_SHARE,  // likewise, by so many parts in TKL_WHOLE of it
};

enum tkl_rule_unit {
    TKL_UNIT_NS,
    TKL_UNIT_COUNT,
    TKL_UNIT_REAL,
};

#define TKL_WHOLE 100000000 // 100%, in millionths of a percent

// Holds every int64_t and every double exactly, and has infinities for what is unbounded.
typedef long double tkl_amount;

// Its text is borrowed from what was parsed.
struct tkl_rule {
    struct tkl_str text;
    struct tkl_rule_subject subject;
    enum tkl_statistic statistic;
    int64_t rank_share; // of a percentile, in parts of TKL_WHOLE
    enum tkl_comparison comparison;
    enum tkl_limit_kind limit_kind;
    tkl_amount limit;
};

// These fail with a usage error that gives the cause.
bool tkl_rule_parse(struct tkl_rule *rule, struct tkl_str text, struct tkl_error *err);
// A line of a file, which may have a comment. If it has no rule, the rule's `text` is empty.
bool tkl_rule_parse_line(struct tkl_rule *rule, struct tkl_str line, struct tkl_error *err);

enum tkl_rule_unit tkl_rule_unit(const struct tkl_rule *rule);
const char *tkl_subject_kind_name(enum tkl_subject_kind kind);
