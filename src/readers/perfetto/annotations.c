#include "readers/perfetto/annotations.h"

#define MAX_KEY_BYTES 1024 // which also bounds the depth

enum {
    NAME_IID = 1,
    BOOL_VALUE = 2,
    UINT_VALUE = 3,
    INT_VALUE = 4,
    REAL_VALUE = 5,
    TEXT_VALUE = 6,
    POINTER_VALUE = 7,
    NESTED_VALUE = 8,
    JSON_VALUE = 9,
    NAME = 10,
    DICT_ENTRY = 11,
    ARRAY_VALUE = 12,
    TEXT_VALUE_IID = 17,
};

// NestedValue, the older form of dictionaries and arrays.
enum {
    NESTED_KEY = 2,
    NESTED_ENTRY = 3,
    NESTED_ELEMENT = 4,
    NESTED_INT = 5,
    NESTED_REAL = 6,
    NESTED_BOOL = 7,
    NESTED_TEXT = 8,
};

static const struct tkl_stat too_deep = {
    "arguments_too_deep", TKL_DATA_LOSS,
    "arguments dropped because their key, with those around it, is longer than 1024 bytes"};

struct walk {
    struct tkl_annotations *out;
    struct tkl_sequence *sequence;
    struct tkl_builder *builder;
};

void tkl_annotations_deinit(struct tkl_annotations *annotations)
{
    tkl_buffer_deinit(&annotations->args);
    tkl_buffer_deinit(&annotations->key);
    tkl_map_deinit(&annotations->key_of);
}

static void put_value(struct tkl_buffer *args, tkl_name_id key, enum tkl_arg_type type,
                      const struct tkl_field *field)
{
    struct tkl_arg arg = {key, type, .text = tkl_field_text(field)};
    if (type != TKL_ARG_TYPE_TEXT)
        arg.integer = (int64_t)field->value; // or the bits of a real
    tkl_args_put(args, arg);
}

// A key is its name, or 0 for the text in `out->key`. This makes it the text.
static size_t spell_key(struct walk *walk, tkl_name_id key)
{
    if (key) {
        walk->out->key.size = 0;
        tkl_buffer_put_str(&walk->out->key, tkl_builder_text(walk->builder, key));
    }
    return walk->out->key.size;
}

static tkl_name_id name_key(struct walk *walk, tkl_name_id key)
{
    return key ? key : tkl_builder_intern(walk->builder, tkl_buffer_str(&walk->out->key));
}

static bool key_fits(struct walk *walk)
{
    bool fits = walk->out->key.size <= MAX_KEY_BYTES;
    if (!fits)
        tkl_builder_report(walk->builder, &too_deep, 1, walk->sequence->offset, "it starts %.40s",
                           (const char *)walk->out->key.data);
    return fits && tkl_builder_allocated(walk->builder, !walk->out->key.failed);
}

// These two extend the first `size` bytes of the key, and are false if that makes it too long.

static bool enter_member(struct walk *walk, size_t size, struct tkl_str name)
{
    struct tkl_buffer *key = &walk->out->key;
    key->size = size;
    tkl_buffer_put_u8(key, '.');
    for (size_t i = 0; i < TKL_MIN(name.size, MAX_KEY_BYTES); i++) {
        char c = name.data[i];
        tkl_buffer_put_u8(key, c == '.' || c == '[' || c == ']' ? '_' : c);
    }
    return key_fits(walk);
}

static bool enter_element(struct walk *walk, size_t size, size_t index)
{
    walk->out->key.size = size;
    tkl_buffer_printf(&walk->out->key, "[%zu]", index);
    return key_fits(walk);
}

static struct tkl_str next_key(struct tkl_cursor *keys)
{
    for (struct tkl_field field; tkl_field_next(keys, &field);) {
        if (field.number == NESTED_KEY)
            return tkl_field_text(&field);
    }
    return TKL_STR("");
}

static void read_nested(struct walk *walk, struct tkl_cursor in)
{
    static const enum tkl_arg_type types[] = {[NESTED_INT] = TKL_ARG_TYPE_INT,
                                              [NESTED_REAL] = TKL_ARG_TYPE_REAL,
                                              [NESTED_BOOL] = TKL_ARG_TYPE_BOOL,
                                              [NESTED_TEXT] = TKL_ARG_TYPE_TEXT};
    struct tkl_cursor keys = in;
    size_t size = walk->out->key.size, index = 0;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number < TKL_COUNT_OF(types) && types[field.number])
            put_value(&walk->out->args, name_key(walk, 0), types[field.number], &field);
        else if (field.number == NESTED_ENTRY
                     ? enter_member(walk, size, next_key(&keys))
                     : field.number == NESTED_ELEMENT && enter_element(walk, size, index++))
            read_nested(walk, field.bytes);
        walk->out->key.size = size;
    }
}

static tkl_name_id name_of(struct walk *walk, struct tkl_cursor in)
{
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == NAME_IID)
            return tkl_sequence_name(walk->sequence, TKL_INTERNED_ANNOTATION_NAME, field.value);
        if (field.number == NAME)
            return tkl_builder_intern(walk->builder, tkl_field_text(&field));
    }
    return 0;
}

static void read_value(struct walk *walk, tkl_name_id key, struct tkl_cursor in)
{
    static const enum tkl_arg_type types[] = {
        [BOOL_VALUE] = TKL_ARG_TYPE_BOOL, [UINT_VALUE] = TKL_ARG_TYPE_UINT,
        [INT_VALUE] = TKL_ARG_TYPE_INT,   [REAL_VALUE] = TKL_ARG_TYPE_REAL,
        [TEXT_VALUE] = TKL_ARG_TYPE_TEXT, [POINTER_VALUE] = TKL_ARG_TYPE_POINTER,
        [JSON_VALUE] = TKL_ARG_TYPE_TEXT, [TEXT_VALUE_IID] = TKL_ARG_TYPE_NAME};
    size_t size = walk->out->key.size, index = 0;
    for (struct tkl_field field; tkl_field_next(&in, &field); walk->out->key.size = size) {
        if (field.number == TEXT_VALUE_IID)
            field.value = tkl_sequence_name(walk->sequence, TKL_INTERNED_STRING_VALUE, field.value);
        if (field.number < TKL_COUNT_OF(types) && types[field.number]) {
            put_value(&walk->out->args, name_key(walk, key), types[field.number], &field);
        } else if (field.number == NESTED_VALUE) {
            spell_key(walk, key);
            read_nested(walk, field.bytes);
        } else if (field.number == DICT_ENTRY) {
            struct tkl_str name = tkl_builder_text(walk->builder, name_of(walk, field.bytes));
            if (enter_member(walk, spell_key(walk, key), name))
                read_value(walk, 0, field.bytes);
        } else if (field.number == ARRAY_VALUE &&
                   enter_element(walk, spell_key(walk, key), index++)) {
            read_value(walk, 0, field.bytes);
        }
    }
    if (in.failed)
        tkl_perfetto_malformed(walk->sequence->system, walk->sequence->offset, "DebugAnnotation");
}

void tkl_annotations_add(struct tkl_annotations *annotations, struct tkl_sequence *sequence,
                         struct tkl_cursor in)
{
    struct walk walk = {annotations, sequence, sequence->system->builder};
    tkl_name_id name = name_of(&walk, in);
    tkl_name_id key = (tkl_name_id)tkl_map_get(&annotations->key_of, name, 0);
    if (!key) {
        size_t size = spell_key(&walk, tkl_builder_intern_text(walk.builder, "debug"));
        if (!enter_member(&walk, size, tkl_builder_text(walk.builder, name)))
            return;
        key = name_key(&walk, 0);
        tkl_builder_allocated(walk.builder, tkl_map_set(&annotations->key_of, name, 0, key));
    }
    read_value(&walk, key, in);
}

void tkl_annotations_add_location(struct tkl_annotations *annotations, struct tkl_builder *builder,
                                  const char *prefix, struct tkl_cursor in)
{
    static const char *const members[] = {
        [2] = ".file_name", [3] = ".function_name", [4] = ".line_number"};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number >= TKL_COUNT_OF(members) || !members[field.number])
            continue;
        annotations->key.size = 0;
        tkl_buffer_put_str(&annotations->key, tkl_str_of(prefix));
        tkl_buffer_put_str(&annotations->key, tkl_str_of(members[field.number]));
        bool is_text = field.type == TKL_WIRE_BYTES;
        if (is_text)
            field.value = tkl_builder_intern(builder, tkl_field_text(&field));
        put_value(&annotations->args,
                  tkl_builder_intern(builder, tkl_buffer_str(&annotations->key)),
                  is_text ? TKL_ARG_TYPE_NAME : TKL_ARG_TYPE_UINT, &field);
    }
}
