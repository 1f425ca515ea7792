#include "readers/perfetto/ftrace_types.h"

#include <ctype.h>
#include <stdio.h>

#include "readers/perfetto/event_fields.h"

enum {
    GENERIC_NAME = 1,
    DESCRIPTOR_TYPE = 1,
    DESCRIPTOR_PROTO = 2, // a DescriptorProto
    PROTO_NAME = 1,
    PROTO_FIELD = 2,
    FIELD_NAME = 1,
    FIELD_NUMBER = 3,
    MAX_NAMED_FIELD = 127, // later ones are known by their numbers
};

void tkl_ftrace_types_deinit(struct tkl_ftrace_types *types)
{
    tkl_arena_deinit(&types->arena);
    free(types->described.items);
    tkl_map_deinit(&types->number_of);
}

// The kernel's names are identifiers, so anything else must not pass for a space or a mark.
static void put_word(struct tkl_buffer *out, struct tkl_str name)
{
    for (size_t i = 0; i < name.size; i++)
        tkl_buffer_put_u8(out, isalnum((uint8_t)name.data[i]) ? name.data[i] : '_');
}

static void describe(struct tkl_buffer *out, struct tkl_cursor proto)
{
    put_word(out, tkl_message_text(proto, PROTO_NAME));
    struct tkl_str names[MAX_NAMED_FIELD + 1] = {0};
    uint64_t last = 0;
    for (struct tkl_field field; tkl_field_next(&proto, &field);) {
        if (field.number != PROTO_FIELD)
            continue;
        uint64_t number = tkl_message_number(field.bytes, FIELD_NUMBER);
        if (number <= MAX_NAMED_FIELD) {
            names[number] = tkl_message_text(field.bytes, FIELD_NAME);
            last = TKL_MAX(last, number);
        }
    }
    for (uint64_t number = 1; number <= last; number++) {
        tkl_buffer_put_str(out, names[number].size ? TKL_STR(" ") : TKL_STR(" ."));
        put_word(out, names[number]);
    }
    tkl_buffer_put_u8(out, 0);
}

bool tkl_ftrace_types_add(struct tkl_ftrace_types *types, struct tkl_cursor message)
{
    uint32_t type = (uint32_t)tkl_message_number(message, DESCRIPTOR_TYPE);
    if (tkl_map_get(&types->number_of, type, 0))
        return true;
    struct tkl_buffer words = {0};
    describe(&words, tkl_message_field(message, DESCRIPTOR_PROTO).bytes);
    char *kept = words.failed ? NULL : tkl_arena_new(&types->arena, char, words.size);
    if (kept)
        memcpy(kept, words.data, words.size);
    tkl_buffer_deinit(&words);
    return kept && tkl_array_push(&types->described, kept) &&
           tkl_map_set(&types->number_of, type, 0, types->described.count);
}

const char *tkl_ftrace_types_get(const struct tkl_ftrace_types *types, uint32_t type)
{
    const char *built_in = tkl_ftrace_description(type);
    size_t number = *built_in ? 0 : tkl_map_get(&types->number_of, type, 0);
    return number ? types->described.items[number - 1] : built_in;
}

struct tkl_str tkl_ftrace_name(const struct tkl_ftrace_types *types,
                               const struct tkl_ftrace_event *event,
                               char room[TKL_FTRACE_NAME_BYTES])
{
    struct tkl_str name = event->type == TKL_FTRACE_GENERIC
                              ? tkl_message_text(event->fields, GENERIC_NAME)
                              : tkl_event_name(tkl_ftrace_types_get(types, event->type));
    if (name.size)
        return name;
    snprintf(room, TKL_FTRACE_NAME_BYTES, "ftrace_%u", event->type);
    return tkl_str_of(room);
}
