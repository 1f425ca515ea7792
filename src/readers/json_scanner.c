#include "readers/json_scanner.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

void tkl_json_text_deinit(struct tkl_json_text *text)
{
    tkl_buffer_deinit(&text->bytes);
    free(text->mark_words.items);
    free(text->unescaped.items);
}

// The end is marked as both kinds, so no search needs a bound.
bool tkl_json_text_mark(struct tkl_json_text *text)
{
    size_t size = text->bytes.size, blocks = size / TKL_MARK_BLOCK + 2;
    size_t padding = blocks * TKL_MARK_BLOCK - size;
    uint8_t *end = tkl_buffer_reserve(&text->bytes, padding);
    if (!end || text->bytes.failed || !tkl_array_reserve(&text->mark_words, 2 * blocks) ||
        !tkl_array_reserve(&text->unescaped, size + padding))
        return false;
    memset(end, 0, padding);
    text->marks = (struct tkl_text_marks){text->mark_words.items, text->mark_words.items + blocks};
    text->line_feeds = tkl_text_mark(text->bytes.data, blocks, text->marks);
    text->marks.quotes[size / TKL_MARK_BLOCK] |= UINT64_C(1) << size % TKL_MARK_BLOCK;
    text->marks.solids[size / TKL_MARK_BLOCK] |= UINT64_C(1) << size % TKL_MARK_BLOCK;
    return true;
}

// The value of a `\uXXXX`, or -1.
static int32_t code_unit(const char *escape)
{
    if (escape[0] != '\\' || escape[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (const char *digit = escape + 2; digit < escape + 6; digit++) {
        if (!isxdigit((uint8_t)*digit))
            return -1;
        unit = unit << 4 | tkl_json_hex_digit(*digit);
    }
    return unit;
}

size_t tkl_json_put_escape(struct tkl_buffer *out, const char *escape)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    int32_t unit = code_unit(escape);
    if (unit < 0) {
        const char *letter = memchr(letters, escape[1], sizeof letters - 1);
        tkl_buffer_put_u8(out, (uint8_t)(letter ? meanings[letter - letters] : '\\'));
        return letter ? 2 : 1;
    }
    int32_t low = unit >> 10 == 0x36 ? code_unit(escape + 6) : -1;
    bool is_pair = low >> 10 == 0x37;
    tkl_text_put_code_point(
        out, (uint32_t)(is_pair ? 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff) : unit));
    return is_pair ? 12 : 6;
}

struct tkl_str tkl_json_escaped_string(struct tkl_json_scanner *in)
{
    in->at++;
    struct tkl_buffer out = {(uint8_t *)in->unescaped + in->at, .capacity = SIZE_MAX};
    for (;;) {
        size_t stop = tkl_text_next_mark(in->marks.quotes, in->at);
        tkl_buffer_put(&out, in->data + in->at, stop - in->at);
        in->at = stop;
        if (in->data[stop] != '\\')
            break;
        in->at += tkl_json_put_escape(&out, in->data + stop);
    }
    out.data[out.size] = '"';
    if (!tkl_json_take(in, '"'))
        tkl_json_fail(in, "a string never ends");
    return tkl_buffer_str(&out);
}

// Beside JSON's own, the words of Python and of printf.
static struct tkl_arg take_word(struct tkl_json_scanner *in)
{
    static const struct {
        const char *text;
        struct tkl_arg value;
    } words[] = {
        {"true", {.type = TKL_ARG_TYPE_BOOL, .integer = 1}},
        {"false", {.type = TKL_ARG_TYPE_BOOL}},
        {"null", {.type = TKL_ARG_TYPE_NULL}},
        {"NaN", {.type = TKL_ARG_TYPE_REAL, .real = NAN}},
        {"nan", {.type = TKL_ARG_TYPE_REAL, .real = NAN}},
        {"-nan", {.type = TKL_ARG_TYPE_REAL, .real = NAN}},
        {"Infinity", {.type = TKL_ARG_TYPE_REAL, .real = INFINITY}},
        {"inf", {.type = TKL_ARG_TYPE_REAL, .real = INFINITY}},
        {"-Infinity", {.type = TKL_ARG_TYPE_REAL, .real = -INFINITY}},
        {"-inf", {.type = TKL_ARG_TYPE_REAL, .real = -INFINITY}},
    };
    struct tkl_str rest = {in->data + in->at, in->size - in->at};
    for (size_t i = 0; i < TKL_COUNT_OF(words); i++) {
        struct tkl_str word = tkl_str_of(words[i].text);
        if (tkl_str_starts(rest, word)) {
            in->at += word.size;
            return words[i].value;
        }
        if (tkl_str_starts(word, rest))
            in->at = in->size;
    }
    tkl_json_fail(in, "expected a value");
    return (struct tkl_arg){0};
}

struct tkl_arg tkl_json_scalar(struct tkl_json_scanner *in)
{
    if (tkl_json_peek(in) == '"')
        return (struct tkl_arg){.type = TKL_ARG_TYPE_TEXT, .text = tkl_json_string(in)};
    struct tkl_json_number number = tkl_json_number(in);
    return number.text.size ? tkl_json_number_value(&number) : take_word(in);
}

void tkl_json_skip(struct tkl_json_scanner *in)
{
    char first = tkl_json_peek(in);
    if (first == '"') {
        tkl_json_string(in);
    } else if (first == '{' || first == '[') {
        char closer = first == '{' ? '}' : ']';
        for (bool more = tkl_json_enter(in, closer); more; more = tkl_json_next(in, closer)) {
            if (first == '{')
                tkl_json_key(in);
            tkl_json_skip(in);
        }
    } else if (!tkl_json_number(in).text.size) {
        take_word(in);
    }
}
