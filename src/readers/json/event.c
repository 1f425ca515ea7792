#include "readers/json/event.h"

#include <ctype.h>

#define IS(key, literal) tkl_str_equal(key, TKL_STR(literal))

// What an event's members tell, beyond what is kept of it.
struct notes {
    const char *flaw;
    struct tkl_str id_text;
    bool has_bind_id;
};

// A string, or any other value as it is written. Null is empty.
static TKL_INLINE struct tkl_str take_text(struct tkl_json_scanner *in)
{
    char first = tkl_json_peek(in);
    if (TKL_LIKELY(first == '"'))
        return tkl_json_string(in);
    size_t start = in->at;
    tkl_json_skip(in);
    struct tkl_str written = {in->data + start, in->fault ? 0 : in->at - start};
    return IS(written, "null") ? TKL_STR("") : written;
}

static bool take_flag(struct tkl_json_scanner *in)
{
    struct tkl_str text = take_text(in);
    return IS(text, "true") || IS(text, "1");
}

// The number that is all of `text`, which is a value of the scanner's; else an empty one.
static struct tkl_json_number number_in(struct tkl_str text)
{
    struct tkl_json_number none = {0}, number = text.size ? tkl_json_number_at(text.data) : none;
    return number.text.size == text.size ? number : none;
}

// Leaves `ns` as it is for null.
static TKL_INLINE bool take_time(struct tkl_json_scanner *in, int64_t *ns)
{
    struct tkl_json_number us = tkl_json_number(in);
    if (TKL_LIKELY(us.text.size))
        return tkl_json_number_ns(&us, ns);
    struct tkl_str text = take_text(in);
    struct tkl_json_number quoted = number_in(text);
    return !text.size || (quoted.text.size && tkl_json_number_ns(&quoted, ns));
}

static TKL_INLINE bool is_natural(const struct tkl_json_number *number)
{
    return number->text.size == number->whole_digits && number->whole_digits - 1 < 19 &&
           number->whole <= INT64_MAX;
}

static int64_t owner_in(struct tkl_str text, struct tkl_local_names *names)
{
    struct tkl_json_number number = number_in(text);
    if (is_natural(&number))
        return (int64_t)number.whole;
    return text.size ? ~(int64_t)tkl_local_names_add(names, text) : TKL_JSON_ABSENT;
}

static TKL_INLINE int64_t take_owner(struct tkl_json_scanner *in, struct tkl_local_names *names)
{
    struct tkl_json_number number = tkl_json_number(in);
    if (TKL_LIKELY(is_natural(&number)))
        return (int64_t)number.whole;
    return owner_in(number.text.size ? number.text : take_text(in), names);
}

// A string is hexadecimal, with or without `0x`. Any other id stands for itself by its digest.
static uint64_t id_in(struct tkl_str text, bool is_string)
{
    if (!is_string) {
        struct tkl_json_number number = number_in(text);
        struct tkl_arg value = tkl_json_number_value(&number);
        if (number.text.size && value.type != TKL_ARG_TYPE_REAL)
            return (uint64_t)value.integer;
    }
    size_t i = tkl_str_starts(text, TKL_STR("0x")) ? 2 : 0;
    uint64_t id = 0;
    for (; i < text.size && isxdigit((uint8_t)text.data[i]) && !(id >> 60); i++)
        id = id << 4 | (uint64_t)tkl_json_hex_digit(text.data[i]);
    return i == text.size ? id : tkl_checksum(text.data, text.size);
}

// Returns the id's text, which is empty if there is none.
static struct tkl_str take_id(struct tkl_json_scanner *in, uint64_t *id)
{
    bool is_string = tkl_json_peek(in) == '"';
    struct tkl_str text = take_text(in);
    if (text.size)
        *id = id_in(text, is_string);
    return text;
}

static void take_scoped_id(struct tkl_json_scanner *in, enum tkl_phase_scope scope,
                           struct tkl_json_event *event, struct notes *notes)
{
    bool is_string = tkl_json_peek(in) == '"'; // which is an id even if it is empty
    struct tkl_str text = take_id(in, &event->id);
    if (text.size || is_string) {
        event->id_scope = (uint8_t)scope;
        notes->id_text = text;
    }
}

static void take_rare_member(struct tkl_json_scanner *in, struct tkl_str key,
                             struct tkl_local_names *names, struct tkl_json_event *event,
                             struct notes *notes)
{
    if (IS(key, "id")) {
        take_scoped_id(in, TKL_PHASE_GLOBAL, event, notes);
    } else if (IS(key, "id2") && tkl_json_peek(in) == '{') {
        for (bool more = tkl_json_enter(in, '}'); more; more = tkl_json_next(in, '}')) {
            bool is_local = IS(tkl_json_key(in), "local");
            take_scoped_id(in, is_local ? TKL_PHASE_PROCESS : TKL_PHASE_GLOBAL, event, notes);
        }
    } else if (IS(key, "s")) {
        struct tkl_str scope = take_text(in);
        event->instant_scope = IS(scope, "g")   ? TKL_PHASE_GLOBAL
                               : IS(scope, "p") ? TKL_PHASE_PROCESS
                                                : TKL_PHASE_UNSCOPED;
    } else if (IS(key, "scope")) {
        event->id_space = tkl_local_names_add(names, take_text(in));
    } else if (IS(key, "bp")) {
        event->binds_to_enclosing = IS(take_text(in), "e");
    } else if (IS(key, "bind_id")) {
        notes->has_bind_id = take_id(in, &event->bind_id).size;
    } else if (IS(key, "flow_in")) {
        event->flow_in = take_flag(in);
    } else if (IS(key, "flow_out")) {
        event->flow_out = take_flag(in);
    } else {
        tkl_json_skip(in);
    }
}

#define RETURN_IF_NEXT(in, literal)                             \
    if (tkl_json_take_exactly(in, TKL_STR("\"" literal "\":"))) \
    return TKL_STR(literal)

// Where a common key is plainly written, the CPU need not wait to learn its length.
static TKL_INLINE struct tkl_str take_key(struct tkl_json_scanner *in)
{
    RETURN_IF_NEXT(in, "ph");
    RETURN_IF_NEXT(in, "ts");
    RETURN_IF_NEXT(in, "pid");
    RETURN_IF_NEXT(in, "tid");
    RETURN_IF_NEXT(in, "name");
    RETURN_IF_NEXT(in, "cat");
    RETURN_IF_NEXT(in, "dur");
    RETURN_IF_NEXT(in, "args");
    return tkl_json_key(in);
}

static TKL_INLINE void take_member(struct tkl_json_scanner *in, struct tkl_local_names *names,
                                   struct tkl_json_arguments *arguments,
                                   struct tkl_json_event *event, struct notes *notes)
{
    tkl_json_peek(in);
    struct tkl_str key = take_key(in);
    if (IS(key, "ph")) {
        struct tkl_str phase = take_text(in);
        if (phase.size == 1 && phase.data[0] > ' ' && phase.data[0] <= '~')
            event->phase = phase.data[0];
        else
            notes->flaw = "`ph` is not one letter";
    } else if (IS(key, "ts")) {
        if (!take_time(in, &event->ts))
            notes->flaw = "`ts` is not a number of microseconds within 292 years";
    } else if (IS(key, "dur")) {
        if (!take_time(in, &event->dur))
            notes->flaw = "`dur` is not a number of microseconds within 292 years";
    } else if (IS(key, "pid")) {
        event->pid = take_owner(in, names);
    } else if (IS(key, "tid")) {
        event->tid = take_owner(in, names);
    } else if (IS(key, "cat")) {
        event->category = tkl_local_names_add(names, take_text(in));
    } else if (IS(key, "name")) {
        event->name = tkl_local_names_add(names, take_text(in));
    } else if (IS(key, "args") && tkl_json_peek(in) != 'n') {
        tkl_json_arguments_add(arguments, names, key, in);
    } else {
        take_rare_member(in, key, names, event, notes);
    }
}

const char *tkl_json_decode_event(struct tkl_json_scanner *in, struct tkl_local_names *names,
                                  struct tkl_json_arguments *arguments,
                                  struct tkl_json_event *event)
{
    *event = (struct tkl_json_event){.ts = TKL_JSON_ABSENT,
                                     .dur = TKL_UNFINISHED,
                                     .pid = TKL_JSON_ABSENT,
                                     .tid = TKL_JSON_ABSENT,
                                     .start = (uint32_t)in->at,
                                     .args_start = (uint32_t)arguments->packed.size};
    if (!tkl_json_enter(in, '}'))
        return NULL;
    struct notes notes = {0};
    do
        take_member(in, names, arguments, event, &notes);
    while (tkl_json_next(in, '}'));
    event->size = (uint32_t)in->at - event->start;
    event->args_size = (uint32_t)arguments->packed.size - event->args_start;
    if (!notes.has_bind_id)
        event->flow_in = event->flow_out = false;
    if (event->phase == 'C')
        event->id_text = tkl_local_names_add(names, notes.id_text);
    if (notes.flaw)
        return notes.flaw;
    if (!event->phase)
        return "an event has no `ph`";
    return event->ts == TKL_JSON_ABSENT && event->phase != 'M' ? "an event has no `ts`" : NULL;
}
