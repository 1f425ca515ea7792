// Finds each `ts + dur` that is one whole side of a comparison, and tries `_end` in its place.
#include <stdlib.h>

#include "sql/rewrite.h"
#include "sql/tokens.h"

#define MAX_TRIES 32 // each prepares the whole statement

static const char *const comparisons[] = {"<", ">", "=", "between", NULL};
static const char *const openers[] = {"(", "where", "on", "and", "or", "not", NULL};
static const char *const scope_words[] = {"select", "left", "right", "full", NULL};
static const char *const tighter_than_plus[] = {"*", "/",       "%", "|", "-",
                                                "+", "collate", "(", ".", NULL};

// `*text` is at the sum, and on success moves past it.
static bool take_sum(const char **text, struct tkl_str previous, struct tkl_str *table)
{
    const char *at = *text;
    struct tkl_str second_table;
    if (!tkl_token_is(tkl_token_take_column(&at, table), "ts") ||
        !tkl_token_is(tkl_token_take(&at), "+") ||
        !tkl_token_is(tkl_token_take_column(&at, &second_table), "dur") ||
        !tkl_token_equals(*table, second_table))
        return false;
    *text = at;
    struct tkl_str next = tkl_token_take(&at);
    return (tkl_token_is_among(previous, comparisons) || tkl_token_is_among(previous, openers)) &&
           !tkl_token_is_among(next, tighter_than_plus);
}

// Where the sum's own table has no `_end`, SQLite would take that of an outer query, or of the
// other side of an outer join. It cannot if there are none, or the table's name is introduced just
// once.
static bool has_one_meaning(const char *statement, struct tkl_str table)
{
    size_t scopes = 0, introductions = 0;
    struct tkl_str token = tkl_token_take(&statement);
    while (token.size > 0) {
        struct tkl_str next = tkl_token_take(&statement);
        if (!tkl_token_is_word(token) && token.size > 2)
            token = (struct tkl_str){token.data + 1, token.size - 2}; // without its quotes
        scopes += tkl_token_is_among(token, scope_words);
        introductions += tkl_token_equals(token, table) && !tkl_token_is(next, ".");
        token = next;
    }
    return scopes == 1 || (tkl_token_is_word(table) && introductions == 1);
}

// `_end` is the shorter, so it is written over the sum and padded with spaces.
static sqlite3_stmt *try_end(sqlite3 *db, char *text, const char *original, size_t start,
                             size_t end, struct tkl_str table)
{
    memset(text + start, ' ', end - start);
    if (table.size > 0) {
        memcpy(text + start, table.data, table.size);
        text[start + table.size] = '.';
    }
    memcpy(text + end - strlen("_end"), "_end", strlen("_end"));
    sqlite3_stmt *prepared = NULL;
    if (sqlite3_prepare_v2(db, text, -1, &prepared, NULL) != SQLITE_OK)
        memcpy(text + start, original + start, end - start);
    return prepared;
}

sqlite3_stmt *tkl_rewrite_ends(sqlite3 *db, const char *statement)
{
    const char *at = statement;
    struct tkl_str previous = tkl_token_take(&at);
    if (!tkl_token_is(previous, "select") && !tkl_token_is(previous, "with"))
        return NULL;
    char *text = strdup(statement);
    sqlite3_stmt *best = NULL;
    for (size_t tries = 0; text && previous.size > 0 && tries < MAX_TRIES;) {
        const char *end = at;
        struct tkl_str token = tkl_token_take(&at), table;
        if (take_sum(&end, previous, &table) && ++tries && has_one_meaning(statement, table)) {
            sqlite3_stmt *better = try_end(db, text, statement, (size_t)(token.data - statement),
                                           (size_t)(end - statement), table);
            if (better) {
                sqlite3_finalize(best);
                best = better;
            }
        }
        previous = token;
    }
    free(text);
    return best;
}
