#include "readers/ftrace/line.h"

#include "readers/json_number.h"

enum {
    COMM_COLUMNS = 16,  // in which the kernel sets a task's name, to the right
    LONGEST_COMM = 256, // with its indent, and with the name of trace-cmd's buffer
};

// A function here that returns a pointer returns the byte after what it took, or NULL.

static TKL_INLINE const char *skip_spaces(const char *at)
{
    for (;; at += 8) {
        uint64_t others = tkl_load(at, 8) ^ 0x2020202020202020;
        if (TKL_LIKELY(others))
            return at + tkl_lowest_bit(others) / 8;
    }
}

static TKL_INLINE const char *take_id(const char *at, int64_t *id)
{
    uint64_t value = 0;
    size_t digits = tkl_json_digits(at, &value);
    *id = (int64_t)value;
    return digits && digits < 10 ? at + digits : NULL;
}

// One that is not known is a run of dashes.
static TKL_INLINE const char *take_tgid(const char *at, int64_t *tgid)
{
    at = skip_spaces(at + 1);
    if (tkl_is_digit(*at))
        at = take_id(at, tgid);
    while (at && *at == '-')
        at++;
    return at && *at == ')' ? skip_spaces(at + 1) : NULL;
}

// Seconds; or with no point nanoseconds, or in the kernel's latency format `12us` and a sign.
static TKL_INLINE const char *take_time(const char *at, int64_t *ts)
{
    uint64_t whole = 0, fraction = 0;
    size_t digits = tkl_json_digits(at, &whole), decimals = 0;
    int64_t unit = 1;
    at += digits;
    if (TKL_LIKELY(*at == '.')) {
        unit = 1000000000;
        decimals = tkl_json_digits(at + 1, &fraction);
        at += 1 + decimals;
    } else if (memcmp(at, "us", 2) == 0 && at[2] >= ' ') {
        unit = 1000;
        at += 2 + (at[2] != ':');
    }
    if (*at != ':' || !digits || digits > 19 || whole > INT64_MAX || decimals > 9)
        return NULL;
    *ts = tkl_add_clamped(tkl_mul_clamped((int64_t)whole, unit),
                          (int64_t)(fraction * tkl_json_powers_of_ten[9 - decimals]));
    return *ts < INT64_MAX ? at + 1 : NULL;
}

// Stops at a colon, or at any byte before the full stop in ASCII.
static TKL_INLINE const char *skip_word(const char *at)
{
    const uint64_t ones = 0x0101010101010101;
    for (;; at += 8) {
        uint64_t word = tkl_load(at, 8), colons = word ^ ones * ':';
        uint64_t stops = (((word - ones * '.') & ~word) | ((colons - ones) & ~colons)) & ones * 128;
        if (stops)
            return at + tkl_lowest_bit(stops) / 8;
    }
}

// From the dash to the colon after the time.
static TKL_INLINE const char *take_origin(const char *dash, struct tkl_ftrace_line *line)
{
    const char *at = take_id(dash + 1, &line->tid);
    if (!at || *at != ' ')
        return NULL;
    at = skip_spaces(at);
    line->tgid = TKL_NONE;
    if (*at == '(' && !(at = take_tgid(at, &line->tgid)))
        return NULL;
    bool has_brackets = *at == '[';
    at = take_id(at + has_brackets, &line->cpu);
    if (!at || (has_brackets && *at++ != ']'))
        return NULL;
    at = skip_spaces(at);
    line->flags = (struct tkl_str){at, tkl_is_digit(*at) ? 0 : (size_t)(skip_word(at) - at)};
    return take_time(skip_spaces(at + line->flags.size), &line->ts);
}

static struct tkl_str up_to(const char *at, const char *end)
{
    return (struct tkl_str){at, (size_t)(end - at)};
}

// What the kernel prints without a name of its own.
static TKL_COLD void name_bare_event(struct tkl_ftrace_line *line, struct tkl_str text)
{
    struct tkl_str rest = tkl_str_skip(text, line->name.size);
    if (tkl_str_starts(text, TKL_STR("<stack trace")))
        line->name = TKL_STR("kernel_stack");
    else if (tkl_str_starts(text, TKL_STR("<user stack trace")))
        line->name = TKL_STR("user_stack");
    else if (tkl_str_starts(rest, TKL_STR(" <-")))
        line->name = TKL_STR("function");
    else if (tkl_str_starts(rest, TKL_STR("(")) || tkl_str_starts(rest, TKL_STR(" -> ")))
        text = rest; // a system call
    else
        line->name.size = 0;
    line->body = text;
}

// trace-cmd follows `print` with the function that wrote it, or in its raw form with fields.
static struct tkl_str printed_text(struct tkl_str body)
{
    const char *after = skip_word(body.data);
    struct tkl_str ip;
    if (*after == ':')
        return up_to(after + 1 + (after[1] == ' '), body.data + body.size);
    if (tkl_str_starts(body, TKL_STR("ip=")))
        tkl_scan_through(&body, TKL_STR(" buf="), &ip);
    return body;
}

static TKL_INLINE bool take_event(const char *at, const char *end, struct tkl_ftrace_line *line)
{
    at = skip_spaces(at);
    if (TKL_UNLIKELY(*at == '(')) { // trace-cmd's --ts-diff
        while (at < end && *at++ != ')')
            ;
        at = skip_spaces(at);
    }
    const char *after = skip_word(at);
    line->name = up_to(at, after);
    if (TKL_UNLIKELY(*after != ':')) {
        name_bare_event(line, up_to(at, end));
        return line->name.size > 0;
    }
    line->body = up_to(skip_spaces(after + 1), end);
    // The kernel names a marker by the function that wrote it, or failing that by its address.
    if (*at == '0' || tkl_str_starts(line->name, TKL_STR("tracing_mark_write")))
        line->name = TKL_STR("print");
    else if (tkl_str_equal(line->name, TKL_STR("print")))
        line->body = printed_text(line->body);
    return line->name.size > 0;
}

static TKL_INLINE struct tkl_str comm_before(const char *start, const char *dash)
{
    struct tkl_str comm = up_to(skip_spaces(start), dash), buffer;
    if (TKL_UNLIKELY(dash - start > COMM_COLUMNS + 1) &&
        tkl_scan_through(&comm, TKL_STR(": "), &buffer))
        tkl_scan_blanks(&comm);
    // `<...>`, `<idle>` and `<7952>` stand for a name.
    if (comm.size > 2 && comm.data[0] == '<' && dash[-1] == '>' &&
        (tkl_is_digit(dash[-2]) || dash[-2] == '.' || tkl_str_is(comm, "<idle>")))
        comm.size = 0;
    return comm;
}

// A name may hold what looks like the rest of a line, so the kernel's own column is tried first.
bool tkl_ftrace_line_parse(struct tkl_str text, struct tkl_ftrace_line *line)
{
    if (text.size <= COMM_COLUMNS || text.data[0] == '#')
        return false;
    const char *limit = text.data + TKL_MIN(text.size, LONGEST_COMM), *next = text.data;
    for (const char *dash = text.data + COMM_COLUMNS;;) {
        const char *at = *dash == '-' ? take_origin(dash, line) : NULL;
        if (at && take_event(at, text.data + text.size, line)) {
            line->comm = comm_before(text.data, dash);
            return true;
        }
        if (!(dash = memchr(next, '-', (size_t)(limit - next))))
            return false;
        next = dash + 1;
    }
}

bool tkl_ftrace_pad(struct tkl_buffer *text)
{
    uint8_t *padding = tkl_buffer_reserve(text, TKL_FTRACE_PADDING);
    if (padding)
        memset(padding, 0, TKL_FTRACE_PADDING);
    return padding && !text->failed;
}
