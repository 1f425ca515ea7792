// An event as the CBOR that Unreal makes of it.
#include <cbor.h>

#include "base/text.h"
#include "readers/utrace/engine.h"

#define MAX_HEAD_BYTES 9

// Appends what one of libcbor's encoders makes of a value.
#define PUT(out, encode, ...)                                              \
    do {                                                                   \
        uint8_t head[MAX_HEAD_BYTES];                                      \
        tkl_buffer_put(out, head, encode(__VA_ARGS__, head, sizeof head)); \
    } while (0)

static void put_bytes(struct tkl_buffer *out, const void *data, size_t size)
{
    PUT(out, cbor_encode_bytestring_start, size);
    tkl_buffer_put(out, data, size);
}

static void put_number(struct tkl_buffer *out, struct tkl_utrace_value value, bool is_signed)
{
    if (value.format & TKL_UTRACE_FLOAT)
        PUT(out, cbor_encode_double, tkl_utrace_real(value));
    else if (is_signed && tkl_utrace_int(value) < 0)
        PUT(out, cbor_encode_negint, ~(uint64_t)tkl_utrace_int(value));
    else
        PUT(out, cbor_encode_uint, tkl_utrace_uint(value));
}

static void put_value(struct tkl_buffer *out, const struct tkl_utrace_field *field,
                      struct tkl_utrace_value value, struct tkl_buffer *text)
{
    size_t count = tkl_utrace_count(value);
    if (value.format == TKL_UTRACE_WIDE_STRING) {
        text->size = 0;
        tkl_text_put_utf16(text, (struct tkl_str){(const char *)value.data, value.size_bytes});
        PUT(out, cbor_encode_string_start, text->size);
        tkl_buffer_put_str(out, tkl_buffer_str(text));
    } else if (value.format == TKL_UTRACE_ANSI_STRING) {
        put_bytes(out, value.data, value.size_bytes);
    } else if (field->family != TKL_UTRACE_REGULAR || !count) {
        uint8_t null;
        tkl_buffer_put(out, &null, cbor_encode_null(&null, 1));
    } else if (value.format & TKL_UTRACE_ARRAY) {
        PUT(out, cbor_encode_array_start, count);
        for (size_t i = 0; i < count; i++)
            put_number(out, tkl_utrace_element(value, i), false);
    } else {
        put_number(out, value, value.format & TKL_UTRACE_SIGNED);
    }
}

struct tkl_utrace_value tkl_utrace_cbor(const struct tkl_utrace_event *event)
{
    const struct tkl_utrace_type *type = event->type;
    size_t count = event->style == TKL_UTRACE_LEAVE ? 0 : type->field_count;
    struct tkl_buffer out = tkl_utrace_scratch_begin(event->reader), text = {0};
    if (count)
        PUT(&out, cbor_encode_map_start, count);
    for (size_t i = 0; i < count; i++) {
        const struct tkl_utrace_field *field = &type->fields[i];
        put_bytes(&out, field->name, strlen(field->name));
        put_value(&out, field, tkl_utrace_read(event, field), &text);
    }
    tkl_utrace_allocated(event->reader, !text.failed);
    tkl_buffer_deinit(&text);
    struct tkl_str bytes = tkl_utrace_scratch_end(event->reader, &out);
    return (struct tkl_utrace_value){(const uint8_t *)bytes.data, (uint32_t)bytes.size, 0,
                                     TKL_UTRACE_ARRAY};
}
