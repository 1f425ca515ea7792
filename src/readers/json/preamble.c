#include "readers/json/preamble.h"

#include "base/compiler.h"
#include "base/text.h"

#define MAX_BANNER_BYTES 4096
#define BLANKS " \t\r\n"

static bool starts_with_any(struct tkl_str text, const char *bytes)
{
    return text.size && text.data[0] && strchr(bytes, text.data[0]);
}

static struct tkl_str skip_any(struct tkl_str text, const char *bytes)
{
    while (starts_with_any(text, bytes))
        text = tkl_str_skip(text, 1);
    return text;
}

// A protobuf trace can start with a line feed and a bracket, but soon has a control character.
static bool starts_as_text(struct tkl_str text)
{
    for (size_t i = 0; i < TKL_MIN(text.size, 16); i++) {
        if ((uint8_t)text.data[i] < ' ' && !starts_with_any(tkl_str_skip(text, i), BLANKS))
            return false;
    }
    return true;
}

// Logs start with a bracket too, as in `[1.5] text`.
static bool starts_as_json(struct tkl_str text)
{
    struct tkl_str inside = skip_any(tkl_str_skip(text, 1), BLANKS);
    if (starts_with_any(text, "{"))
        return !inside.size || starts_with_any(inside, "\"'}");
    return starts_with_any(text, "[") && (!inside.size || starts_with_any(inside, "{[\"]") ||
                                          starts_with_any(skip_any(inside, "-.0123456789"), ","));
}

static bool mentions_events(struct tkl_str text)
{
    for (; text.size; text = tkl_str_skip(text, 1)) {
        if (tkl_str_starts(text, TKL_STR("\"ph\"")) ||
            tkl_str_starts(text, TKL_STR("\"traceEvents\"")))
            return true;
    }
    return false;
}

bool tkl_json_find_start(struct tkl_str head, size_t *start)
{
    struct tkl_str rest = tkl_text_skip_byte_order_mark(head);
    for (bool after_banner = false;; after_banner = true) {
        rest = skip_any(rest, BLANKS);
        *start = head.size - rest.size;
        if (!rest.size || !starts_as_text(rest) || (after_banner && *start > MAX_BANNER_BYTES))
            return false;
        if (starts_as_json(rest))
            return !after_banner || mentions_events(rest);
        rest = tkl_str_skip(rest, tkl_str_until(rest, '\n').size);
    }
}
