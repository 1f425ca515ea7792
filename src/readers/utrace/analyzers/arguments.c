#include "readers/utrace/analyzers/arguments.h"

#include "model/args.h"

// NULL when memory runs out.
static const tkl_name_id *keys_of(struct tkl_utrace_import *import,
                                  const struct tkl_utrace_type *type)
{
    if (!tkl_array_extend(&import->field_keys, type->index + 1))
        return NULL;
    tkl_name_id **keys = &import->field_keys.items[type->index];
    if (!*keys && (*keys = calloc(type->field_count + 1, sizeof **keys)))
        for (size_t i = 0; i < type->field_count; i++)
            (*keys)[i] = tkl_builder_intern_text(import->builder, type->fields[i].name);
    return *keys;
}

static struct tkl_arg number_argument(tkl_name_id key, struct tkl_utrace_value value)
{
    if (value.format & TKL_UTRACE_FLOAT)
        return (struct tkl_arg){key, TKL_ARG_TYPE_REAL, .real = tkl_utrace_real(value)};
    if (value.format & TKL_UTRACE_SIGNED)
        return (struct tkl_arg){key, TKL_ARG_TYPE_INT, .integer = tkl_utrace_int(value)};
    return (struct tkl_arg){key, TKL_ARG_TYPE_UINT, .integer = (int64_t)tkl_utrace_uint(value)};
}

static tkl_name_id name_referred_to(struct tkl_utrace_import *import, struct tkl_utrace_value value)
{
    uint64_t id = tkl_utrace_uint(value);
    const char *text = tkl_utrace_definition(import->reader, value.refers_to, id);
    if (text)
        return tkl_builder_intern_text(import->builder, text);
    tkl_name_id name = (tkl_name_id)tkl_map_get(&import->pending_references, value.refers_to, id);
    if (!name) {
        struct tkl_site meanwhile = {
            tkl_builder_intern_printf(import->builder, "<unknown %llu>", (unsigned long long)id)};
        name = tkl_builder_reserve_site(import->builder, meanwhile);
        tkl_builder_allocated(import->builder,
                              tkl_map_set(&import->pending_references, value.refers_to, id, name));
    }
    return name;
}

static void put_array(struct tkl_builder *builder, const char *name, struct tkl_utrace_value array,
                      struct tkl_buffer *set)
{
    size_t count = tkl_utrace_count(array);
    for (size_t i = 0; i < TKL_MIN(count, TKL_UTRACE_MAX_ARGUMENT_ELEMENTS); i++)
        tkl_args_put(set, number_argument(tkl_builder_intern_printf(builder, "%s[%zu]", name, i),
                                          tkl_utrace_element(array, i)));
    if (count > TKL_UTRACE_MAX_ARGUMENT_ELEMENTS)
        tkl_args_put(set, (struct tkl_arg){tkl_builder_intern_printf(builder, "%s.count", name),
                                           TKL_ARG_TYPE_INT, .integer = (int64_t)count});
}

void tkl_utrace_put_fields(struct tkl_utrace_import *import, const struct tkl_utrace_event *event,
                           struct tkl_buffer *set)
{
    const tkl_name_id *keys = keys_of(import, event->type);
    if (!keys) {
        tkl_builder_allocated(import->builder, false);
        return;
    }
    for (size_t i = 0; i < event->type->field_count; i++) {
        const struct tkl_utrace_field *field = &event->type->fields[i];
        struct tkl_utrace_value value = tkl_utrace_read(event, field);
        if (value.refers_to)
            tkl_args_put(set, (struct tkl_arg){keys[i], TKL_ARG_TYPE_NAME,
                                               .integer = name_referred_to(import, value)});
        else if (value.format & TKL_UTRACE_STRING)
            tkl_args_put(set, (struct tkl_arg){keys[i], TKL_ARG_TYPE_TEXT,
                                               .text = tkl_str_of(tkl_utrace_text(event, value))});
        else if (value.format & TKL_UTRACE_ARRAY)
            put_array(import->builder, field->name, value, set);
        else
            tkl_args_put(set, number_argument(keys[i], value));
    }
}

void tkl_utrace_put_int(struct tkl_utrace_import *import, struct tkl_buffer *set, const char *key,
                        int64_t value)
{
    tkl_args_put(
        set, (struct tkl_arg){tkl_utrace_intern(import, key), TKL_ARG_TYPE_INT, .integer = value});
}

void tkl_utrace_resolve_references(struct tkl_utrace_import *import)
{
    for (size_t i = 0; i < import->pending_references.capacity; i++) {
        const struct tkl_map_slot *slot = &import->pending_references.slots[i];
        const char *text = slot->value ? tkl_utrace_definition(import->reader,
                                                               (uint16_t)slot->key[0], slot->key[1])
                                       : NULL;
        if (text)
            tkl_builder_define_site(
                import->builder, (tkl_name_id)slot->value,
                (struct tkl_site){tkl_builder_intern_text(import->builder, text)});
    }
}

void tkl_utrace_arguments_deinit(struct tkl_utrace_import *import)
{
    for (size_t i = 0; i < import->field_keys.count; i++)
        free(import->field_keys.items[i]);
    free(import->field_keys.items);
    tkl_map_deinit(&import->pending_references);
}
