#include "base/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"

#define MAX_DIGITS 20

#define TENS(n) n "0" n "1" n "2" n "3" n "4" n "5" n "6" n "7" n "8" n "9"
static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6")
    TENS("7") TENS("8") TENS("9");

#define FIVE_POWERS(n) (n), (n)*10, (n)*100, (n)*1000, (n)*10000
static const uint64_t powers[MAX_DIGITS] = {FIVE_POWERS(UINT64_C(1)), FIVE_POWERS(UINT64_C(100000)),
                                            FIVE_POWERS(UINT64_C(10000000000)),
                                            FIVE_POWERS(UINT64_C(1000000000000000))};

// The last `count` digits, with leading zeroes.
static TKL_INLINE void put_digits(struct tkl_buffer *out, uint64_t value, size_t count)
{
    uint8_t *room = tkl_buffer_reserve(out, MAX_DIGITS);
    if (!room)
        return;
    out->size += count;
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(room + count - 2, pairs + value % 100 * 2, 2);
    if (count)
        *room = (uint8_t)('0' + value % 10);
}

size_t tkl_decimal_digits(uint64_t value)
{
    size_t count = (tkl_highest_bit(value | 1) + 1) * 1233 >> 12; // 1233 / 4096 is log10(2)
    return count + ((value | 1) >= powers[count]);
}

void tkl_decimal_put_uint(struct tkl_buffer *out, uint64_t value)
{
    put_digits(out, value, tkl_decimal_digits(value));
}

// Returns what is left to write.
static uint64_t put_sign(struct tkl_buffer *out, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    tkl_buffer_put_u8(out, '-');
    return -(uint64_t)value;
}

void tkl_decimal_put_int(struct tkl_buffer *out, int64_t value)
{
    tkl_decimal_put_uint(out, put_sign(out, value));
}

void tkl_decimal_put_fixed(struct tkl_buffer *out, int64_t value, unsigned decimals)
{
    uint64_t magnitude = put_sign(out, value);
    tkl_decimal_put_uint(out, magnitude / powers[decimals]);
    tkl_buffer_put_u8(out, '.');
    put_digits(out, magnitude, decimals);
}

void tkl_decimal_put_real(struct tkl_buffer *out, double value, bool is_single)
{
    // Most reals in traces have few decimals. Dividing two exact doubles rounds as reading does.
    for (unsigned decimals = 1; decimals < MAX_DIGITS; decimals++) {
        double power = (double)powers[decimals], scaled = value * power;
        if (!(scaled > -1e15 && scaled < 1e15) || (value == 0 && signbit(value)))
            break;
        int64_t digits = (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
        double read = (double)digits / power;
        if (is_single ? (float)read == (float)value : read == value) {
            tkl_decimal_put_fixed(out, digits, decimals);
            return;
        }
    }
    for (int digits = 6; is_single && digits <= 9; digits++) {
        struct tkl_label label;
        snprintf(label.text, sizeof label.text, "%.*g", digits, value);
        if (strtof(label.text, NULL) == (float)value) {
            value = strtod(label.text, NULL);
            break;
        }
    }
    tkl_buffer_put_str(out, tkl_str_of(tkl_label_real(value).text));
}
