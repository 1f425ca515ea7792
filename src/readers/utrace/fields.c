// Typed reads of the event that is being delivered.
#include "base/text.h"
#include "readers/utrace/engine.h"

struct tkl_buffer tkl_utrace_scratch_begin(struct tkl_utrace *reader)
{
    struct tkl_utrace_contents *contents = &reader->contents;
    if (!tkl_array_extend(&contents->scratch, contents->scratch_used + 1))
        return (struct tkl_buffer){.failed = true};
    struct tkl_buffer buffer = contents->scratch.items[contents->scratch_used];
    buffer.size = 0;
    return buffer;
}

struct tkl_str tkl_utrace_scratch_end(struct tkl_utrace *reader, struct tkl_buffer *buffer)
{
    struct tkl_utrace_contents *contents = &reader->contents;
    if (contents->scratch_used < contents->scratch.count)
        contents->scratch.items[contents->scratch_used++] = *buffer;
    return tkl_utrace_allocated(reader, !buffer->failed) ? tkl_buffer_str(buffer) : TKL_STR("");
}

void tkl_utrace_contents_deinit(struct tkl_utrace_contents *contents)
{
    for (size_t i = 0; i < contents->scratch.count; i++)
        tkl_buffer_deinit(&contents->scratch.items[i]);
    free(contents->scratch.items);
}

// From UE 5.1 a long value is cut into several blocks.
static TKL_COLD void join_fragments(struct tkl_utrace *reader,
                                    const struct tkl_utrace_stream *stream, size_t field_count)
{
    for (size_t field = 0; field < field_count; field++) {
        if (!reader->contents.arrays[field].size)
            continue;
        struct tkl_buffer joined = tkl_utrace_scratch_begin(reader);
        for (size_t i = 0; i < stream->blocks.count; i++) {
            struct tkl_utrace_block block = stream->blocks.items[i];
            if (block.field == field)
                tkl_buffer_put(&joined, tkl_utrace_stream_head(stream) + block.start, block.size);
        }
        reader->contents.arrays[field] = tkl_utrace_scratch_end(reader, &joined);
    }
}

void tkl_utrace_load_contents(struct tkl_utrace *reader, const struct tkl_utrace_stream *stream)
{
    struct tkl_utrace_contents *contents = &reader->contents;
    const struct tkl_utrace_item *item = &stream->item;
    contents->scratch_used = 0;
    if (item->kind != TKL_UTRACE_ITEM_EVENT) {
        contents->fixed = NULL;
        contents->attachment = (struct tkl_str){0};
        return;
    }
    const char *head = (const char *)tkl_utrace_stream_head(stream);
    size_t fixed_end = item->body + item->layout->fixed_size;
    contents->fixed = (const uint8_t *)head + item->body;
    contents->attachment = (struct tkl_str){head + fixed_end, item->body_end - fixed_end};

    size_t field_count = item->layout->type.field_count;
    for (size_t i = 0; i < field_count; i++)
        contents->arrays[i] = (struct tkl_str){head, 0};
    bool fragmented = false;
    for (size_t i = 0; i < stream->blocks.count; i++) {
        struct tkl_utrace_block block = stream->blocks.items[i];
        fragmented |= block.field < field_count && contents->arrays[block.field].size;
        contents->arrays[block.field] = (struct tkl_str){head + block.start, block.size};
    }
    if (fragmented)
        join_fragments(reader, stream, field_count);
}

struct tkl_utrace_value tkl_utrace_read(const struct tkl_utrace_event *event,
                                        const struct tkl_utrace_field *field)
{
    const struct tkl_utrace_contents *contents = &event->reader->contents;
    if (!field || !contents->fixed)
        return (struct tkl_utrace_value){0};
    if (field->format & TKL_UTRACE_ARRAY) {
        struct tkl_str array = contents->arrays[field->index];
        return (struct tkl_utrace_value){(const uint8_t *)array.data, (uint32_t)array.size, 0,
                                         field->format};
    }
    return (struct tkl_utrace_value){contents->fixed + field->offset, field->size, field->refers_to,
                                     field->format};
}

struct tkl_utrace_value tkl_utrace_get(const struct tkl_utrace_event *event, const char *name)
{
    return tkl_utrace_read(event, tkl_utrace_find_field(event->type, name));
}

struct tkl_utrace_value tkl_utrace_attachment(const struct tkl_utrace_event *event)
{
    struct tkl_str bytes = event->reader->contents.attachment;
    return (struct tkl_utrace_value){(const uint8_t *)bytes.data, (uint32_t)bytes.size, 0,
                                     TKL_UTRACE_ARRAY};
}

static size_t width_of(struct tkl_utrace_value value)
{
    return (size_t)1 << (value.format & TKL_UTRACE_WIDTH);
}

size_t tkl_utrace_count(struct tkl_utrace_value array)
{
    return array.size_bytes >> (array.format & TKL_UTRACE_WIDTH);
}

struct tkl_utrace_value tkl_utrace_element(struct tkl_utrace_value array, size_t index)
{
    if (index >= tkl_utrace_count(array))
        return (struct tkl_utrace_value){0};
    size_t width = width_of(array);
    return (struct tkl_utrace_value){array.data + index * width, (uint32_t)width, 0,
                                     (uint8_t)(array.format & ~TKL_UTRACE_ANSI_STRING)};
}

static TKL_INLINE uint64_t bits_of(struct tkl_utrace_value value)
{
    if (!tkl_utrace_count(value))
        return 0;
    switch (width_of(value)) { // each a single load
    case 1:
        return *value.data;
    case 2:
        return tkl_load(value.data, 2);
    case 4:
        return tkl_load(value.data, 4);
    default:
        return tkl_load(value.data, 8);
    }
}

double tkl_utrace_real(struct tkl_utrace_value value)
{
    uint64_t bits = bits_of(value);
    if (value.format & TKL_UTRACE_FLOAT)
        return width_of(value) == 8 ? tkl_real_from_bits(bits)
                                    : tkl_float_from_bits((uint32_t)bits);
    return value.format & TKL_UTRACE_SIGNED ? (double)tkl_sign_extend(bits, width_of(value))
                                            : (double)bits;
}

int64_t tkl_utrace_int(struct tkl_utrace_value value)
{
    if (!(value.format & TKL_UTRACE_FLOAT))
        return tkl_sign_extend(bits_of(value), width_of(value));
    double real = tkl_utrace_real(value);
    if (real > -0x1p63 && real < 0x1p63)
        return (int64_t)real;
    return real > 0 ? INT64_MAX : real < 0 ? INT64_MIN : 0;
}

uint64_t tkl_utrace_uint(struct tkl_utrace_value value)
{
    return value.format & TKL_UTRACE_FLOAT ? (uint64_t)tkl_utrace_int(value) : bits_of(value);
}

// The engine narrows wide text by dropping the high bytes, so what is not UTF-8 is Latin-1.
static void put_narrow(struct tkl_buffer *out, struct tkl_str text)
{
    struct tkl_str rest = text;
    bool is_utf8 = true;
    while (rest.size && is_utf8)
        is_utf8 = tkl_text_take(&rest) >= 0;
    if (is_utf8)
        tkl_buffer_put_str(out, text);
    for (size_t i = 0; !is_utf8 && i < text.size; i++)
        tkl_text_put_code_point(out, (uint8_t)text.data[i]);
}

const char *tkl_utrace_text(const struct tkl_utrace_event *event, struct tkl_utrace_value value)
{
    if (value.refers_to) {
        const char *text = tkl_utrace_definition(event->reader, value.refers_to, bits_of(value));
        return text ? text : "";
    }
    struct tkl_str units = {(const char *)value.data, value.size_bytes};
    struct tkl_buffer text = tkl_utrace_scratch_begin(event->reader);
    if (width_of(value) == 2)
        tkl_text_put_utf16(&text, units);
    else
        put_narrow(&text, tkl_str_until(units, 0));
    tkl_buffer_put_u8(&text, 0);
    return tkl_utrace_scratch_end(event->reader, &text).data;
}
