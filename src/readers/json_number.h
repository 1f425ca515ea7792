// JSON's numbers. They stay decimal until their use is known, so that a time never meets a double.
#pragma once

#include "model/args.h"

struct tkl_json_number {
    struct tkl_str text;      // empty if there is no number
    uint64_t whole, fraction; // these wrap past 19 digits
    size_t whole_digits, fraction_digits;
    bool negative, has_exponent;
};

extern const uint64_t tkl_json_powers_of_ten[16];

// Eight digits at a time, with no branch on the length of a short run. Returns how many there are.
static TKL_INLINE size_t tkl_json_digits(const char *text, uint64_t *value)
{
    for (size_t total = 0;; total += 8) {
        uint64_t word = tkl_load(text + total, 8) ^ 0x3030303030303030;
        uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
        unsigned count = others ? tkl_lowest_bit(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * (10 * 256 + 1)) >> 8 & 0x00ff00ff00ff00ff;
        word = (word * (100 * 65536 + 1)) >> 16 & 0x0000ffff0000ffff;
        word = (word * (10000 * (UINT64_C(1) << 32) + 1)) >> 32;
        *value = *value * tkl_json_powers_of_ten[count] + word;
        if (others)
            return total + count;
    }
}

// The number at the front of `text`, after which eight more bytes must be readable. The digits of
// a fraction or an exponent may be missing, so that a number cut anywhere reaches the cut.
static TKL_INLINE struct tkl_json_number tkl_json_number_at(const char *text)
{
    struct tkl_json_number number = {.negative = *text == '-'};
    const char *at = text;
    if (TKL_UNLIKELY(number.negative))
        at++;
    at += number.whole_digits = tkl_json_digits(at, &number.whole);
    if (*at == '.') {
        number.fraction_digits = tkl_json_digits(at + 1, &number.fraction);
        at += 1 + number.fraction_digits;
    }
    if (TKL_UNLIKELY((*at | 0x20) == 'e')) {
        uint64_t unused = 0;
        number.has_exponent = true;
        at += 1 + (at[1] == '+' || at[1] == '-');
        at += tkl_json_digits(at, &unused);
    }
    number.text = (struct tkl_str){text, number.whole_digits ? (size_t)(at - text) : 0};
    return number;
}

// For tkl_json_number_ns: any number at all, a digit at a time.
bool tkl_json_long_number_ns(const char *text, int64_t *ns);

// Microseconds as the nearest nanosecond, halves away from zero. False if that is out of range.
static TKL_INLINE bool tkl_json_number_ns(const struct tkl_json_number *us, int64_t *ns)
{
    if (TKL_UNLIKELY(us->has_exponent || us->whole_digits > 16 || us->fraction_digits > 15 ||
                     us->whole >= INT64_MAX / 1000))
        return tkl_json_long_number_ns(us->text.data, ns);
    uint64_t total = us->whole * 1000;
    if (TKL_LIKELY(us->fraction_digits <= 3))
        total += us->fraction * tkl_json_powers_of_ten[3 - us->fraction_digits];
    else
        total += (us->fraction / tkl_json_powers_of_ten[us->fraction_digits - 4] + 5) / 10;
    *ns = us->negative ? -(int64_t)total : (int64_t)total;
    return true;
}

// An integer where it is written as one and fits 64 bits, else the nearest real.
struct tkl_arg tkl_json_number_value(const struct tkl_json_number *number);

// `digit` must be one.
static inline int tkl_json_hex_digit(char digit)
{
    return (digit & 15) + 9 * (digit >> 6);
}
