// The fields of a payload, as values for a tracepoint, as arguments, or for `dump`.
#include "model/args.h"
#include "readers/kernel/event_format.h"
#include "readers/kernel/printk.h"

// With no data if the field lies outside the payload.
static TKL_INLINE struct tkl_str bytes_of(const struct tkl_event_formats *formats,
                                          const struct tkl_event_field *field,
                                          struct tkl_str payload)
{
    size_t offset = field->offset, size = field->size;
    if (field->place == TKL_PLACE_REST) {
        size = payload.size - TKL_MIN(offset, payload.size);
    } else if (field->place != TKL_PLACE_FIXED) {
        if (offset + sizeof(uint32_t) > payload.size)
            return (struct tkl_str){0};
        uint64_t location = tkl_event_load(formats, payload.data + offset, sizeof(uint32_t));
        offset = (uint16_t)location + (field->place == TKL_PLACE_REL_LOC ? offset + size : 0);
        size = location >> 16;
    }
    return offset + size <= payload.size ? (struct tkl_str){payload.data + offset, size}
                                         : (struct tkl_str){0};
}

static TKL_INLINE int64_t number_at(const struct tkl_event_formats *formats,
                                    const struct tkl_event_field *field, const char *at)
{
    uint64_t value = tkl_event_load(formats, at, field->item_bytes);
    return field->is_signed ? tkl_sign_extend(value, field->item_bytes) : (int64_t)value;
}

// TKL_NONE if the payload has no such number.
static int64_t number_of(const struct tkl_event_formats *formats,
                         const struct tkl_event_field *field, struct tkl_str payload)
{
    struct tkl_str bytes = bytes_of(formats, field, payload);
    return bytes.size && !field->is_array ? number_at(formats, field, bytes.data) : TKL_NONE;
}

int64_t tkl_event_tid(const struct tkl_event_formats *formats,
                      const struct tkl_event_format *format, struct tkl_str payload)
{
    int64_t tid = number_of(formats, &format->tid, payload);
    return TKL_MAX(tid, TKL_NONE);
}

static bool is_text(const struct tkl_event_field *field)
{
    return field->content >= TKL_CONTENT_TEXT;
}

static TKL_INLINE struct tkl_str text_of(struct tkl_event_formats *formats,
                                         const struct tkl_event_field *field, struct tkl_str bytes,
                                         struct tkl_str payload)
{
    if (field->content == TKL_CONTENT_TEXT)
        return tkl_str_until(bytes, '\0');
    return tkl_printk_expand(formats, (uint64_t)number_of(formats, field - 1, payload), bytes);
}

// The number at `at`, with the text that it stands for if it is an address that has any.
static TKL_INLINE struct tkl_tracepoint_value
item_at(struct tkl_event_formats *formats, const struct tkl_event_field *field, const char *at)
{
    struct tkl_tracepoint_value item = {true, number_at(formats, field, at)};
    if (field->content == TKL_CONTENT_CODE)
        item.text = tkl_kernel_function(&formats->addresses, (uint64_t)item.number);
    else if (field->content == TKL_CONTENT_STRING)
        item.text = tkl_kernel_string(&formats->addresses, (uint64_t)item.number);
    return item;
}

static void put_item(struct tkl_event_formats *formats, const struct tkl_event_field *field,
                     tkl_name_id key, const char *at)
{
    struct tkl_tracepoint_value item = item_at(formats, field, at);
    enum tkl_arg_type type = field->content == TKL_CONTENT_POINTER ? TKL_ARG_TYPE_POINTER
                             : field->is_signed                    ? TKL_ARG_TYPE_INT
                                                                   : TKL_ARG_TYPE_UINT;
    if (item.text.size)
        tkl_args_put(&formats->args, (struct tkl_arg){key, TKL_ARG_TYPE_TEXT, .text = item.text});
    else
        tkl_args_put(&formats->args, (struct tkl_arg){key, type, .integer = item.number});
}

static void put_field(struct tkl_event_formats *formats, struct tkl_event_field *field,
                      struct tkl_str payload)
{
    struct tkl_str bytes = bytes_of(formats, field, payload);
    if (!bytes.data)
        return;
    if (!field->key)
        field->key = tkl_builder_intern(formats->builder, field->name);
    if (is_text(field)) {
        tkl_args_put(&formats->args,
                     (struct tkl_arg){field->key, TKL_ARG_TYPE_TEXT,
                                      .text = text_of(formats, field, bytes, payload)});
        return;
    }
    for (size_t i = 0; (i + 1) * field->item_bytes <= bytes.size; i++) {
        tkl_name_id key = field->is_array ? tkl_builder_intern_printf(formats->builder, "%.*s[%zu]",
                                                                      TKL_STR_ARGS(field->name), i)
                                          : field->key;
        put_item(formats, field, key, bytes.data + i * field->item_bytes);
    }
}

void tkl_event_values(struct tkl_event_formats *formats, const struct tkl_event_format *format,
                      struct tkl_str payload,
                      struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS])
{
    for (size_t i = 0; i < TKL_TRACEPOINT_FIELDS; i++) {
        const struct tkl_event_field *field = format->point_fields[i];
        struct tkl_str bytes = field ? bytes_of(formats, field, payload) : (struct tkl_str){0};
        if (bytes.data && is_text(field))
            values[i] =
                (struct tkl_tracepoint_value){true, 0, text_of(formats, field, bytes, payload)};
        else if (bytes.data && !field->is_array)
            values[i] = item_at(formats, field, bytes.data);
        else
            values[i] = (struct tkl_tracepoint_value){0};
    }
}

void tkl_event_import(struct tkl_event_formats *formats, struct tkl_event_format *format,
                      struct tkl_str payload, struct tkl_tracepoints *points,
                      const struct tkl_linux_origin *origin)
{
    if (format->point) {
        struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS];
        tkl_event_values(formats, format, payload, values);
        if (tkl_tracepoints_add(points, format->point, origin, values))
            return;
    }
    formats->args.size = 0;
    for (size_t i = 0; i < format->field_count; i++)
        put_field(formats, &format->fields[i], payload);
    if (tkl_builder_allocated(formats->builder, !formats->args.failed))
        tkl_linux_event(points->kernel, origin, format->name_id, tkl_buffer_str(&formats->args));
}

static TKL_INLINE void dump_item(struct tkl_event_formats *formats,
                                 const struct tkl_event_field *field, struct tkl_str key,
                                 const char *at, struct tkl_record_sink *sink)
{
    struct tkl_tracepoint_value item = item_at(formats, field, at);
    if (item.text.size)
        tkl_dump_text(sink, key, item.text);
    else if (field->is_signed)
        tkl_dump_int(sink, key, item.number);
    else
        tkl_dump_uint(sink, key, item.number);
}

void tkl_event_dump_payload(struct tkl_event_formats *formats,
                            const struct tkl_event_format *format, struct tkl_str payload,
                            struct tkl_record_sink *sink)
{
    for (size_t i = 0; i < format->field_count; i++) {
        const struct tkl_event_field *field = &format->fields[i];
        struct tkl_str bytes = bytes_of(formats, field, payload);
        if (!bytes.data)
            continue;
        if (is_text(field)) {
            tkl_dump_text(sink, field->name, text_of(formats, field, bytes, payload));
        } else if (!field->is_array) {
            dump_item(formats, field, field->name, bytes.data, sink);
        } else {
            tkl_dump_open_array(sink, field->name);
            for (size_t at = 0; at + field->item_bytes <= bytes.size; at += field->item_bytes)
                dump_item(formats, field, TKL_NO_KEY, bytes.data + at, sink);
            tkl_dump_close(sink);
        }
    }
}
