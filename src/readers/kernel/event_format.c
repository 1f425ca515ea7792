// The text of a format: "field:char comm[16];\toffset:8;\tsize:16;\tsigned:0;" for each field.
#include "readers/kernel/event_format.h"

#define MAX_ID 65535 // a payload has 16 bits for it

// What follows the first `label`; with no data if there is none.
static struct tkl_str after(struct tkl_str text, const char *label)
{
    struct tkl_str wanted = tkl_str_of(label);
    for (; text.size; text = tkl_str_skip(text, 1)) {
        text = tkl_str_skip(text, tkl_str_until(text, label[0]).size);
        if (tkl_str_starts(text, wanted))
            return tkl_str_skip(text, wanted.size);
    }
    return (struct tkl_str){0};
}

static bool contains(struct tkl_str text, const char *part)
{
    return after(text, part).data != NULL;
}

// TKL_NONE if there is none.
static int64_t number_after(struct tkl_str text, const char *label)
{
    static const struct tkl_tracepoint_field decimal = {0};
    struct tkl_tracepoint_value value = tkl_tracepoint_parse(&decimal, after(text, label));
    return value.is_present ? value.number : TKL_NONE;
}

static bool is_word_character(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool is_integer_size(int64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

// For an array whose length the format does not give. An unknown type is taken as bytes.
static size_t size_of_type(struct tkl_str type, size_t long_bytes)
{
    if (contains(type, "64") || contains(type, "long long"))
        return 8;
    if (contains(type, "long") || contains(type, "*"))
        return long_bytes;
    if (contains(type, "16") || contains(type, "short"))
        return 2;
    return contains(type, "32") || (contains(type, "int") && !contains(type, "int8")) ? 4 : 1;
}

static void classify(struct tkl_event_field *field, struct tkl_str type, struct tkl_str bounds,
                     size_t long_bytes)
{
    field->place = contains(type, "__data_loc")  ? TKL_PLACE_DATA_LOC
                   : contains(type, "__rel_loc") ? TKL_PLACE_REL_LOC
                   : field->size                 ? TKL_PLACE_FIXED
                                                 : TKL_PLACE_REST;
    field->is_array =
        bounds.size || field->place != TKL_PLACE_FIXED || !is_integer_size(field->size);
    int64_t length = number_after(bounds, "[");
    int64_t item_bytes = !field->is_array ? field->size : length > 0 ? field->size / length : 0;
    field->item_bytes = (uint8_t)(is_integer_size(item_bytes) ? (size_t)item_bytes
                                                              : size_of_type(type, long_bytes));
    bool is_char = contains(type, "char") && !contains(type, "unsigned");
    if (contains(type, "*"))
        field->content = is_char ? TKL_CONTENT_STRING : TKL_CONTENT_POINTER;
    else if (is_char && field->is_array)
        field->content = TKL_CONTENT_TEXT;
}

// Takes lines up to and including that of the next field.
static bool take_field(struct tkl_str *text, size_t long_bytes, struct tkl_event_field *field)
{
    while (text->size && !tkl_str_starts(*text, TKL_STR("print fmt:"))) {
        struct tkl_str line = tkl_str_take(text, '\n');
        struct tkl_str declaration = tkl_str_until(after(line, "field:"), ';'), bounds = {0};
        int64_t offset = number_after(line, "offset:"), size = number_after(line, "size:");
        if (!declaration.size || offset < 0 || offset > INT32_MAX || size < 0 || size > INT32_MAX)
            continue;
        if (declaration.data[declaration.size - 1] == ']') {
            bounds = tkl_str_skip(declaration, tkl_str_until(declaration, '[').size);
            declaration.size -= bounds.size;
        }
        struct tkl_str type = declaration;
        while (type.size && is_word_character(type.data[type.size - 1]))
            type.size--;
        *field = (struct tkl_event_field){tkl_str_skip(declaration, type.size), (uint32_t)offset,
                                          (uint32_t)size};
        field->is_signed = number_after(line, "signed:") == 1;
        classify(field, type, bounds, long_bytes);
        return true;
    }
    return false;
}

bool tkl_event_field_find(struct tkl_str text, const char *name, struct tkl_event_field *field)
{
    while (take_field(&text, sizeof(uint64_t), field)) {
        if (tkl_str_is(field->name, name))
            return true;
    }
    return false;
}

static struct tkl_event_field *field_named(const struct tkl_event_format *format, const char *name)
{
    for (size_t i = 0; name && i < format->field_count; i++) {
        if (tkl_str_is(format->fields[i].name, name))
            return &format->fields[i];
    }
    return NULL;
}

// Where the kernel's own text shows functions, any field of an address's size may be one.
static void find_code(struct tkl_event_format *format, struct tkl_str print, size_t long_bytes)
{
    bool is_stack = tkl_str_is(format->name, "kernel_stack");
    bool has_code = is_stack || contains(print, "%ps") || contains(print, "%pS") ||
                    contains(print, "%pf") || contains(print, "%pF");
    for (size_t i = 0; has_code && i < format->field_count; i++) {
        struct tkl_event_field *field = &format->fields[i];
        if (field->content <= TKL_CONTENT_POINTER && field->item_bytes == long_bytes &&
            !field->is_signed)
            field->content = TKL_CONTENT_CODE;
        if (is_stack && field->is_array) // declared with 8 entries, whatever its depth
            field->place = TKL_PLACE_REST;
    }
}

static void find_meaning(struct tkl_event_format *format)
{
    struct tkl_event_field *buf = field_named(format, "buf");
    if (tkl_str_is(format->name, "bprint") && buf && buf > format->fields)
        buf->content = TKL_CONTENT_PRINTK;
    format->point = tkl_tracepoint_named(format->name);
    for (size_t i = 0; format->point && format->point->fields[i].name; i++) {
        const struct tkl_tracepoint_field *wanted = &format->point->fields[i];
        const struct tkl_event_field *field = field_named(format, wanted->name);
        format->point_fields[i] = field ? field : field_named(format, wanted->alias);
    }
}

// A recording describes thousands of events, and uses a few.
static TKL_COLD bool parse(struct tkl_event_formats *formats, struct tkl_event_format *format)
{
    struct tkl_event_field field;
    size_t most = 0;
    for (struct tkl_str text = format->text; take_field(&text, formats->long_bytes, &field);)
        most += most < TKL_MAX_EVENT_FIELDS;
    format->fields = tkl_arena_new(&formats->arena, struct tkl_event_field, most + 1);
    if (!tkl_builder_allocated(formats->builder, format->fields != NULL))
        return false;
    struct tkl_str text = format->text;
    while (take_field(&text, formats->long_bytes, &field)) {
        if (tkl_str_is(field.name, "common_pid"))
            format->tid = field;
        if (!tkl_str_starts(field.name, TKL_STR("common_")) && format->field_count < most)
            format->fields[format->field_count++] = field;
    }
    format->name_id = tkl_builder_intern(formats->builder, format->name);
    find_code(format, text, formats->long_bytes);
    find_meaning(format);
    return true;
}

struct tkl_event_format *tkl_event_format_numbered(struct tkl_event_formats *formats, uint64_t id)
{
    struct tkl_event_format *format = id < formats->by_id.count ? formats->by_id.items[id] : NULL;
    return format && (format->fields || parse(formats, format)) ? format : NULL;
}

int64_t tkl_event_formats_add(struct tkl_event_formats *formats, struct tkl_str text)
{
    int64_t id = number_after(text, "\nID: ");
    if (id < 0 || id > MAX_ID || !tkl_str_starts(text, TKL_STR("name: ")))
        return TKL_NONE;
    struct tkl_event_format *format = tkl_arena_new(&formats->arena, struct tkl_event_format, 1);
    text.data = tkl_arena_copy(&formats->arena, text);
    if (!format || !text.data || !tkl_array_extend(&formats->by_id, (size_t)id + 1)) {
        tkl_builder_allocated(formats->builder, false);
        return TKL_NONE;
    }
    *format = (struct tkl_event_format){tkl_str_until(after(text, "name: "), '\n'), text};
    formats->by_id.items[id] = format;
    return id;
}

void tkl_event_formats_finish(struct tkl_event_formats *formats)
{
    for (size_t id = 0; id < formats->by_id.count; id++) {
        const struct tkl_event_format *format = formats->by_id.items[id];
        if (format && format->count)
            tkl_builder_count_records(formats->builder, format->name_id, format->count);
    }
    if (formats->addresses.kallsyms.failed || formats->addresses.printk_formats.failed)
        tkl_builder_allocated(formats->builder, false);
    tkl_kernel_addresses_deinit(&formats->addresses);
    free(formats->by_id.items);
    tkl_arena_deinit(&formats->arena);
    tkl_buffer_deinit(&formats->args);
    tkl_buffer_deinit(&formats->message);
}
