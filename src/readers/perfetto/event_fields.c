#include "readers/perfetto/event_fields.h"

#include <stdio.h>

#include "model/args.h"

enum {
    GENERIC_FIELD = 2,
    GENERIC_FIELD_NAME = 1,
    GENERIC_FIELD_UINT = 5,
};

struct key {
    struct tkl_str text;
    char mark;
    char number[12];
};

bool tkl_event_fields_decode(struct tkl_cursor message, struct tkl_event_fields *fields)
{
    *fields = (struct tkl_event_fields){0};
    for (struct tkl_field field; tkl_field_next(&message, &field);) {
        if (field.number >= TKL_EVENT_FIELDS)
            continue;
        fields->present |= 1u << field.number;
        fields->numbers[field.number] = field.value;
        fields->texts[field.number] = tkl_field_text(&field);
    }
    return !message.failed;
}

static void find_key(const char *description, uint32_t number, struct key *key)
{
    struct tkl_str words = tkl_str_of(description);
    for (uint32_t i = 0; i < number && words.size; i++)
        words = tkl_str_skip(words, tkl_str_until(words, ' ').size + 1);
    *key = (struct key){tkl_str_until(words, ' ')};
    if (!key->text.size || tkl_str_is(key->text, ".")) {
        snprintf(key->number, sizeof key->number, "%u", number);
        key->text = tkl_str_of(key->number);
    } else if (strchr("*~+&", key->text.data[0])) {
        key->mark = key->text.data[0];
        key->text = tkl_str_skip(key->text, 1);
    }
}

static struct tkl_arg value_of(const struct tkl_field *field, char mark)
{
    if (field->type == TKL_WIRE_BYTES)
        return (struct tkl_arg){.type = TKL_ARG_TYPE_TEXT, .text = tkl_field_text(field)};
    return (struct tkl_arg){.type = mark == '*' ? TKL_ARG_TYPE_POINTER : TKL_ARG_TYPE_INT,
                            .integer =
                                mark == '~' ? tkl_unzigzag(field->value) : (int64_t)field->value};
}

static bool next_generic(struct tkl_cursor *message, struct tkl_str *key, struct tkl_arg *value)
{
    struct tkl_field entry;
    do {
        if (!tkl_field_next(message, &entry))
            return false;
    } while (entry.number != GENERIC_FIELD);
    *key = TKL_STR("");
    *value = (struct tkl_arg){0};
    for (struct tkl_field field; tkl_field_next(&entry.bytes, &field);) {
        if (field.number == GENERIC_FIELD_NAME)
            *key = tkl_field_text(&field);
        else
            *value = value_of(&field, 0);
        if (field.number == GENERIC_FIELD_UINT && value->type == TKL_ARG_TYPE_INT)
            value->type = TKL_ARG_TYPE_UINT;
    }
    return true;
}

void tkl_event_args_deinit(struct tkl_event_args *args)
{
    tkl_map_deinit(&args->keys);
    tkl_buffer_deinit(&args->set);
}

static tkl_name_id cached_key(struct tkl_event_args *args, const char *description, uint32_t number,
                              char *mark)
{
    uint64_t known = tkl_map_get(&args->keys, (uintptr_t)description, number);
    if (!known) {
        struct key key;
        find_key(description, number, &key);
        known = (uint64_t)tkl_builder_intern(args->builder, key.text) << 8 | (uint8_t)key.mark;
        tkl_builder_allocated(args->builder,
                              tkl_map_set(&args->keys, (uintptr_t)description, number, known));
    }
    *mark = (char)known;
    return (tkl_name_id)(known >> 8);
}

static struct tkl_str whole_set(struct tkl_event_args *args)
{
    return tkl_builder_allocated(args->builder, !args->set.failed) ? tkl_buffer_str(&args->set)
                                                                   : TKL_STR("");
}

static void put_elements(struct tkl_event_args *args, tkl_name_id key, struct tkl_field *field,
                         size_t *index)
{
    struct tkl_str text = tkl_builder_text(args->builder, key);
    for (uint64_t value; tkl_field_take(field, TKL_WIRE_VARINT, &value);) {
        key = tkl_builder_intern_printf(args->builder, "%.*s[%zu]", TKL_STR_ARGS(text), (*index)++);
        tkl_args_put(&args->set,
                     (struct tkl_arg){key, TKL_ARG_TYPE_INT, .integer = (int64_t)value});
    }
}

struct tkl_str tkl_event_args_of(struct tkl_event_args *args, const char *description,
                                 struct tkl_cursor message, tkl_name_id function)
{
    args->set.size = 0;
    size_t index = 0;
    for (struct tkl_field field; tkl_field_next(&message, &field);) {
        char mark;
        tkl_name_id key = cached_key(args, description, field.number, &mark);
        if (mark == '+') {
            put_elements(args, key, &field, &index);
            continue;
        }
        struct tkl_arg arg = value_of(&field, mark);
        if (mark == '&' && function)
            arg = (struct tkl_arg){.type = TKL_ARG_TYPE_NAME, .integer = function};
        arg.key = key;
        tkl_args_put(&args->set, arg);
    }
    return whole_set(args);
}

struct tkl_str tkl_event_args_of_generic(struct tkl_event_args *args, struct tkl_cursor message)
{
    args->set.size = 0;
    struct tkl_str key;
    for (struct tkl_arg arg; next_generic(&message, &key, &arg);) {
        arg.key = tkl_builder_intern(args->builder, key);
        tkl_args_put(&args->set, arg);
    }
    return whole_set(args);
}

void tkl_event_dump(struct tkl_record_sink *sink, const char *description,
                    struct tkl_cursor message)
{
    uint32_t open_array = 0;
    for (struct tkl_field field; tkl_field_next(&message, &field);) {
        struct key key;
        find_key(description, field.number, &key);
        if (open_array && open_array != field.number)
            tkl_dump_close(sink);
        if (key.mark == '+' && open_array != field.number)
            tkl_dump_open_array(sink, key.text);
        open_array = key.mark == '+' ? field.number : 0;
        if (!open_array)
            tkl_dump_arg(sink, key.text, value_of(&field, key.mark));
        for (uint64_t value; open_array && tkl_field_take(&field, TKL_WIRE_VARINT, &value);)
            tkl_dump_uint(sink, TKL_NO_KEY, value);
    }
}

void tkl_event_dump_generic(struct tkl_record_sink *sink, struct tkl_cursor message)
{
    struct tkl_str key;
    for (struct tkl_arg value; next_generic(&message, &key, &value);)
        tkl_dump_arg(sink, key, value);
}
