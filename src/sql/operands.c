// Turns a plan and its operands into a search, by SQLite's own rules of comparison.
#include <math.h>

#include "sql/plan.h"

static struct tkl_range only(int64_t value)
{
    return (struct tkl_range){value, value};
}

// Where an operand lies among the integers: at `nearest`, or just to one side of it.
struct point {
    int64_t nearest;
    int side;
};

static struct point locate_real(double real)
{
    if (real >= 0x1p63)
        return (struct point){INT64_MAX, 1};
    if (real < -0x1p63)
        return (struct point){INT64_MIN, -1};
    return (struct point){(int64_t)floor(real), real > floor(real)};
}

// Beside an integer column, text that spells a number is that number. Other text, and a blob, is
// greater than any. False when memory runs out.
static bool locate(sqlite3_value *operand, int type, struct point *point)
{
    sqlite3_value *copy = NULL; // the conversion is in place, and the operand is not ours
    if (type == SQLITE_TEXT) {
        if (!(operand = copy = sqlite3_value_dup(operand)))
            return false;
        type = sqlite3_value_numeric_type(copy);
    }
    *point = type == SQLITE_INTEGER ? (struct point){sqlite3_value_int64(operand), 0}
             : type == SQLITE_FLOAT ? locate_real(sqlite3_value_double(operand))
                                    : (struct point){INT64_MAX, 1};
    if (copy)
        sqlite3_value_free(copy);
    return true;
}

static struct tkl_range integers(enum tkl_sign sign, struct point point)
{
    int64_t at = point.nearest;
    if (sign == TKL_SIGN_GREATER || sign == TKL_SIGN_AT_LEAST) {
        if (point.side < (sign == TKL_SIGN_AT_LEAST))
            return (struct tkl_range){at, INT64_MAX};
        return at < INT64_MAX ? (struct tkl_range){at + 1, INT64_MAX} : TKL_RANGE_EMPTY;
    }
    if (sign == TKL_SIGN_LESS || sign == TKL_SIGN_AT_MOST) {
        if (point.side > -(sign == TKL_SIGN_AT_MOST))
            return (struct tkl_range){INT64_MIN, at};
        return at > INT64_MIN ? (struct tkl_range){INT64_MIN, at - 1} : TKL_RANGE_EMPTY;
    }
    return point.side ? TKL_RANGE_EMPTY : only(at);
}

static bool test_integer(struct tkl_search *search, int column, enum tkl_sign sign,
                         sqlite3_value *operand, int operand_type)
{
    struct point point;
    if (!locate(operand, operand_type, &point))
        return false;
    struct tkl_range range = integers(sign, point);
    enum tkl_cell_type type = search->table->columns[column].type;
    if (type == TKL_CELL_BOXED_INT && range.low == range.high)
        range = only((int64_t)tkl_str_hash((struct tkl_str){(const char *)&range.low, 8}));
    if (type == TKL_CELL_OPTIONAL && range.low <= TKL_NONE && range.high >= TKL_NONE)
        search->not_null |= TKL_COLUMN_BIT(column);
    tkl_search_narrow(search, column, range);
    if (column == search->table->alias)
        tkl_search_narrow(search, search->table->locator, range);
    if (column == search->table->sum) {
        // `ts + dur` lies from `ts - 1`, where `dur` is -1, up to `end_ts`.
        tkl_search_narrow(search, search->table->ts,
                          (struct tkl_range){INT64_MIN, tkl_add_clamped(range.high, 1)});
        tkl_search_narrow(search, search->table->end_ts, (struct tkl_range){range.low, INT64_MAX});
    }
    return true;
}

static bool test_text(struct tkl_sql *sql, struct tkl_search *search, int column,
                      enum tkl_sign sign, struct tkl_str text)
{
    if (!text.data)
        return false;
    if (sign == TKL_SIGN_LIKE || sign == TKL_SIGN_GLOB) {
        // SQLite refuses a longer pattern, since matching it could take any time.
        if (text.size > (size_t)sqlite3_limit(sql->db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, -1))
            return true;
        struct tkl_pattern pattern = {column, sign == TKL_SIGN_GLOB, strdup(text.data)};
        if (pattern.text && tkl_array_push(&search->patterns, pattern))
            return true;
        free(pattern.text);
        return false;
    }
    if (search->table->columns[column].type == TKL_CELL_BOXED_TEXT) {
        tkl_search_narrow(search, column, only((int64_t)tkl_str_hash(text)));
        return true;
    }
    tkl_name_id name = tkl_trace_find_name(sql->source.trace, text);
    tkl_search_narrow(search, column, name ? only(name) : TKL_RANGE_EMPTY);
    return true;
}

static bool test(struct tkl_sql *sql, struct tkl_search *search, int column, enum tkl_sign sign,
                 sqlite3_value *operand)
{
    enum tkl_cell_type type = search->table->columns[column].type;
    int operand_type = operand ? sqlite3_value_type(operand) : SQLITE_NULL;
    if (sign == TKL_SIGN_NOT_NULL) {
        search->not_null |= type == TKL_CELL_INT ? 0 : TKL_COLUMN_BIT(column);
        return true;
    }
    if (operand_type == SQLITE_NULL) {
        bool wants_null = (sign == TKL_SIGN_NULL || sign == TKL_SIGN_IS) && type != TKL_CELL_INT;
        tkl_search_narrow(search, column, wants_null ? only(tkl_cell_null(type)) : TKL_RANGE_EMPTY);
        return true;
    }
    if (column == search->table->sum && operand_type == SQLITE_TEXT)
        return true; // it has no affinity to make that a number
    if (type != TKL_CELL_NAME && type != TKL_CELL_BOXED_TEXT)
        return test_integer(search, column, sign, operand, operand_type);
    return operand_type != SQLITE_TEXT ||
           test_text(sql, search, column, sign, tkl_sql_text(operand));
}

bool tkl_plan_apply(struct tkl_sql *sql, const char *plan, sqlite3_value **operands,
                    struct tkl_search *search, struct tkl_delivery *delivery)
{
    for (; plan && *plan; plan += 2) {
        int column = plan[0] - 'a';
        enum tkl_sign sign = (enum tkl_sign)plan[1];
        if (sign == TKL_SIGN_ASCENDING || sign == TKL_SIGN_DESCENDING) {
            delivery->way = TKL_DELIVER_GROUPED;
            delivery->keys[delivery->key_count++] =
                (struct tkl_sort_key){column, sign == TKL_SIGN_DESCENDING};
        } else if (sign == TKL_SIGN_RANKED || sign == TKL_SIGN_MERGED) {
            delivery->way = sign == TKL_SIGN_RANKED ? TKL_DELIVER_RANKED : TKL_DELIVER_MERGED;
        } else if (!test(sql, search, column, sign,
                         tkl_sign_has_operand(sign) ? *operands++ : NULL)) {
            return false;
        }
    }
    return true;
}
