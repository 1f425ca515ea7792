// Restates a statement's aggregates for totals.h. It gives up at anything that it does not know to
// be safe, and the statement then runs as it was written.
#include <ctype.h>

#include "sql/session.h"
#include "sql/totals.h"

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

static bool is_word_byte(char byte)
{
    return byte < 0 || byte > '~' || isalnum(byte) || byte == '_' || byte == '$';
}

// A word, something in quotes, or a single sign; empty at the end.
static struct tkl_str take_token(const char **text)
{
    const char *start = *text + tkl_sql_skip_blanks(*text, 0), *end = start;
    while (is_word_byte(*end))
        end++;
    if (end == start && *start) {
        const char *close =
            strchr("'\"`[", *start) ? strchr(start + 1, *start == '[' ? ']' : *start) : NULL;
        end = (close ? close : start) + 1;
    }
    *text = end;
    return (struct tkl_str){start, (size_t)(end - start)};
}

static bool is(struct tkl_str token, const char *word)
{
    return token.size == strlen(word) && sqlite3_strnicmp(token.data, word, (int)token.size) == 0;
}

static bool is_among(struct tkl_str token, const char *const *words)
{
    while (*words && !is(token, *words))
        words++;
    return *words != NULL;
}

// `*text` is just after the function's name, and on success moves past the call. All calls that
// name a table must name `*only_table`: were both sides of a join merged, each would miscount the
// other.
static bool restate(struct tkl_str function, const char **text, struct tkl_str *only_table,
                    struct tkl_buffer *out)
{
    const char *at = *text;
    if (!is(take_token(&at), "("))
        return false;
    struct tkl_str argument = take_token(&at), after = take_token(&at), table = {0};
    if (is(after, ".")) {
        table = argument;
        argument = take_token(&at);
        after = take_token(&at);
        if (only_table->size > 0 && !tkl_str_equal(table, *only_table))
            return false;
    }
    for (size_t i = 0; i < TKL_COUNT_OF(aggregates) && is(after, ")"); i++) {
        if (!is(function, aggregates[i].function) || !is(argument, aggregates[i].argument))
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
    if (is(token, "("))
        return (!is_word_byte(previous.data[0]) && !strchr("\"`[", previous.data[0])) ||
               is(previous, "select") || is_among(previous, safe_openers);
    if (strchr("\"`[", token.data[0]))
        return is(previous, "as"); // a name in quotes could be any of the unsafe ones
    return !is_among(token, unsafe_words) && !(is(previous, ".") && token.data[0] == '\'');
}

bool tkl_totals_rewrite(const char *statement, struct tkl_buffer *out)
{
    const char *at = statement, *copied = statement;
    struct tkl_str previous = take_token(&at);
    if (!is(previous, "select"))
        return false;
    bool restated = false;
    struct tkl_str only_table = {0};
    for (struct tkl_str token; (token = take_token(&at)).size > 0; previous = token) {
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
