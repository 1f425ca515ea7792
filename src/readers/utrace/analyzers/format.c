#include "readers/utrace/analyzers/format.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

struct scanner {
    struct tkl_str format;
    const struct tkl_utrace_format_value *values;
    size_t count;
};

struct conversion {
    bool left, zeroes, alternate;
    char plus; // what precedes a number that is not negative, or 0
    int width;
    int precision; // negative when there is none
    char letter;
};

static bool is_one_of(char c, const char *choices)
{
    return c && strchr(choices, c);
}

// Takes the next character if it is one of these; else returns 0.
static char take(struct scanner *in, const char *choices)
{
    if (!in->format.size || !is_one_of(*in->format.data, choices))
        return 0;
    in->format.size--;
    return *in->format.data++;
}

static const struct tkl_utrace_format_value *take_value(struct scanner *in)
{
    if (!in->count)
        return NULL;
    in->count--;
    return in->values++;
}

static int take_number(struct scanner *in)
{
    int64_t number = 0;
    if (take(in, "*")) {
        const struct tkl_utrace_format_value *value = take_value(in);
        if (value && value->kind == TKL_UTRACE_FORMAT_INTEGER)
            number = tkl_sign_extend(value->integer, value->size_bytes);
    } else {
        for (char digit; (digit = take(in, "0123456789"));)
            number = TKL_MIN(number * 10 + digit - '0', TKL_UTRACE_MAX_FORMAT_WIDTH);
    }
    return (int)TKL_MAX(-TKL_UTRACE_MAX_FORMAT_WIDTH, TKL_MIN(number, TKL_UTRACE_MAX_FORMAT_WIDTH));
}

static struct conversion take_conversion(struct scanner *in)
{
    struct conversion how = {0};
    for (char flag; (flag = take(in, "-0#+ '"));) {
        how.left |= flag == '-';
        how.zeroes |= flag == '0';
        how.alternate |= flag == '#';
        if (flag == '+' || (flag == ' ' && !how.plus))
            how.plus = flag;
    }
    int width = take_number(in);
    how.left |= width < 0;
    how.width = width < 0 ? -width : width;
    how.precision = take(in, ".") ? take_number(in) : -1;
    for (char length; (length = take(in, "hlLqjztwI"));)
        while (length == 'I' && take(in, "2346")) // Microsoft's I32 and I64
            continue;
    how.letter = take(in, "diuxXopcCsSfFeEgGaA");
    return how;
}

// Each of these returns how many of its bytes go before any padding with zeroes.

static size_t put_sign(struct tkl_buffer *out, const struct conversion *how, bool negative)
{
    if (!negative && !how->plus)
        return 0;
    tkl_buffer_put_u8(out, negative ? '-' : (uint8_t)how->plus);
    return 1;
}

static size_t put_real(struct tkl_buffer *out, const struct conversion *how, double value)
{
    size_t prefix = put_sign(out, how, signbit(value));
    if (is_one_of(how->letter, "fF"))
        tkl_buffer_printf(out, "%.*f", how->precision, fabs(value));
    else if (is_one_of(how->letter, "eE"))
        tkl_buffer_printf(out, "%.*e", how->precision, fabs(value));
    else if (is_one_of(how->letter, "aA"))
        tkl_buffer_printf(out, "%.*a", how->precision, fabs(value));
    else
        tkl_buffer_printf(out, "%.*g", how->precision, fabs(value));
    return prefix;
}

static size_t put_integer(struct tkl_buffer *out, const struct conversion *how,
                          const struct tkl_utrace_format_value *value)
{
    unsigned long long bits = value->integer;
    int64_t as_signed = tkl_sign_extend(bits, value->size_bytes);
    size_t prefix = 0;
    if (is_one_of(how->letter, "fFeEgGaA"))
        return put_real(out, how, (double)as_signed);
    if (is_one_of(how->letter, "cC")) {
        tkl_text_put_code_point(out, (uint32_t)bits);
    } else if (is_one_of(how->letter, "xXp")) {
        prefix = how->letter == 'p' || (how->alternate && bits) ? 2 : 0;
        tkl_buffer_printf(out, "%s%.*llx", prefix ? "0x" : "", how->precision, bits);
    } else if (how->letter == 'o') {
        tkl_buffer_printf(out, how->alternate ? "%#.*llo" : "%.*llo", how->precision, bits);
    } else {
        if (how->letter != 'u') {
            prefix = put_sign(out, how, as_signed < 0);
            bits = as_signed < 0 ? 0 - (uint64_t)as_signed : bits;
        }
        tkl_buffer_printf(out, "%.*llu", how->precision, bits);
    }
    return prefix;
}

// Passes over up to `limit` characters, and returns how many there were.
static int skip_characters(struct tkl_str *text, int limit)
{
    int count = 0;
    for (; text->size && count < limit; count++)
        tkl_text_take(text);
    return count;
}

static void pad(struct tkl_buffer *out, size_t place, size_t count, char with)
{
    if (!count || !tkl_buffer_reserve(out, count))
        return;
    memmove(out->data + place + count, out->data + place, out->size - place);
    memset(out->data + place, with, count);
    out->size += count;
}

static void put_value(struct tkl_buffer *out, const struct conversion *how,
                      const struct tkl_utrace_format_value *value)
{
    size_t start = out->size, prefix = 0;
    bool zeroes = false;
    if (value->kind == TKL_UTRACE_FORMAT_TEXT) {
        struct tkl_str rest = how->precision < 0 ? TKL_STR("") : value->text;
        skip_characters(&rest, how->precision);
        tkl_buffer_put(out, value->text.data, value->text.size - rest.size);
    } else {
        bool is_real = value->kind == TKL_UTRACE_FORMAT_REAL;
        prefix = is_real ? put_real(out, how, value->real) : put_integer(out, how, value);
        zeroes = how->zeroes && (is_real ? isfinite(value->real) : how->precision < 0);
        for (size_t i = start; is_one_of(how->letter, "XFEGA") && i < out->size; i++)
            out->data[i] = (uint8_t)toupper(out->data[i]);
    }
    struct tkl_str written = tkl_str_skip(tkl_buffer_str(out), start);
    size_t missing = (size_t)(how->width - skip_characters(&written, how->width));
    if (how->left)
        pad(out, out->size, missing, ' ');
    else if (!out->failed)
        pad(out, zeroes ? start + prefix : start, missing, zeroes ? '0' : ' ');
}

void tkl_utrace_format(struct tkl_buffer *out, struct tkl_str format,
                       const struct tkl_utrace_format_value *values, size_t count)
{
    struct scanner in = {format, values, count};
    while (in.format.size) {
        struct tkl_str literal = tkl_str_until(in.format, '%');
        tkl_buffer_put_str(out, literal);
        struct tkl_str from_percent = in.format = tkl_str_skip(in.format, literal.size);
        if (!take(&in, "%"))
            break;
        if (take(&in, "%")) {
            tkl_buffer_put_u8(out, '%');
            continue;
        }
        struct conversion how = take_conversion(&in);
        const struct tkl_utrace_format_value *value = how.letter ? take_value(&in) : NULL;
        if (value)
            put_value(out, &how, value);
        else
            tkl_buffer_put(out, from_percent.data, from_percent.size - in.format.size);
    }
}
