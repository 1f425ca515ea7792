// What passes between SQLite's planner and a scan. A plan is text, which EXPLAIN QUERY PLAN shows:
// for each constraint or group key, a letter for the column (`a` is the first) and a sign.
#pragma once

#include "sql/groups.h"
#include "sql/session.h"

enum tkl_sign {
    TKL_SIGN_NONE,
    TKL_SIGN_EQUAL = '=',
    TKL_SIGN_IS = ':',
    TKL_SIGN_LESS = '<',
    TKL_SIGN_AT_MOST = '[',
    TKL_SIGN_GREATER = '>',
    TKL_SIGN_AT_LEAST = ']',
    TKL_SIGN_LIKE = '%',
    TKL_SIGN_GLOB = '*',
    TKL_SIGN_NULL = '0',
    TKL_SIGN_NOT_NULL = '1',
    TKL_SIGN_ASCENDING = '+',
    TKL_SIGN_DESCENDING = '-',
    TKL_SIGN_RANKED = '#', // after the key
    TKL_SIGN_MERGED = '&',
};

// For the sign of a constraint.
static inline bool tkl_sign_has_operand(enum tkl_sign sign)
{
    return sign != TKL_SIGN_NULL && sign != TKL_SIGN_NOT_NULL;
}

// Chooses the constraints and the order that a scan will see to, and says what it will cost.
int tkl_plan_choose(const struct tkl_sql_table *table, sqlite3_index_info *info);

// Narrows the search by the plan and its operands, and sets the delivery's keys. False when memory
// runs out.
bool tkl_plan_apply(struct tkl_sql *sql, const char *plan, sqlite3_value **operands,
                    struct tkl_search *search, struct tkl_delivery *delivery);
