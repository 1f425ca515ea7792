// One account set against a usual one: where the extra time is, and the few entries that explain
// it.
#pragma once

#include "analysis/why/account.h"

#define TKL_MOST_FINDINGS 5

struct tkl_usual {
    struct tkl_account account; // of several typical frames together
    int64_t count;              // how many; with none, nothing is usual
    int64_t dur;                // the median
};

struct tkl_excess_entry {
    int64_t ns, usual_ns;
    int64_t usual_self_ns;
    double usual_calls;
};

// An entry's extra time, less that of the findings below it.
struct tkl_finding {
    size_t entry;
    int64_t ns;
};

struct tkl_excess {
    const struct tkl_account *account;
    struct tkl_excess_entry *entries;               // as the account's; the owner frees them
    int64_t notable_ns;                             // less than this is not worth a line
    struct tkl_finding findings[TKL_MOST_FINDINGS]; // largest first
    size_t finding_count;
    int64_t activity_ns[TKL_ACTIVITIES + 1]; // of the subject's own threads; the last is all else
};

// Both accounts are finished. False when memory runs out.
bool tkl_excess_init(struct tkl_excess *excess, const struct tkl_account *account,
                     const struct tkl_usual *usual);

// The child that has most extra time, if that is a `share` of `ns` or more; else 0.
size_t tkl_excess_main_child(const struct tkl_excess *excess, size_t entry, bool functions,
                             int64_t ns, double share);
