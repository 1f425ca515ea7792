// Quantities as people write and read them.
#pragma once

#include "base/str.h"

// Small enough to return by value, and so to use as an argument: printf("%s", f(x).text).
struct tkl_label {
    char text[40];
};

// Three significant digits and a unit: "16.7 ms". From 100 s on, "2m 05s".
struct tkl_label tkl_label_duration(int64_t ns);
// Seconds to the millisecond, for a place in a trace: "12.345 s".
struct tkl_label tkl_label_seconds(int64_t ns);
// "1,234,567".
struct tkl_label tkl_label_count(int64_t count);
// "12.3 MB", in powers of 1000.
struct tkl_label tkl_label_bytes(int64_t bytes);
// The shortest text that reads back as the same double, always with a point or an exponent.
struct tkl_label tkl_label_real(double value);

// These are false if the text is anything else, or out of range.

// A decimal number and one of ns, us, µs, ms, s, min and h. Exact: no double is involved.
bool tkl_parse_duration(const char *text, int64_t *ns);
// A decimal number, perhaps with K, M, G or T, which are powers of 1024, and perhaps B or iB.
bool tkl_parse_size(const char *text, int64_t *bytes);
bool tkl_parse_integer(const char *text, int64_t *value);
