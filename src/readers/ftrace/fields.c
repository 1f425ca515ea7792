#include "readers/ftrace/fields.h"

#include "base/match.h"
#include "base/scan.h"
#include "readers/json_number.h"

#define COMM_BYTES 16 // the kernel's room for a name, with its terminator

enum shape {
    SHAPE_END, // of the layout
    SHAPE_NUMBER,
    SHAPE_WORD,
    SHAPE_COMM,
    SHAPE_REST,
};

// Some fixed text, and then a field.
struct step {
    char lead[16];
    size_t lead_size;
    enum shape shape;
    struct tkl_str key;
};

struct tkl_ftrace_layout {
    const char *event; // the start of its name; layouts of one event are adjacent
    struct step steps[8];
};

// clang-format off
#define STEP(lead, shape, key) {lead, sizeof(lead) - 1, SHAPE_##shape, {key, sizeof(key) - 1}}
#define FIRST(shape, key)      STEP(key "=", shape, key)
#define THEN(shape, key)       STEP(" " key "=", shape, key)

static const struct tkl_ftrace_layout known[] = {
    {"sched_switch", {FIRST(COMM, "prev_comm"), THEN(NUMBER, "prev_pid"), THEN(NUMBER, "prev_prio"),
                      THEN(WORD, "prev_state"), STEP(" ==> next_comm=", COMM, "next_comm"),
                      THEN(NUMBER, "next_pid"), THEN(NUMBER, "next_prio")}},
    {"sched_switch", {STEP("", COMM, "prev_comm"), STEP(":", NUMBER, "prev_pid"),
                      STEP(" [", NUMBER, "prev_prio"), STEP("] ", WORD, "prev_state"),
                      STEP(" ==> ", COMM, "next_comm"), STEP(":", NUMBER, "next_pid"),
                      STEP(" [", NUMBER, "next_prio"), STEP("]", END, "")}},
    {"sched_switch", {FIRST(COMM, "prev_comm"), THEN(NUMBER, "prev_pid"), THEN(NUMBER, "prev_prio"),
                      THEN(WORD, "prev_state"), THEN(COMM, "next_comm"), THEN(NUMBER, "next_pid"),
                      THEN(NUMBER, "next_prio")}},
    {"sched_wak", {FIRST(COMM, "comm"), THEN(NUMBER, "pid"), THEN(NUMBER, "prio")}},
    {"sched_wak", {STEP("", COMM, "comm"), STEP(":", NUMBER, "pid"), STEP(" [", NUMBER, "prio"),
                   STEP("] CPU:", NUMBER, "target_cpu")}},
    {"sched_wak", {STEP("", COMM, "comm"), STEP(":", NUMBER, "pid"), STEP(" [", NUMBER, "prio"),
                   STEP("]", END, "")}},
    {"sched_process_fork", {FIRST(COMM, "comm"), THEN(NUMBER, "pid"), THEN(COMM, "child_comm"),
                            THEN(NUMBER, "child_pid")}},
    {"sched_", {FIRST(COMM, "comm"), THEN(NUMBER, "pid")}},
    {"task_newtask", {FIRST(NUMBER, "pid"), THEN(COMM, "comm"), THEN(WORD, "clone_flags")}},
    {"task_rename", {FIRST(NUMBER, "pid"), THEN(COMM, "oldcomm"), THEN(COMM, "newcomm"),
                     THEN(NUMBER, "oom_score_adj")}},
    {"task_rename", {FIRST(COMM, "oldcomm"), THEN(COMM, "newcomm"), THEN(NUMBER, "oom_score_adj")}},
    {"cpu_", {FIRST(NUMBER, "state"), THEN(NUMBER, "cpu_id")}},
    {"clock_", {STEP("", WORD, "name"), THEN(NUMBER, "state")}},
    {"clock_", {FIRST(WORD, "name"), THEN(NUMBER, "state")}},
    {"print", {STEP("", REST, "buf")}},
    {""},
};
// clang-format on

const struct tkl_ftrace_layout *tkl_ftrace_layouts(struct tkl_str name)
{
    const struct tkl_ftrace_layout *layout = known;
    while (!tkl_str_starts(name, tkl_str_of(layout->event)))
        layout++;
    return layout->event[0] ? layout : NULL;
}

// No lead holds a control character, so none runs past the end of the line.
static TKL_INLINE bool has_lead(const char *at, const struct step *step)
{
    uint64_t first = tkl_load(at, 8) ^ tkl_load(step->lead, 8);
    uint64_t second = tkl_load(at + 8, 8) ^ tkl_load(step->lead + 8, 8);
    // The last byte of a lead is its terminator or beyond, so there is a bit to find.
    unsigned equal_bits = first ? tkl_lowest_bit(first) : 64 + tkl_lowest_bit(second | 1ULL << 63);
    return equal_bits / 8 >= step->lead_size;
}

static const char *follow(const struct step *step, const char *at, const char *end,
                          struct tkl_ftrace_field *field);

// The name is the longest that the kernel could hold and that lets the rest match; failing that,
// the shortest of any size.
static TKL_INLINE const char *follow_comm(const struct step *step, const char *at, const char *end,
                                          struct tkl_ftrace_field *field)
{
    const struct step *next = step + 1;
    size_t last = next->lead_size - 1, room = (size_t)(end - at);
    uint64_t sizes = tkl_match_byte((const uint8_t *)at + last, (uint8_t)next->lead[last]);
    sizes &= room < 64 ? (UINT64_C(1) << room) - 1 : UINT64_MAX;
    while (sizes) {
        uint64_t usual = sizes & ((1 << COMM_BYTES) - 1);
        size_t size = usual ? tkl_highest_bit(usual) : tkl_lowest_bit(sizes);
        sizes ^= UINT64_C(1) << size;
        const char *after =
            has_lead(at + size, next) ? follow(next, at + size, end, field + 1) : NULL;
        if (after) {
            *field = (struct tkl_ftrace_field){step->key, {at, size}};
            return after;
        }
    }
    return NULL;
}

// Returns the end of the last step, or NULL if the text does not match.
static const char *follow(const struct step *step, const char *at, const char *end,
                          struct tkl_ftrace_field *field)
{
    for (; has_lead(at, step); step++) {
        const char *start = at += step->lead_size;
        uint64_t unused = 0;
        if (step->shape == SHAPE_END)
            return at == end || *at == ' ' ? at : NULL;
        if (step->shape == SHAPE_COMM)
            return follow_comm(step, at, end, field);
        if (step->shape == SHAPE_NUMBER) {
            at += *at == '-';
            at += tkl_json_digits(at, &unused);
        } else if (step->shape == SHAPE_WORD) {
            while (!tkl_is_blank(*at) && *at != '=')
                at++;
        } else {
            at = end;
        }
        if (at == start && step->shape != SHAPE_REST)
            return NULL;
        *field++ = (struct tkl_ftrace_field){step->key, {start, (size_t)(at - start)}};
    }
    return NULL;
}

const struct tkl_ftrace_layout *tkl_ftrace_match(const struct tkl_ftrace_layout *layouts,
                                                 struct tkl_str *body,
                                                 struct tkl_ftrace_fields *fields)
{
    fields->count = 0;
    for (const struct tkl_ftrace_layout *layout = layouts; layout; layout++) {
        const char *after =
            follow(layout->steps, body->data, body->data + body->size, fields->items);
        if (after) {
            size_t count = 0;
            while (layout->steps[count].shape != SHAPE_END)
                count++;
            fields->count = count;
            tkl_scan_bytes(body, (size_t)(after - body->data));
            return layout;
        }
        if (strcmp(layout->event, layout[1].event) != 0)
            break;
    }
    return NULL;
}

static bool is_letter(char byte)
{
    return (unsigned char)((byte | 0x20) - 'a') < 26 || byte == '_';
}

// Where the key before this `=` starts, or NULL if there is none.
static const char *key_before(const char *start, const char *equals)
{
    const char *key = equals;
    while (key > start && (is_letter(key[-1]) || tkl_is_digit(key[-1])))
        key--;
    bool stands_apart = key == start || key[-1] == ' ' || key[-1] == '[' || key[-1] == ',';
    return stands_apart && is_letter(*key) ? key : NULL;
}

// Without what separates it from the next key: spaces, a comma, an arrow, or brackets around
// either.
static void add_field(struct tkl_ftrace_fields *fields, struct tkl_str key, struct tkl_str text,
                      bool in_brackets)
{
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == ','))
        text.size--;
    if (tkl_str_ends(text, TKL_STR(" ==>")))
        text.size -= 4;
    text.size -= in_brackets && text.size && text.data[text.size - 1] == ']';
    if (key.size || text.size)
        fields->items[fields->count++] =
            (struct tkl_ftrace_field){key.size ? key : TKL_STR("text"), text};
}

void tkl_ftrace_split(struct tkl_str body, struct tkl_ftrace_fields *fields)
{
    tkl_scan_blanks(&body);
    const char *end = body.data + body.size, *value = body.data;
    struct tkl_str key = {0};
    bool in_brackets = false;
    for (const char *at = value;
         fields->count + 1 < TKL_FTRACE_MAX_FIELDS && (at = memchr(at, '=', (size_t)(end - at)));
         at++) {
        const char *next = key_before(body.data, at);
        if (!next)
            continue;
        bool opens = next > value && next[-1] == '[';
        add_field(fields, key, (struct tkl_str){value, (size_t)(next - opens - value)},
                  in_brackets);
        in_brackets = opens || (in_brackets && !memchr(value, ']', (size_t)(next - value)));
        key = (struct tkl_str){next, (size_t)(at - next)};
        value = at + 1;
    }
    add_field(fields, key, (struct tkl_str){value, (size_t)(end - value)}, in_brackets);
}

void tkl_ftrace_fields(const struct tkl_ftrace_layout *layouts, struct tkl_str body,
                       struct tkl_ftrace_fields *fields)
{
    tkl_ftrace_match(layouts, &body, fields);
    tkl_ftrace_split(body, fields);
}

static bool parse_hex(struct tkl_str digits, int64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!tkl_is_digit(digits.data[i]) && (unsigned char)((digits.data[i] | 0x20) - 'a') >= 6)
            return false;
        sum = sum << 4 | (uint64_t)tkl_json_hex_digit(digits.data[i]);
    }
    *value = (int64_t)sum;
    return digits.size && digits.size <= 16;
}

static bool is_always_text(struct tkl_str key)
{
    return tkl_str_equal(key, TKL_STR("buf")) || tkl_str_ends(key, TKL_STR("comm"));
}

struct tkl_arg tkl_ftrace_value(struct tkl_ftrace_field field)
{
    struct tkl_str rest = field.text;
    struct tkl_arg number = {.type = TKL_ARG_TYPE_INT}, text = {0, TKL_ARG_TYPE_TEXT, .text = rest};
    if (is_always_text(field.key))
        return text;
    if (tkl_scan_literal(&rest, "0x")) {
        number.type = TKL_ARG_TYPE_UINT;
        return parse_hex(rest, &number.integer) ? number : text;
    }
    return tkl_scan_int(&rest, &number.integer) && !rest.size ? number : text;
}
