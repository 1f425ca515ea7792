// Takes words and numbers from the front of text. What fails to take leaves the text as it was.
#pragma once

#include "base/compiler.h"
#include "base/str.h"

static inline bool tkl_is_digit(char byte)
{
    return (unsigned char)(byte - '0') < 10;
}

// A space or a control character.
static inline bool tkl_is_blank(char byte)
{
    return (unsigned char)byte <= ' ';
}

// There must be `count` bytes.
static inline struct tkl_str tkl_scan_bytes(struct tkl_str *text, size_t count)
{
    struct tkl_str taken = {text->data, count};
    text->data += count;
    text->size -= count;
    return taken;
}

static TKL_INLINE bool tkl_scan_text(struct tkl_str *text, struct tkl_str wanted)
{
    if (text->size < wanted.size || memcmp(text->data, wanted.data, wanted.size) != 0)
        return false;
    tkl_scan_bytes(text, wanted.size);
    return true;
}

#define tkl_scan_literal(text, literal) tkl_scan_text(text, TKL_STR(literal))

static inline void tkl_scan_blanks(struct tkl_str *text)
{
    while (text->size && tkl_is_blank(text->data[0]))
        tkl_scan_bytes(text, 1);
}

static inline struct tkl_str tkl_str_trim(struct tkl_str text)
{
    tkl_scan_blanks(&text);
    while (text.size && tkl_is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

// Digits, perhaps after a minus sign, that fit 63 bits.
static TKL_INLINE bool tkl_scan_int(struct tkl_str *text, int64_t *value)
{
    bool negative = text->size && text->data[0] == '-';
    size_t end = negative;
    uint64_t sum = 0;
    for (; end < text->size && tkl_is_digit(text->data[end]); end++)
        sum = sum * 10 + (uint64_t)(text->data[end] - '0');
    if (end == negative || end - negative > 19 || sum > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)sum : (int64_t)sum;
    tkl_scan_bytes(text, end);
    return true;
}

// A number that may have a point, times `unit`, a power of ten. Further digits are dropped.
static inline bool tkl_scan_fixed(struct tkl_str *text, int64_t unit, int64_t *value)
{
    int64_t sign = text->size && text->data[0] == '-' ? -1 : 1, fraction = 0;
    if (!tkl_scan_int(text, value))
        return false;
    *value = tkl_mul_clamped(*value, unit);
    if (tkl_scan_literal(text, ".")) {
        for (; text->size && tkl_is_digit(text->data[0]); tkl_scan_bytes(text, 1))
            fraction += (unit /= 10) * (text->data[0] - '0');
    }
    *value = tkl_add_clamped(*value, sign * fraction);
    return true;
}

// Takes the text up to the first `mark`, which is not empty, and the mark.
static inline bool tkl_scan_through(struct tkl_str *text, struct tkl_str mark,
                                    struct tkl_str *before)
{
    for (struct tkl_str rest = *text; rest.size; rest = tkl_str_skip(rest, 1)) {
        tkl_scan_bytes(&rest, tkl_str_until(rest, mark.data[0]).size);
        size_t start = text->size - rest.size;
        if (tkl_scan_text(&rest, mark)) {
            *before = (struct tkl_str){text->data, start};
            *text = rest;
            return true;
        }
    }
    return false;
}
