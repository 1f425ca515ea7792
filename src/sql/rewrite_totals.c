// Restates a statement's aggregates for totals.h. It gives up at anything that it does not know to
// be safe, and the statement then runs as it was written.
#include "base/buffer.h"
#include "sql/rewrite.h"
#include "sql/tokens.h"

// In each restatement, @ is the argument's table and dot, if it has them.
static const struct aggregate {
    const char *function, *argument, *restated;
} aggregates[] = {
    {"count", "*", "coalesce(sum(@_rows), 0)"},
    {"count", "dur", "coalesce(sum(@_rows), 0)"},
    {"avg", "dur", "(total(@_sum_dur) / sum(@_rows))"},
    {"sum", "dur", "sum(@_sum_dur)"},
    {"min", "dur", "min(@_min_dur)"},
    {"max", "dur", "max(@_max_dur)"},
    {"sum", "self_dur", "sum(@_sum_self_dur)"},
    {"min", "self_dur", "min(@_min_self_dur)"},
    {"max", "self_dur", "max(@_max_self_dur)"},
};

// These make a row count for itself: a subquery, a window, an outer join, and the rowid, by which
// SQLite also tells apart the rows that each side of an OR finds.
static const char *const unsafe_words[] = {
    "select", "over", "left", "right", "full", "or", "rowid", "oid", "_rowid_", NULL,
};

// What may come before a parenthesis: keywords, and functions that cannot count rows.
static const char *const safe_openers[] = {
    "where", "having", "by",       "on",     "using",  "and",    "not",
    "in",    "when",   "then",     "else",   "cast",   "min",    "max",
    "round", "abs",    "coalesce", "ifnull", "printf", "substr", NULL,
};

// `*text` is just after the function's name, and on success moves past the call. All calls that
// name a table must name `*only_table`: were both sides of a join merged, each would miscount the
// other.
static bool restate(struct tkl_str function, const char **text, struct tkl_str *only_table,
                    struct tkl_buffer *out)
{
    const char *at = *text;
    if (!tkl_token_is(tkl_token_take(&at), "("))
        return false;
    struct tkl_str table, argument = tkl_token_take_column(&at, &table);
    if (!tkl_token_is(tkl_token_take(&at), ")") ||
        (table.size > 0 && only_table->size > 0 && !tkl_token_equals(table, *only_table)))
        return false;
    for (size_t i = 0; i < TKL_COUNT_OF(aggregates); i++) {
        if (!tkl_token_is(function, aggregates[i].function) ||
            !tkl_token_is(argument, aggregates[i].argument))
            continue;
        for (const char *byte = aggregates[i].restated; *byte; byte++) {
            if (*byte != '@')
                tkl_buffer_put(out, byte, 1);
            else if (table.size > 0)
                tkl_buffer_printf(out, "%.*s.", TKL_STR_ARGS(table));
        }
        *text = at;
        *only_table = table.size > 0 ? table : *only_table;
        return true;
    }
    return false;
}

static bool is_safe(struct tkl_str previous, struct tkl_str token)
{
    if (tkl_token_is(token, "("))
        return (!tkl_token_is_word(previous) && !strchr("\"`[", previous.data[0])) ||
               tkl_token_is(previous, "select") || tkl_token_is_among(previous, safe_openers);
    if (strchr("\"`[", token.data[0]))
        return tkl_token_is(previous, "as"); // a name in quotes could be any of the unsafe ones
    return !tkl_token_is_among(token, unsafe_words) &&
           !(tkl_token_is(previous, ".") && token.data[0] == '\'');
}

static bool restate_all(const char *statement, struct tkl_buffer *out)
{
    const char *at = statement, *copied = statement;
    struct tkl_str previous = tkl_token_take(&at);
    if (!tkl_token_is(previous, "select"))
        return false;
    bool restated = false;
    struct tkl_str only_table = {0};
    for (struct tkl_str token; (token = tkl_token_take(&at)).size > 0; previous = token) {
        tkl_buffer_put(out, copied, (size_t)(token.data - copied));
        if (restate(token, &at, &only_table, out))
            restated = true;
        else if (is_safe(previous, token))
            tkl_buffer_put_str(out, token);
        else
            return false;
        copied = at;
    }
    tkl_buffer_put_u8(out, 0);
    return restated && !out->failed;
}

// It fails to prepare where `dur` is another table's, or `slice` is joined to itself.
sqlite3_stmt *tkl_rewrite_totals(sqlite3 *db, const char *statement)
{
    struct tkl_buffer text = {0};
    sqlite3_stmt *prepared = NULL;
    if (restate_all(statement, &text))
        sqlite3_prepare_v2(db, (const char *)text.data, -1, &prepared, NULL);
    tkl_buffer_deinit(&text);
    return prepared;
}
