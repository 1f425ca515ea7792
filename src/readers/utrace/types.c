// Declarations of event types.
#include "readers/utrace/engine.h"

#define HEAD_BYTES 6

static const char *read_name(struct tkl_utrace *reader, struct tkl_cursor *names, size_t size)
{
    const char *name = tkl_arena_copy(&reader->arena, tkl_cursor_str(names, size));
    return tkl_utrace_allocated(reader, name) ? name : "";
}

// From protocol 6 a descriptor starts with its family, and the bytes that are unused hold garbage.
static bool read_field(struct tkl_utrace *reader, struct tkl_cursor *in, struct tkl_cursor *names,
                       struct tkl_utrace_field *field)
{
    unsigned family = reader->info.protocol >= 6 ? tkl_cursor_u16le(in) & 0xff : TKL_UTRACE_REGULAR;
    field->offset = tkl_cursor_u16le(in);
    uint16_t size_or_uid = tkl_cursor_u16le(in);
    uint8_t format = tkl_cursor_u8(in);
    uint8_t last = tkl_cursor_u8(in);
    if (family > TKL_UTRACE_DEFINITION_ID)
        return false;

    bool is_id = family == TKL_UTRACE_DEFINITION_ID;
    field->family = (enum tkl_utrace_family)family;
    field->name = is_id ? "DefinitionId" : read_name(reader, names, last);
    field->format = is_id ? last : format;
    field->refers_to = family == TKL_UTRACE_REFERENCE ? size_or_uid : 0;
    unsigned width = 1u << (field->format & TKL_UTRACE_WIDTH);
    field->size = (uint16_t)(family == TKL_UTRACE_REGULAR ? size_or_uid : width);
    return true;
}

static bool read_layout(struct tkl_utrace *reader, struct tkl_utrace_layout *layout)
{
    struct tkl_utrace_type *type = &layout->type;
    struct tkl_cursor in = tkl_cursor_of(layout->declaration);
    type->uid = tkl_cursor_u16le(&in);
    type->field_count = tkl_cursor_u8(&in);
    type->flags = tkl_cursor_u8(&in);
    size_t logger_size = tkl_cursor_u8(&in);
    size_t name_size = tkl_cursor_u8(&in);
    struct tkl_cursor descriptors =
        tkl_cursor_take(&in, type->field_count * (reader->info.protocol >= 6 ? 8 : 6));
    type->logger = read_name(reader, &in, logger_size);
    type->name = read_name(reader, &in, name_size);
    if (in.failed)
        return false;

    struct tkl_utrace_field *fields =
        tkl_arena_new(&reader->arena, struct tkl_utrace_field, type->field_count + 1);
    if (!tkl_utrace_allocated(reader, fields))
        return false;
    uint32_t extent = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        if (!read_field(reader, &descriptors, &in, &fields[i]))
            return false;
        fields[i].index = (uint8_t)i;
        layout->fixed_size += fields[i].size;
        if (!(fields[i].format & TKL_UTRACE_ARRAY))
            extent = TKL_MAX(extent, (uint32_t)fields[i].offset + fields[i].size);
    }
    type->fields = fields;
    return !in.failed && extent <= layout->fixed_size;
}

struct tkl_utrace_layout *tkl_utrace_declare(struct tkl_utrace *reader, struct tkl_str declaration,
                                             int64_t offset)
{
    struct tkl_utrace_types *types = &reader->types;
    size_t uid = declaration.size < HEAD_BYTES ? 0 : tkl_load(declaration.data, 2);
    const struct tkl_utrace_layout *known = tkl_utrace_layout_of(types, uid);
    if (known && tkl_str_equal(known->declaration, declaration))
        return NULL;

    struct tkl_utrace_layout read = {.declaration = declaration};
    if (!uid || !read_layout(reader, &read)) {
        tkl_utrace_warn(reader,
                        (struct tkl_utrace_warning){TKL_UTRACE_BAD_DECLARATION,
                                                    TKL_UTRACE_NO_THREAD, offset, 1},
                        "the declaration of event type %zu does not hold the fields that it lists",
                        uid);
        return NULL;
    }
    read.type.index = types->in_order.count;
    read.declaration.data = tkl_arena_copy(&reader->arena, declaration);
    struct tkl_utrace_layout *layout = tkl_arena_new(&reader->arena, struct tkl_utrace_layout, 1);
    if (!tkl_utrace_allocated(reader, layout && read.declaration.data &&
                                          tkl_array_extend(&types->by_uid, uid + 1) &&
                                          tkl_array_push(&types->in_order, layout)))
        return NULL;
    *layout = read;
    return types->by_uid.items[uid] = layout;
}

const struct tkl_utrace_type *tkl_utrace_type_at(const struct tkl_utrace *reader, size_t index)
{
    return index < reader->types.in_order.count ? &reader->types.in_order.items[index]->type : NULL;
}

const struct tkl_utrace_field *tkl_utrace_find_field(const struct tkl_utrace_type *type,
                                                     const char *name)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0)
            return &type->fields[i];
    return NULL;
}
