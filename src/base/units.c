#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static struct tkl_label three_digits(int64_t value, const char *const units[], size_t unit_count)
{
    double scaled = (double)magnitude(value);
    size_t unit = 0;
    for (; scaled >= 999.5 && unit + 1 < unit_count; unit++)
        scaled /= 1000;
    int decimals = unit == 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
    struct tkl_label label;
    snprintf(label.text, sizeof label.text, "%s%.*f %s", value < 0 ? "-" : "", decimals, scaled,
             units[unit]);
    return label;
}

struct tkl_label tkl_label_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    uint64_t seconds = (magnitude(ns) + 500000000) / 1000000000;
    if (seconds < 100)
        return three_digits(ns, units, TKL_COUNT_OF(units));
    struct tkl_label label;
    const char *sign = ns < 0 ? "-" : "";
    if (seconds < 3600)
        snprintf(label.text, sizeof label.text, "%s%" PRIu64 "m %02" PRIu64 "s", sign, seconds / 60,
                 seconds % 60);
    else
        snprintf(label.text, sizeof label.text, "%s%" PRIu64 "h %02" PRIu64 "m", sign,
                 seconds / 3600, seconds / 60 % 60);
    return label;
}

struct tkl_label tkl_label_seconds(int64_t ns)
{
    uint64_t ms = magnitude(ns) / 1000000;
    struct tkl_label label;
    snprintf(label.text, sizeof label.text, "%s%" PRIu64 ".%03" PRIu64 " s", ns < 0 ? "-" : "",
             ms / 1000, ms % 1000);
    return label;
}

struct tkl_label tkl_label_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, magnitude(count));
    struct tkl_label label = {"-"};
    char *out = label.text + (count < 0);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

struct tkl_label tkl_label_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return three_digits(bytes, units, TKL_COUNT_OF(units));
}

struct tkl_label tkl_label_real(double value)
{
    struct tkl_label label;
    int length = 0;
    for (int digits = 15; digits <= 17; digits++) {
        length = snprintf(label.text, sizeof label.text, "%.*g", digits, value);
        if (strtod(label.text, NULL) == value)
            break;
    }
    if (!strpbrk(label.text, ".en"))
        memcpy(label.text + length, ".0", 3);
    return label;
}

struct unit {
    const char *name;
    uint64_t factor;
};

static bool parse_quantity(const char *text, const struct unit *units, size_t unit_count,
                           int64_t *value)
{
    int64_t digits = 0;
    uint64_t divisor = 0; // until the point
    bool any = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !divisor); text++) {
        if (*text == '.') {
            divisor = 1;
            continue;
        }
        if (digits > INT64_MAX / 10 - 1 || divisor > INT64_MAX / 10)
            return false;
        digits = digits * 10 + (*text - '0');
        divisor *= 10;
        any = true;
    }
    text += *text == ' ';
    for (size_t i = 0; any && i < unit_count; i++) {
        if (strcasecmp(text, units[i].name) == 0) {
            *value = tkl_scale(digits, units[i].factor, divisor ? divisor : 1);
            return *value < INT64_MAX;
        }
    }
    return false;
}

bool tkl_parse_duration(const char *text, int64_t *ns)
{
    static const struct unit units[] = {
        {"ns", 1},         {"us", 1000},         {"µs", 1000},        {"ms", 1000000},
        {"s", 1000000000}, {"min", 60000000000}, {"h", 3600000000000}};
    return parse_quantity(text, units, TKL_COUNT_OF(units), ns);
}

bool tkl_parse_size(const char *text, int64_t *bytes)
{
#define PREFIX(letter, shift)                                           \
    {letter, UINT64_C(1) << shift}, {letter "B", UINT64_C(1) << shift}, \
    {                                                                   \
        letter "iB", UINT64_C(1) << shift                               \
    }
    static const struct unit units[] = {{"", 1},         {"B", 1},        PREFIX("K", 10),
                                        PREFIX("M", 20), PREFIX("G", 30), PREFIX("T", 40)};
    return parse_quantity(text, units, TKL_COUNT_OF(units), bytes);
}

bool tkl_parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && errno == 0;
}
