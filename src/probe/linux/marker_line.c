#include "probe/linux/marker_line.h"

#include <math.h>

#define LINE_TRACK_BYTES 96
#define LINE_CUT_MARK "\xe2\x80\xa6" // an ellipsis

void tkl_line_put_int(struct tkl_line *line, int64_t value)
{
    if (value < 0)
        TKL_LINE_PUT(line, "-");
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t end = line->size + 1;
    for (uint64_t power = 10; power <= rest; power *= 10)
        end++;
    line->size = end;
    do
        line->text[--end] = (char)('0' + rest % 10);
    while (rest /= 10);
}

// `digits` over ten to the power of `decimals`.
static void line_put_fixed(struct tkl_line *line, int64_t digits, int decimals)
{
    int64_t unit = 1;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    tkl_line_put_int(line, digits / unit);
    if (!decimals)
        return;
    size_t point = line->size;
    tkl_line_put_int(line, unit + digits % unit); // the leading 1 keeps the zeroes after it
    line->text[point] = '.';
}

void tkl_line_put_real(struct tkl_line *line, double value)
{
    if (value < 0) {
        TKL_LINE_PUT(line, "-");
        value = -value;
    }
    if (!isfinite(value)) {
        tkl_line_put(line, isnan(value) ? "nan" : "inf", 3);
        return;
    }
    // Both sides of the division are exact, so it rounds as a reader's conversion will.
    double unit = 1;
    for (int decimals = 0; decimals <= 15 && value < 9e15 / unit; decimals++) {
        int64_t digits = (int64_t)(value * unit + 0.5);
        if ((double)digits / unit == value) {
            line_put_fixed(line, digits, decimals);
            return;
        }
        unit *= 10;
    }
    long double scaled = value;
    int exponent = 17;
    for (; scaled < 1e17L; exponent--)
        scaled *= 10;
    for (; scaled >= 1e18L; exponent++)
        scaled /= 10;
    line_put_fixed(line, (int64_t)scaled, 17);
    TKL_LINE_PUT(line, "e");
    tkl_line_put_int(line, exponent);
}

// In any letter case.
static bool line_ends_with(const char *text, size_t size, const char *word)
{
    size_t left = strlen(word);
    while (left && size && (text[size - 1] | 0x20) == (word[left - 1] | 0x20)) {
        left--;
        size--;
    }
    return !left;
}

// What to write for the byte at `at`, or NULL if it does no harm there.
static const char *line_look_alike(const char *text, size_t at)
{
    // A sign is replaced after the ending of a gpuvis token's key, or of a marker's own prefix.
    static const struct {
        char sign, after[11], full_width[4];
    } meanings[] = {{'=', "duration", "\xef\xbc\x9d"}, {'=', "_ctx", "\xef\xbc\x9d"},
                    {'=', "offset", "\xef\xbc\x9d"},   {'=', "tid", "\xef\xbc\x9d"},
                    {'=', "ltime", "\xef\xbc\x9d"},    {'=', "dtime", "\xef\xbc\x9d"},
                    {':', "tickline", "\xef\xbc\x9a"}, {':', "clock_sync", "\xef\xbc\x9a"}};
    if (text[at] == '|')
        return "\xc2\xa6"; // a broken bar
    if ((unsigned char)text[at] < ' ')
        return " ";
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        if (text[at] == meanings[i].sign && line_ends_with(text, at, meanings[i].after))
            return meanings[i].full_width;
    return NULL;
}

static TKL_PROBE_INLINE bool line_is_plain(unsigned char byte)
{
    return byte >= ' ' && byte != '|' && byte != '=' && byte != ':';
}

// Whether all eight bytes are. Subtracting sets the top bit of a byte that is less.
static TKL_PROBE_INLINE bool line_word_is_plain(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t less = (word - ones * ' ') | ((word ^ ones * '|') - ones) |
                    ((word ^ ones * '=') - ones) | ((word ^ ones * ':') - ones);
    return !(less & ~word & ones * 0x80);
}

// Copies the text if it needs no change, as most names do.
static TKL_PROBE_INLINE bool line_copy_plain(char *to, const char *text, size_t size)
{
    uint64_t word;
    if (size < sizeof word) {
        size_t at = 0;
        for (; at < size && line_is_plain((unsigned char)text[at]); at++)
            to[at] = text[at];
        return at == size;
    }
    for (size_t at = 0, last = size - sizeof word;; at += sizeof word) {
        at = at < last ? at : last;
        memcpy(&word, text + at, sizeof word);
        memcpy(to + at, &word, sizeof word);
        if (!line_word_is_plain(word) || at == last)
            return line_word_is_plain(word);
    }
}

static TKL_PROBE_OUT_OF_LINE void line_put_changed(struct tkl_line *line, const char *text,
                                                   size_t size, size_t most_bytes)
{
    size_t start = line->size, limit = start + most_bytes;
    for (size_t at = 0; at < size && line->size <= limit; at++) {
        const char *other =
            line_is_plain((unsigned char)text[at]) ? NULL : line_look_alike(text, at);
        tkl_line_put(line, other ? other : text + at, other ? strlen(other) : 1);
    }
    if (line->size <= limit)
        return;
    line->size = limit - strlen(LINE_CUT_MARK);
    while (line->size > start && (line->text[line->size] & 0xc0) == 0x80) // inside a character
        line->size--;
    TKL_LINE_PUT(line, LINE_CUT_MARK);
}

static TKL_PROBE_INLINE void line_put_text(struct tkl_line *line, const char *text, size_t size,
                                           size_t most_bytes)
{
    if (TKL_PROBE_LIKELY(size <= most_bytes &&
                         line_copy_plain(line->text + line->size, text, size)))
        line->size += size;
    else
        line_put_changed(line, text, size, most_bytes);
}

void tkl_line_put_name(struct tkl_line *line, const struct tkl_probe_site *site,
                       const struct tkl_probe_event *event)
{
    struct tkl_probe_event named =
        event->text || !site ? *event : tkl_probe_with_string(*event, site->name);
    line_put_text(line, named.text, named.text_size, TKL_LINE_NAME_BYTES);
}

static void line_put_field(struct tkl_line *line, int64_t value)
{
    tkl_line_put_int(line, value);
    TKL_LINE_PUT(line, " ");
}

// The time now lets a reader move the span to the kernel's clock, whichever that is.
static void line_put_span(struct tkl_line *line, const char *track,
                          const struct tkl_probe_event *event)
{
    line_put_field(line, (int64_t)tkl_system_clock_ns());
    line_put_field(line, (int64_t)event->value);
    line_put_field(line, event->dur_ns);
    line_put_text(line, track, track ? strlen(track) : 0, LINE_TRACK_BYTES);
    TKL_LINE_PUT(line, " tickline:name ");
}

bool tkl_line_put_note(struct tkl_line *line, const struct tkl_probe_site *site,
                       const struct tkl_probe_event *event)
{
    switch (event->kind) {
    case TKL_WIRE_FRAME:
        TKL_LINE_PUT(line, "tickline:frame ");
        break;
    case TKL_WIRE_THREAD_NAME:
        TKL_LINE_PUT(line, "tickline:thread ");
        break;
    case TKL_WIRE_LOG:
        TKL_LINE_PUT(line, "tickline:log ");
        line_put_field(line, (int64_t)event->value);
        break;
    case TKL_WIRE_SPAN:
        TKL_LINE_PUT(line, "tickline:span ");
        line_put_span(line, site ? site->name : NULL, event);
        break;
    default:
        return false;
    }
    tkl_line_put_name(line, site, event);
    return true;
}
