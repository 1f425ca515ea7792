// Tells SQLite's planner what a scan can do and what that costs.
#include "sql/plan.h"

#include <math.h>

#include "sql/totals.h"

// In rows: what it costs to begin a scan, and to look for a time in one more stream.
#define SEARCH_COST 8.0
#define SEGMENT_COST 0.5

#define MAX_RANKED_ROWS 2000 // each may be in a block of its own

static enum tkl_sign sign_of(int op)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return TKL_SIGN_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_IS:
        return TKL_SIGN_IS;
    case SQLITE_INDEX_CONSTRAINT_LT:
        return TKL_SIGN_LESS;
    case SQLITE_INDEX_CONSTRAINT_LE:
        return TKL_SIGN_AT_MOST;
    case SQLITE_INDEX_CONSTRAINT_GT:
        return TKL_SIGN_GREATER;
    case SQLITE_INDEX_CONSTRAINT_GE:
        return TKL_SIGN_AT_LEAST;
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
        return TKL_SIGN_NULL;
    case SQLITE_INDEX_CONSTRAINT_ISNOTNULL:
        return TKL_SIGN_NOT_NULL;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
        return TKL_SIGN_LIKE;
    case SQLITE_INDEX_CONSTRAINT_GLOB:
        return TKL_SIGN_GLOB;
    default:
        return TKL_SIGN_NONE;
    }
}

static bool is_integer(enum tkl_cell_type type)
{
    return type == TKL_CELL_INT || type == TKL_CELL_OPTIONAL;
}

static bool can_test(enum tkl_cell_type type, enum tkl_sign sign, const char *collation)
{
    if (sign == TKL_SIGN_NONE || type == TKL_CELL_REAL)
        return false;
    if (sign == TKL_SIGN_LIKE || sign == TKL_SIGN_GLOB)
        return type == TKL_CELL_NAME;
    if (sign == TKL_SIGN_EQUAL || sign == TKL_SIGN_IS)
        return is_integer(type) || sqlite3_stricmp(collation, "BINARY") == 0;
    return is_integer(type) || sign == TKL_SIGN_NULL || sign == TKL_SIGN_NOT_NULL;
}

// The most values that a column is expected to have, or 0 if it may have one for each row.
static double count_values(const struct tkl_sql_table *table, int column)
{
    struct tkl_trace *trace = table->source->trace;
    const char *name = table->columns[column].name;
    size_t count = 0;
    if (table->columns[column].type == TKL_CELL_NAME)
        count = tkl_trace_name_count(trace);
    else if (column == table->owner)
        count = table->segments.count;
    else if (strstr(name, "utid"))
        tkl_trace_table(trace, TKL_KIND_THREAD, &count);
    else if (strstr(name, "upid"))
        tkl_trace_table(trace, TKL_KIND_PROCESS, &count);
    else if (!strcmp(name, "depth") || !strcmp(name, "cpu") || !strcmp(name, "priority"))
        count = 16;
    return (double)count;
}

// The columns that a plan constrains.
struct bounds {
    uint32_t equal, above, below, other;
};

static void estimate(const struct tkl_sql_table *table, struct bounds bounds,
                     sqlite3_index_info *info)
{
    uint32_t unique = TKL_COLUMN_BIT(table->locator) | TKL_COLUMN_BIT(table->alias);
    uint32_t times =
        TKL_COLUMN_BIT(table->ts) | TKL_COLUMN_BIT(table->end_ts) | TKL_COLUMN_BIT(table->sum);
    double all = (double)table->row_count + 1, rows = all, cost = SEARCH_COST;

    // Columns are seldom independent, so all but the most telling one count for little.
    for (uint32_t left = bounds.equal & ~unique; left; left &= left - 1) {
        double values = count_values(table, (int)tkl_lowest_bit(left));
        rows = fmin(rows, values > 0 ? all / fmin(values, 100) : 4) * 0.8;
    }
    if ((bounds.above & times && bounds.below & times) || (bounds.above & bounds.below & unique)) {
        rows = fmin(rows, cbrt(rows) * 2);
        if (!(bounds.equal & TKL_COLUMN_BIT(table->owner)))
            cost += SEGMENT_COST * (double)table->segments.count;
    } else if (bounds.above | bounds.below | bounds.other) {
        rows *= 0.6;
    }
    if (bounds.equal & unique) {
        rows = table->locator == TKL_ID_COLUMN ? 1 : 2;
        cost = SEARCH_COST / 2;
    }
    info->estimatedRows = (sqlite3_int64)ceil(rows);
    info->estimatedCost = cost + rows;
}

#if SQLITE_VERSION_NUMBER >= 3038000
// The columns that are compared with something other than a literal. The scan may then be begun
// again for each row of a join, which is no place to start threads.
static uint32_t joined_columns(sqlite3_index_info *info)
{
    uint32_t columns = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        sqlite3_value *literal;
        if (info->aConstraintUsage[i].argvIndex && sqlite3_vtab_rhs_value(info, i, &literal))
            columns |= TKL_COLUMN_BIT(TKL_MAX(info->aConstraint[i].iColumn, TKL_ID_COLUMN));
    }
    return columns;
}

static bool can_group(const struct tkl_sql_table *table, sqlite3_index_info *info)
{
    if (sqlite3_vtab_distinct(info) == 0 || info->nOrderBy > TKL_MAX_GROUP_KEYS ||
        table->ts == TKL_NO_COLUMN || joined_columns(info))
        return false;
    for (int column = 0; column < table->column_count; column++)
        if (info->colUsed >> column & 1 && tkl_cell_is_boxed(table->columns[column].type))
            return false;

    double groups = 1;
    for (int i = 0; i < info->nOrderBy; i++)
        groups *=
            info->aOrderBy[i].iColumn < 0 ? 0 : count_values(table, info->aOrderBy[i].iColumn);
    double bytes = fmin(groups, (double)table->row_count) * (double)tkl_groups_bytes_each();
    return groups > 0 && bytes <= (double)table->source->spare_bytes / 8;
}

// The limit is only a hint: the scan can deliver every row in order, if slowly.
static bool can_rank(const struct tkl_sql_table *table, sqlite3_index_info *info)
{
    int column = info->aOrderBy[0].iColumn;
    if (info->nOrderBy > 1 || column < 0 || table->ts == TKL_NO_COLUMN ||
        !(is_integer(table->columns[column].type) || table->columns[column].type == TKL_CELL_REAL))
        return false;
    bool is_limited = false;
    for (int i = 0; i < info->nConstraint; i++) {
        int op = info->aConstraint[i].op;
        sqlite3_value *count;
        if (op != SQLITE_INDEX_CONSTRAINT_LIMIT && op != SQLITE_INDEX_CONSTRAINT_OFFSET) {
            if (!info->aConstraintUsage[i].argvIndex && op != SQLITE_INDEX_CONSTRAINT_NE &&
                tkl_sign_has_operand(sign_of(op)))
                return false; // SQLite may turn most rows away
        } else if (sqlite3_vtab_rhs_value(info, i, &count) ||
                   (uint64_t)sqlite3_value_int64(count) > MAX_RANKED_ROWS) {
            return false;
        } else {
            is_limited = true;
        }
    }
    return is_limited;
}
#else
#define joined_columns(info) UINT32_MAX
#define can_group(table, info) false
#define can_rank(table, info) false
#endif

static void choose_order(const struct tkl_sql_table *table, sqlite3_index_info *info,
                         sqlite3_str *plan)
{
    if (info->nOrderBy == 0)
        return;
    if (info->aOrderBy[0].iColumn == TKL_ID_COLUMN && !info->aOrderBy[0].desc) {
        info->orderByConsumed = true;
        return;
    }
    bool is_ranked = can_rank(table, info);
    if (!is_ranked && !can_group(table, info))
        return;
    info->orderByConsumed = true;
    for (int i = 0; i < info->nOrderBy; i++)
        sqlite3_str_appendf(plan, "%c%c", 'a' + info->aOrderBy[i].iColumn,
                            info->aOrderBy[i].desc ? TKL_SIGN_DESCENDING : TKL_SIGN_ASCENDING);
    if (is_ranked)
        sqlite3_str_appendf(plan, "a%c", TKL_SIGN_RANKED);
}

int tkl_plan_choose(const struct tkl_sql_table *table, sqlite3_index_info *info)
{
    sqlite3_str *plan = sqlite3_str_new(NULL);
    struct bounds bounds = {0};
    int operand_count = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        int column = TKL_MAX(info->aConstraint[i].iColumn, TKL_ID_COLUMN); // -1 is the rowid
        enum tkl_sign sign = sign_of(info->aConstraint[i].op);
        if (!info->aConstraint[i].usable || sign == TKL_SIGN_NONE ||
            !can_test(table->columns[column].type, sign, sqlite3_vtab_collation(info, i)))
            continue;
        sqlite3_str_appendf(plan, "%c%c", 'a' + column, sign);
        if (tkl_sign_has_operand(sign)) {
            info->aConstraintUsage[i].argvIndex = ++operand_count;
            // How text compares with a number hangs on the operand's affinity, which a scan is not
            // told. So for text it may let more rows through, and SQLite has the last word.
            info->aConstraintUsage[i].omit =
                is_integer(table->columns[column].type) && column != table->sum;
        }
        *(sign == TKL_SIGN_EQUAL || sign == TKL_SIGN_IS           ? &bounds.equal
          : sign == TKL_SIGN_GREATER || sign == TKL_SIGN_AT_LEAST ? &bounds.above
          : sign == TKL_SIGN_LESS || sign == TKL_SIGN_AT_MOST     ? &bounds.below
                                                                  : &bounds.other) |=
            TKL_COLUMN_BIT(column);
    }
    estimate(table, bounds, info);
    uint32_t columns = (uint32_t)info->colUsed & (TKL_COLUMN_BIT(table->column_count) - 1);
    if (tkl_totals_can_deliver(table, columns) &&
        !(joined_columns(info) & ~TKL_COLUMN_BIT(table->owner)))
        sqlite3_str_appendf(plan, "a%c", TKL_SIGN_MERGED);
    else
        choose_order(table, info, plan);

    int status = sqlite3_str_errcode(plan);
    info->idxNum = (int)columns;
    info->idxStr = sqlite3_str_finish(plan);
    info->needToFreeIdxStr = true;
    return status;
}
