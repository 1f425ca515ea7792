#include "readers/ctf/layout.h"

#include <inttypes.h>

// Aliases let a short text describe billions of fields.
#define MAX_TOTAL_FIELDS (1 << 21)
#define MAX_STEPS (1 << 27)

// What finding a field by its path needs to know of it.
struct place {
    struct tkl_str member_name; // as it was declared
    size_t parent;
};

// `fields` holds the scopes so far, one after another. A field's first slot is its index.
struct plan {
    struct tkl_ctf_metadata *metadata;
    struct tkl_ctf_stream_class *stream;
    struct tkl_str event_name; // for messages
    TKL_ARRAY(struct tkl_ctf_field) fields;
    TKL_ARRAY(struct place) places;
    TKL_ARRAY(struct tkl_ctf_choice) choices;
    size_t roots[TKL_CTF_SCOPES]; // 0 for a scope that is absent
    size_t total_fields, steps;
};

static bool refuse(struct plan *plan, struct tkl_str name, const char *cause)
{
    tkl_ctf_fail(plan->metadata, "the field `%.*s`%s%.*s %s", TKL_STR_ARGS(name),
                 plan->event_name.size ? " of " : "", TKL_STR_ARGS(plan->event_name), cause);
    return false;
}

// TSDL puts an underscore before a name so that it cannot be a keyword.
static struct tkl_str bare(const struct plan *plan, struct tkl_str name)
{
    return tkl_str_skip(name, plan->metadata->version == 1 && tkl_str_starts(name, TKL_STR("_")));
}

// Paths.

// A field that is still being laid out has no span yet.
static size_t end_of(const struct plan *plan, size_t index)
{
    size_t span = plan->fields.items[index].span;
    return span ? index + span : plan->fields.count;
}

static size_t find_member(struct plan *plan, size_t parent, struct tkl_str name)
{
    size_t similar = 0;
    for (size_t i = parent + 1; i < end_of(plan, parent); i = end_of(plan, i), plan->steps++) {
        struct tkl_str declared = plan->places.items[i].member_name;
        if (tkl_str_equal(declared, name))
            return i;
        if (tkl_str_equal(bare(plan, declared), bare(plan, name)))
            similar = i;
    }
    return similar;
}

static void share_slot(struct plan *plan, struct tkl_ctf_field *field, uint16_t slot)
{
    for (size_t i = 0; field->slot != slot && i < plan->fields.count; i++, plan->steps++) {
        if (plan->fields.items[i].source == field->slot)
            plan->fields.items[i].source = slot;
    }
    field->slot = slot;
}

// Sets `found` to the integer that `path` leads to. A path through a variant may lead to one in
// each option, and these then share a slot.
static void follow(struct plan *plan, size_t index, struct tkl_str path, char separator,
                   size_t *found)
{
    struct tkl_ctf_field *field = &plan->fields.items[index];
    enum tkl_ctf_kind kind = field->type->kind;
    if (++plan->steps > MAX_STEPS)
        return;
    if (kind == TKL_CTF_VARIANT || kind == TKL_CTF_ARRAY) {
        for (size_t i = index + 1; i < end_of(plan, index); i = end_of(plan, i))
            follow(plan, i, path, separator, found);
    } else if (kind == TKL_CTF_STRUCT && path.size) {
        struct tkl_str name = tkl_str_until(path, separator);
        size_t member = find_member(plan, index, name);
        if (member)
            follow(plan, member, tkl_str_skip(path, name.size + 1), separator, found);
    } else if ((kind == TKL_CTF_INTEGER || kind == TKL_CTF_VARINT) && !path.size) {
        if (*found)
            share_slot(plan, field, plan->fields.items[*found].slot);
        else
            *found = index;
    }
}

// The index of the field that another refers to, or 0.
static size_t locate(struct plan *plan, size_t index)
{
    const struct tkl_ctf_field *field = &plan->fields.items[index];
    const struct tkl_ctf_location *to = &field->type->location;
    size_t found = 0;
    unsigned ups = 0;
    for (size_t around = index; !found && (around = plan->places.items[around].parent);) {
        if (plan->fields.items[around].type->kind == TKL_CTF_STRUCT &&
            (to->kind == TKL_CTF_NEAREST || (to->kind == TKL_CTF_RELATIVE && ups++ == to->ups)))
            follow(plan, around, to->path, to->separator, &found);
    }
    for (size_t scope = field->scope + 1U; !found && scope--;) {
        if (plan->roots[scope] &&
            (to->kind == TKL_CTF_NEAREST || (to->kind == TKL_CTF_ABSOLUTE && to->scope == scope)))
            follow(plan, plan->roots[scope], to->path, to->separator, &found);
    }
    return found;
}

// Variants.

static bool add_choice(struct plan *plan, uint64_t low, uint64_t high, size_t option)
{
    plan->total_fields++;
    return tkl_ctf_allocated(
        plan->metadata, tkl_array_push(&plan->choices, (struct tkl_ctf_choice){low, high, option}));
}

static bool list_choices(struct plan *plan, size_t index, const struct tkl_ctf_type *selector)
{
    const struct tkl_ctf_type *type = plan->fields.items[index].type;
    bool ok = true;
    size_t option = index + 1;
    for (const struct tkl_ctf_member *member = type->members; ok && member; member = member->next) {
        if (type->is_optional && !member->ranges) // by a boolean
            ok = add_choice(plan, 1, UINT64_MAX, option - index);
        for (const struct tkl_ctf_range *range = member->ranges; ok && range; range = range->next)
            ok = add_choice(plan, range->low, range->high, option - index);
        option = end_of(plan, option);
    }
    for (const struct tkl_ctf_range *label = plan->metadata->version == 1 ? selector->labels : NULL;
         ok && label && plan->steps < MAX_STEPS; label = label->next, plan->steps++) {
        option = find_member(plan, index, label->label);
        ok = !option || add_choice(plan, label->low, label->high, option - index);
    }
    struct tkl_ctf_field *field = &plan->fields.items[index];
    field->choice_count = (uint32_t)plan->choices.count;
    field->choices = tkl_ctf_keep(plan->metadata, plan->choices.items,
                                  plan->choices.count * sizeof *field->choices);
    plan->choices.count = 0;
    return ok && field->choices;
}

// Fields.

// CTF 2 declares the roles of the format's own fields, where CTF 1.8 goes by their names.
static unsigned roles_of(const struct plan *plan, const struct tkl_ctf_field *field)
{
    static const struct {
        enum tkl_ctf_scope scope;
        enum tkl_ctf_role role;
        const char *name;
    } names[] = {
        {TKL_CTF_PACKET_HEADER, TKL_CTF_MAGIC, "magic"},
        {TKL_CTF_PACKET_HEADER, TKL_CTF_STREAM_CLASS_ID, "stream_id"},
        {TKL_CTF_PACKET_HEADER, TKL_CTF_STREAM_ID, "stream_instance_id"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_TIME, "timestamp_begin"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_END_TIME, "timestamp_end"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_PACKET_BITS, "packet_size"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_CONTENT_BITS, "content_size"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_DISCARDED, "events_discarded"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_SEQUENCE, "packet_seq_num"},
        {TKL_CTF_PACKET_CONTEXT, TKL_CTF_CPU, "cpu_id"},
        {TKL_CTF_EVENT_HEADER, TKL_CTF_EVENT_ID, "id"},
        {TKL_CTF_EVENT_HEADER, TKL_CTF_TIME, "timestamp"},
    };
    if (field->scope > TKL_CTF_EVENT_HEADER)
        return 0;
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        if (names[i].scope == field->scope && tkl_str_is(field->name, names[i].name) &&
            (plan->metadata->version == 1 || names[i].role == TKL_CTF_CPU))
            return 1U << names[i].role;
    }
    bool is_time = field->type->clock.size && field->scope == TKL_CTF_EVENT_HEADER;
    unsigned declared = field->type->roles;
    if (field->scope == TKL_CTF_EVENT_HEADER) // a packet's size is checked once, and must then stay
        declared &= 1U << TKL_CTF_TIME | 1U << TKL_CTF_EVENT_ID;
    return declared | (unsigned)is_time << TKL_CTF_TIME;
}

static void describe_number(struct plan *plan, struct tkl_ctf_field *field)
{
    const struct tkl_ctf_type *type = field->type;
    field->unused_bits = (uint8_t)(64 - type->bits);
    field->is_signed = type->is_signed;
    field->roles = (uint16_t)roles_of(plan, field);
    if (type->kind != TKL_CTF_VARINT && type->alignment >= 8 && !field->is_big &&
        !type->is_reversed)
        field->method = TKL_CTF_WHOLE_BYTES;
    if (field->roles & 1 << TKL_CTF_TIME && plan->stream && !plan->stream->clock_name.size)
        plan->stream->clock_name = type->clock;
}

static bool add_field(struct plan *plan, struct tkl_ctf_field field, struct place place,
                      unsigned depth);

static bool add_parts(struct plan *plan, size_t index, unsigned depth)
{
    const struct tkl_ctf_field parent = plan->fields.items[index];
    bool is_variant = parent.type->kind == TKL_CTF_VARIANT;
    struct tkl_ctf_field part = {.level = (uint8_t)(parent.level + !is_variant),
                                 .scope = parent.scope,
                                 .type = parent.type->element};
    if (part.type)
        return add_field(plan, part, (struct place){.parent = index}, depth + 1);
    for (const struct tkl_ctf_member *member = parent.type->members; member;
         member = member->next) {
        part.type = member->type;
        part.name = is_variant ? parent.name : bare(plan, member->name);
        if (!add_field(plan, part, (struct place){member->name, index}, depth + 1))
            return false;
    }
    return true;
}

static bool add_field(struct plan *plan, struct tkl_ctf_field field, struct place place,
                      unsigned depth)
{
    const struct tkl_ctf_type *type = field.type;
    size_t index = plan->places.count = plan->fields.count;
    if (depth > TKL_CTF_MAX_DEPTH)
        return refuse(plan, field.name, "is nested more than 64 deep");
    if (index >= TKL_CTF_MAX_FIELDS)
        return refuse(plan, field.name, "is past the 65,535 that an event may have");
    if (++plan->total_fields > MAX_TOTAL_FIELDS || plan->steps > MAX_STEPS)
        return refuse(plan, field.name, "is past the 2 million that a trace may have");
    field.method = (uint8_t)type->kind;
    field.alignment_mask = (uint32_t)type->alignment - 1;
    field.is_big = (type->order ? type->order : plan->metadata->order) == TKL_CTF_BIG;
    field.slot = (uint16_t)index;
    if (type->kind <= TKL_CTF_VARINT)
        describe_number(plan, &field);
    if (!tkl_ctf_allocated(plan->metadata, tkl_array_push(&plan->fields, field) &&
                                               tkl_array_push(&plan->places, place)))
        return false;
    plan->metadata->slot_count = TKL_MAX(plan->metadata->slot_count, index + 1);
    bool refers = type->location.kind || type->kind == TKL_CTF_VARIANT;
    size_t source = refers ? locate(plan, index) : 0;
    if (refers && !source)
        return refuse(plan, field.name, "depends on a field that is no earlier integer");
    plan->fields.items[index].source = plan->fields.items[source].slot;
    if (type->kind >= TKL_CTF_STRUCT && !add_parts(plan, index, depth))
        return false;
    plan->fields.items[index].span = (uint16_t)(plan->fields.count - index);
    return type->kind != TKL_CTF_VARIANT ||
           list_choices(plan, index, plan->fields.items[source].type);
}

static bool add_scope(struct plan *plan, enum tkl_ctf_scope scope, const struct tkl_ctf_type *type)
{
    static const char *const names[TKL_CTF_SCOPES] = {"packet_header", "packet_context", "header",
                                                      "context",       "event_context",  "payload"};
    plan->roots[scope] = type ? plan->fields.count : 0;
    struct tkl_ctf_field root = {
        .scope = (uint8_t)scope, .type = type, .name = tkl_str_of(names[scope])};
    if (type && type->kind != TKL_CTF_STRUCT)
        return refuse(plan, root.name, "is no structure");
    return !type || add_field(plan, root, (struct place){0}, 0);
}

static bool keep_layout(struct plan *plan, size_t start, size_t end, struct tkl_ctf_layout *layout)
{
    layout->fields = tkl_ctf_keep(plan->metadata, plan->fields.items + start,
                                  (end - start) * sizeof *layout->fields);
    layout->count = layout->fields ? end - start : 0;
    return layout->fields != NULL;
}

struct tkl_ctf_field *tkl_ctf_find_field(struct tkl_ctf_layout layout, enum tkl_ctf_scope scope,
                                         struct tkl_str name)
{
    for (size_t i = 0; i < layout.count; i += layout.fields[i].level ? layout.fields[i].span : 1) {
        struct tkl_ctf_field *field = &layout.fields[i];
        if (field->scope == scope && field->level && tkl_str_equal(field->name, name))
            return field;
    }
    return NULL;
}

// Classes.

// LTTng tells whose event it is in a context, and perf's converter in the payload. The kernel's
// own ids are preferred to those of a namespace.
static void find_origin(struct tkl_ctf_layout body)
{
    static const struct {
        enum tkl_ctf_scope scope;
        enum tkl_ctf_role role;
        const char *name;
    } names[] = {
        // First, since just after a fork the contexts may still be the parent's.
        {TKL_CTF_PAYLOAD, TKL_CTF_TID, "probe_tid"},  {TKL_CTF_PAYLOAD, TKL_CTF_PID, "probe_pid"},
        {TKL_CTF_COMMON_CONTEXT, TKL_CTF_TID, "tid"}, {TKL_CTF_COMMON_CONTEXT, TKL_CTF_TID, "vtid"},
        {TKL_CTF_COMMON_CONTEXT, TKL_CTF_PID, "pid"}, {TKL_CTF_COMMON_CONTEXT, TKL_CTF_PID, "vpid"},
        {TKL_CTF_PAYLOAD, TKL_CTF_TID, "perf_tid"},   {TKL_CTF_PAYLOAD, TKL_CTF_PID, "perf_pid"},
        {TKL_CTF_PAYLOAD, TKL_CTF_CPU, "perf_cpu"},
    };
    unsigned found = 0;
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        struct tkl_ctf_field *field =
            tkl_ctf_find_field(body, names[i].scope, tkl_str_of(names[i].name));
        if (field && field->type->kind <= TKL_CTF_VARINT && !(found >> names[i].role & 1))
            found |= field->roles = (uint16_t)(1U << names[i].role);
    }
}

static void lay_out_event(struct plan *plan, size_t index)
{
    struct tkl_ctf_event_class *event = &plan->metadata->event_classes.items[index];
    struct tkl_ctf_stream_class *stream = plan->stream;
    size_t start = plan->fields.count;
    plan->event_name = event->name;
    if (tkl_map_get(&stream->events, event->id, 0)) {
        tkl_ctf_fail(plan->metadata, "two events have the id %" PRIu64, event->id);
    } else if (add_scope(plan, TKL_CTF_COMMON_CONTEXT, stream->common_context) &&
               add_scope(plan, TKL_CTF_SPECIFIC_CONTEXT, event->specific_context) &&
               add_scope(plan, TKL_CTF_PAYLOAD, event->payload) &&
               keep_layout(plan, start, plan->fields.count, &event->body)) {
        find_origin(event->body);
        event->stream_class_id = stream->id;
        stream->only_event_id = event->id;
        tkl_ctf_allocated(plan->metadata, tkl_map_set(&stream->events, event->id, 0, index + 1));
    }
    plan->event_name = TKL_STR("");
    plan->fields.count = start;
}

// With no clock declared, times are nanoseconds.
static void choose_clock(const struct tkl_ctf_metadata *metadata,
                         struct tkl_ctf_stream_class *stream)
{
    for (size_t i = metadata->clocks.count; i--;) {
        const struct tkl_ctf_clock *clock = &metadata->clocks.items[i];
        if (!stream->clock_name.size || tkl_str_equal(clock->name, stream->clock_name))
            stream->clock = *clock;
    }
    if (!stream->clock.frequency)
        stream->clock.frequency = 1000000000;
}

static bool lay_out_stream(struct plan *plan, struct tkl_ctf_stream_class *stream)
{
    struct tkl_ctf_metadata *metadata = plan->metadata;
    plan->stream = stream;
    size_t context = plan->fields.count;
    if (!add_scope(plan, TKL_CTF_PACKET_CONTEXT, stream->packet_context))
        return false;
    size_t header = plan->fields.count;
    if (!add_scope(plan, TKL_CTF_EVENT_HEADER, stream->event_header))
        return false;
    for (size_t i = 0; i < plan->fields.count; i++) {
        for (unsigned roles = plan->fields.items[i].roles; roles; roles &= roles - 1)
            stream->role_bits[tkl_lowest_bit(roles)] = (uint8_t)plan->fields.items[i].type->bits;
    }
    choose_clock(metadata, stream);
    plan->steps += plan->fields.count + metadata->clocks.count + metadata->event_classes.count;
    plan->total_fields += plan->fields.count - context;
    for (size_t i = 0; i < metadata->event_classes.count; i++) {
        const struct tkl_ctf_event_class *event = &metadata->event_classes.items[i];
        if (event->names_stream_class ? event->stream_class_id == stream->id
                                      : stream == metadata->stream_classes.items)
            lay_out_event(plan, i);
    }
    return keep_layout(plan, context, header, &stream->context) &&
           keep_layout(plan, header, plan->fields.count, &stream->header);
}

void tkl_ctf_lay_out(struct tkl_ctf_metadata *metadata)
{
    struct plan plan = {metadata};
    // Index 0 stands for no field.
    bool ok = tkl_ctf_allocated(metadata, tkl_array_extend(&plan.fields, 1) &&
                                              tkl_array_extend(&plan.places, 1)) &&
              add_scope(&plan, TKL_CTF_PACKET_HEADER, metadata->packet_header);
    size_t header_end = plan.fields.count;
    for (size_t i = 0; ok && i < metadata->stream_classes.count; i++) {
        struct tkl_ctf_stream_class *stream = &metadata->stream_classes.items[i];
        if (plan.steps > MAX_STEPS)
            tkl_ctf_fail(metadata, "there are too many classes of streams");
        else if (tkl_map_get(&metadata->stream_class_of, stream->id, 0))
            tkl_ctf_fail(metadata, "two streams have the id %" PRIu64, stream->id);
        else if (lay_out_stream(&plan, stream))
            tkl_ctf_allocated(metadata,
                              tkl_map_set(&metadata->stream_class_of, stream->id, 0, i + 1));
        plan.fields.count = header_end;
    }
    if (ok)
        keep_layout(&plan, 1, header_end, &metadata->header);
    free(plan.fields.items);
    free(plan.places.items);
    free(plan.choices.items);
}
