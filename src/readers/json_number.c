#include "readers/json_number.h"

#include <errno.h>
#include <stdlib.h>

#define EXACT_DIGITS 15 // a double holds every number of so many

#define FOUR_POWERS(n) (n), (n)*10, (n)*100, (n)*1000
const uint64_t tkl_json_powers_of_ten[16] = {FOUR_POWERS(UINT64_C(1)), FOUR_POWERS(UINT64_C(10000)),
                                             FOUR_POWERS(UINT64_C(100000000)),
                                             FOUR_POWERS(UINT64_C(1000000000000))};

static int64_t exponent_of(const struct tkl_json_number *number)
{
    if (!number->has_exponent)
        return 0;
    const char *at = number->text.data;
    while ((*at | 0x20) != 'e')
        at++;
    bool negative = *++at == '-';
    int64_t size = 0;
    for (at += negative || *at == '+'; *at >= '0' && *at <= '9'; at++)
        size = TKL_MIN(size * 10 + (*at - '0'), INT32_MAX);
    return negative ? -size : size;
}

// Counted from the first, past the point; zero outside those that are written.
static unsigned digit_at(const struct tkl_json_number *number, int64_t place)
{
    if ((uint64_t)place >= number->whole_digits + number->fraction_digits)
        return 0;
    bool past_point = (size_t)place >= number->whole_digits;
    return (unsigned)(number->text.data[number->negative + place + past_point] - '0');
}

bool tkl_json_long_number_ns(const char *text, int64_t *ns)
{
    struct tkl_json_number us = tkl_json_number_at(text);
    int64_t places = (int64_t)us.whole_digits + exponent_of(&us) + 3;
    uint64_t total = 0;
    for (int64_t i = 0; i < places && (total || (size_t)i < us.text.size); i++) {
        if (total > INT64_MAX / 10)
            return false;
        total = total * 10 + digit_at(&us, i);
    }
    total += digit_at(&us, places) >= 5;
    *ns = (int64_t)(us.negative ? -total : total);
    return total <= INT64_MAX;
}

struct tkl_arg tkl_json_number_value(const struct tkl_json_number *number)
{
    if (number->text.size == number->negative + number->whole_digits) {
        uint64_t size = number->whole;
        bool fits = true;
        if (number->whole_digits > 19) {
            errno = 0;
            size = strtoull(number->text.data + number->negative, NULL, 10);
            fits = !errno;
        }
        if (fits && size <= (uint64_t)INT64_MAX + number->negative)
            return (struct tkl_arg){.type = TKL_ARG_TYPE_INT,
                                    .integer = (int64_t)(number->negative ? -size : size)};
        if (fits && !number->negative)
            return (struct tkl_arg){.type = TKL_ARG_TYPE_UINT, .integer = (int64_t)size};
    }
    if (number->has_exponent || number->whole_digits + number->fraction_digits > EXACT_DIGITS)
        return (struct tkl_arg){.type = TKL_ARG_TYPE_REAL, .real = strtod(number->text.data, NULL)};
    uint64_t scale = tkl_json_powers_of_ten[number->fraction_digits];
    double size = (double)(number->whole * scale + number->fraction) / (double)scale;
    return (struct tkl_arg){.type = TKL_ARG_TYPE_REAL, .real = number->negative ? -size : size};
}
