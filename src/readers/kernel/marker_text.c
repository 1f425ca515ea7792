// The syntax of markers.
#include "readers/kernel/markers.h"

// Wraps, since some writers print a 64-bit cookie unsigned.
static bool parse_integer(struct tkl_str text, int64_t *value)
{
    bool negative = tkl_str_starts(text, TKL_STR("-"));
    uint64_t sum = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        sum = sum * 10 + (uint64_t)(text.data[i] - '0');
    }
    *value = (int64_t)(negative ? -sum : sum);
    return text.size > negative;
}

static bool parse_value(struct tkl_str text, double *value)
{
    int64_t integer;
    if (text.size < 19 && parse_integer(text, &integer)) {
        *value = (double)integer;
        return true;
    }
    char copy[64] = {0}, *end;
    if (!text.size || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    *value = strtod(copy, &end);
    return !*end;
}

// The name, which may hold bars, ends before the last field that is a number.
static bool parse_name_and_cookie(struct tkl_str text, struct tkl_marker *marker)
{
    const char *start = text.data;
    bool found = false;
    for (int64_t cookie; text.size;) {
        struct tkl_str field = tkl_str_take(&text, '|');
        if (!parse_integer(field, &cookie))
            continue;
        marker->name = (struct tkl_str){start, field.data > start ? field.data - start - 1 : 0};
        marker->cookie = cookie;
        found = true;
    }
    return found;
}

static bool parse_atrace(struct tkl_str text, struct tkl_marker *marker)
{
    struct tkl_str letter = tkl_str_take(&text, '|');
    if (letter.size != 1)
        return false;
    *marker = (struct tkl_marker){(enum tkl_marker_type)letter.data[0]};
    bool has_pid = parse_integer(tkl_str_take(&text, '|'), &marker->pid);
    if (!has_pid || marker->pid < 0)
        marker->pid = TKL_NONE;
    switch (marker->type) {
    case TKL_MARKER_END:
        return true;
    case TKL_MARKER_TRACK_INSTANT:
        marker->track = tkl_str_take(&text, '|');
        // fall through
    case TKL_MARKER_BEGIN:
    case TKL_MARKER_INSTANT:
        marker->name = text;
        return has_pid;
    case TKL_MARKER_COUNTER:
        marker->name = tkl_str_take(&text, '|');
        return has_pid && parse_value(tkl_str_take(&text, '|'), &marker->value);
    case TKL_MARKER_TRACK_BEGIN:
    case TKL_MARKER_TRACK_END:
        marker->track = tkl_str_take(&text, '|');
        // fall through
    case TKL_MARKER_ASYNC_BEGIN:
    case TKL_MARKER_ASYNC_END:
        return has_pid && parse_name_and_cookie(text, marker);
    }
    return false;
}

bool tkl_marker_parse(struct tkl_str text, struct tkl_marker *marker)
{
    // The terminator of the set matches a trailing NUL too.
    while (text.size && strchr("\r\n", text.data[text.size - 1]))
        text.size--;
    return parse_atrace(text, marker);
}
