#include "sql/tokens.h"

#include <ctype.h>
#include <sqlite3.h>

// To SQLite only LF ends a comment.
static bool hides_line(const char *comment)
{
    const char *after = comment + strcspn(comment, "\r\n");
    after += strspn(after, " \t\r");
    return *after && *after != '\n';
}

size_t tkl_sql_skip_blanks(const char *text, size_t offset)
{
    for (;;) {
        offset += strspn(text + offset, " \t\r\n\f;");
        const char *at = text + offset, *end;
        if (strncmp(at, "--", 2) == 0 && !hides_line(at))
            offset += strcspn(at, "\n");
        else if (strncmp(at, "/*", 2) == 0 && (end = strstr(at + 2, "*/")))
            offset += (size_t)(end + 2 - at);
        else
            return offset;
    }
}

static bool is_word_byte(unsigned char byte)
{
    return byte >= 0x80 || isalnum(byte) || byte == '_' || byte == '$';
}

struct tkl_str tkl_token_take(const char **text)
{
    const char *start = *text + tkl_sql_skip_blanks(*text, 0), *end = start;
    while (is_word_byte((unsigned char)*end))
        end++;
    if (end == start && *start) {
        bool is_quote = strchr("'\"`[", *start) != NULL;
        const char *close = is_quote ? strchr(start + 1, *start == '[' ? ']' : *start) : NULL;
        end = (close ? close : start) + 1;
    }
    *text = end;
    return (struct tkl_str){start, (size_t)(end - start)};
}

const char *tkl_sql_find_hidden_line(const char *text, const char *end)
{
    if (!memchr(text, '\r', (size_t)(end - text)))
        return NULL;
    for (struct tkl_str token; (token = tkl_token_take(&text)).data < end;) {
        if (strncmp(token.data, "--", 2) == 0)
            return token.data;
    }
    return NULL;
}

bool tkl_token_is_word(struct tkl_str token)
{
    return token.size > 0 && is_word_byte((unsigned char)token.data[0]);
}

bool tkl_token_equals(struct tkl_str a, struct tkl_str b)
{
    return a.size == b.size && (a.size == 0 || sqlite3_strnicmp(a.data, b.data, (int)a.size) == 0);
}

bool tkl_token_is(struct tkl_str token, const char *word)
{
    return tkl_token_equals(token, tkl_str_of(word));
}

bool tkl_token_is_among(struct tkl_str token, const char *const *words)
{
    while (*words && !tkl_token_is(token, *words))
        words++;
    return *words != NULL;
}

struct tkl_str tkl_token_take_column(const char **text, struct tkl_str *table)
{
    struct tkl_str first = tkl_token_take(text);
    const char *at = *text;
    *table = TKL_STR("");
    if (!tkl_token_is(tkl_token_take(&at), "."))
        return first;
    *table = first;
    *text = at;
    return tkl_token_take(text);
}
