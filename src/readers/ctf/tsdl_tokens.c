// TSDL's tokens.
#include <ctype.h>

#include "readers/ctf/tsdl.h"

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end) {
        const char *closer = at[0] != '/' ? NULL : at[1] == '*' ? "*/" : at[1] == '/' ? "\n" : NULL;
        if (closer) {
            const char *found = strstr(at + 2, closer);
            at = found ? found + strlen(closer) : end;
        } else if ((uint8_t)*at <= ' ') {
            at++;
        } else {
            break;
        }
    }
    return at;
}

static char take_escape(struct tkl_tsdl *in)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char first = *in->at++;
    if (first == 'x' || (first >= '0' && first <= '7')) {
        char digits[4] = "", *end;
        in->at -= first != 'x';
        memcpy(digits, in->at, TKL_MIN(first == 'x' ? 2 : 3, (size_t)(in->end - in->at)));
        char byte = (char)strtoul(digits, &end, first == 'x' ? 16 : 8);
        in->at += end - digits;
        return byte;
    }
    const char *letter = memchr(letters, first, sizeof letters - 1);
    return letter ? meanings[letter - letters] : first;
}

static struct tkl_str take_string(struct tkl_tsdl *in)
{
    char quote = *in->at;
    const char *close = ++in->at;
    while (close < in->end && *close != quote)
        close += *close == '\\' ? 2 : 1;
    if (close >= in->end) {
        tkl_ctf_fail(in->metadata, "a string never ends");
        return TKL_STR("");
    }
    char *text = tkl_ctf_keep(in->metadata, in->at, (size_t)(close - in->at) + 1);
    size_t size = 0;
    while (text && in->at < close) {
        char byte = *in->at++;
        text[size++] = byte == '\\' ? take_escape(in) : byte;
    }
    in->at = close + 1;
    return (struct tkl_str){text, size};
}

static struct tkl_tsdl_token scan(struct tkl_tsdl *in)
{
    const char *start = in->token_at = in->at = skip_blanks(in->at, in->end);
    struct tkl_tsdl_token token = {TKL_TSDL_SIGN};
    if (start == in->end)
        return (struct tkl_tsdl_token){TKL_TSDL_END};
    if (*start == '"' || *start == '\'')
        return (struct tkl_tsdl_token){TKL_TSDL_STRING, take_string(in)};
    if (isdigit((uint8_t)start[*start == '-' || *start == '+'])) {
        char *end;
        token = (struct tkl_tsdl_token){TKL_TSDL_NUMBER, .number = strtoull(start, &end, 0)};
        in->at = end + strspn(end, "uUlL");
    } else if (isalpha((uint8_t)*start) || *start == '_') {
        token.kind = TKL_TSDL_WORD;
        while (isalnum((uint8_t)*in->at) || *in->at == '_' || *in->at == '.')
            in->at++;
    } else {
        in->at += strncmp(start, "...", 3) == 0 ? 3 : strncmp(start, ":=", 2) == 0 ? 2 : 1;
    }
    token.text = (struct tkl_str){start, (size_t)(in->at - start)};
    return token;
}

struct tkl_tsdl_token tkl_tsdl_next(struct tkl_tsdl *in)
{
    struct tkl_tsdl_token taken = in->token;
    in->token = in->metadata->fault.kind ? (struct tkl_tsdl_token){TKL_TSDL_END} : scan(in);
    return taken;
}

char tkl_tsdl_peek(const struct tkl_tsdl *in)
{
    return *skip_blanks(in->at, in->end);
}

bool tkl_tsdl_take(struct tkl_tsdl *in, const char *text)
{
    if (in->token.kind == TKL_TSDL_STRING || !tkl_str_is(in->token.text, text))
        return false;
    tkl_tsdl_next(in);
    return true;
}

static void fail_expecting(struct tkl_tsdl *in, const char *what)
{
    if (in->token.kind == TKL_TSDL_END)
        tkl_ctf_fail(in->metadata, "the text ends where %s should be", what);
    else
        tkl_ctf_fail(in->metadata, "expected %s but found `%.*s`", what,
                     TKL_STR_ARGS(in->token.text));
    tkl_tsdl_next(in);
}

void tkl_tsdl_expect(struct tkl_tsdl *in, const char *text)
{
    if (!tkl_tsdl_take(in, text))
        fail_expecting(in, (char[]){'`', *text, '`', 0});
}

struct tkl_tsdl_token tkl_tsdl_require(struct tkl_tsdl *in, enum tkl_tsdl_token_kind kind,
                                       const char *what)
{
    if (in->token.kind != kind)
        fail_expecting(in, what);
    return tkl_tsdl_next(in);
}

bool tkl_tsdl_inside(struct tkl_tsdl *in)
{
    if (in->token.kind == TKL_TSDL_END)
        fail_expecting(in, "`}`");
    return !in->metadata->fault.kind && !tkl_tsdl_take(in, "}");
}

struct tkl_tsdl_token tkl_tsdl_value(struct tkl_tsdl *in)
{
    tkl_tsdl_expect(in, "=");
    if (in->token.kind == TKL_TSDL_SIGN)
        fail_expecting(in, "a value");
    struct tkl_tsdl_token value = tkl_tsdl_next(in);
    tkl_tsdl_expect(in, ";");
    return value;
}
