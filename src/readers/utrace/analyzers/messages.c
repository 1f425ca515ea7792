#include "readers/utrace/analyzers/messages.h"

#include "base/text.h"
#include "readers/utrace/analyzers/format.h"
#include "readers/utrace/analyzers/texts.h"

static const struct tkl_stat no_format = {
    "utrace_messages_without_format", TKL_INFO,
    "log messages and bookmarks shown as their bare arguments, since their format never came"};

// The top two bits of an argument's code. The rest are its size, or that of a string's units.
enum {
    INTEGER = 1,
    REAL,
    STRING
};

void tkl_utrace_messages_deinit(struct tkl_utrace_messages *messages)
{
    tkl_sorter_deinit(&messages->waiting);
    free(messages->specs.items);
    tkl_map_deinit(&messages->places);
    tkl_buffer_deinit(&messages->strings);
    tkl_buffer_deinit(&messages->text);
}

struct tkl_utrace_message_spec *tkl_utrace_messages_define(struct tkl_utrace_messages *messages,
                                                           const struct tkl_utrace_event *event)
{
    enum {
        POINT,
        FILE_NAME,
        FORMAT,
        LINE
    };
    struct tkl_builder *builder = messages->waiting.builder;
    struct tkl_cursor attached = tkl_utrace_attached(event);
    struct tkl_utrace_message_spec spec = {.line = (uint32_t)tkl_utrace_uint_at(event, LINE)};
    spec.file = tkl_builder_intern_text(
        builder, tkl_utrace_next_text(event, FILE_NAME, &attached, TKL_UTRACE_ANSI_STRING));
    spec.format = tkl_builder_intern_text(
        builder, tkl_utrace_next_text(event, FORMAT, &attached, TKL_UTRACE_WIDE_STRING));
    bool ok =
        tkl_array_push(&messages->specs, spec) &&
        tkl_map_set(&messages->places, tkl_utrace_uint_at(event, POINT), 0, messages->specs.count);
    tkl_builder_allocated(builder, ok);
    return ok ? &messages->specs.items[messages->specs.count - 1] : NULL;
}

// A point is an address, which a reloaded module may use again: so a known spec is noted now.
void tkl_utrace_messages_add(struct tkl_utrace_messages *messages,
                             const struct tkl_utrace_event *event, int64_t utid)
{
    enum {
        POINT,
        CYCLE,
        ARGUMENTS
    };
    uint64_t point = tkl_utrace_uint_at(event, POINT);
    uint64_t place = tkl_map_get(&messages->places, point, 0);
    uint8_t head[3 * TKL_VARINT_MAX];
    uint8_t *end = tkl_store_varint(tkl_store_varint(head, (uint64_t)utid + 1), place);
    if (!place)
        end = tkl_store_varint(end, point);
    tkl_sorter_add(&messages->waiting, (struct tkl_sort_key){tkl_utrace_ts_at(event, CYCLE)},
                   (struct tkl_str){(const char *)head, (size_t)(end - head)},
                   tkl_utrace_payload_at(event, ARGUMENTS));
}

static void put_units(struct tkl_buffer *out, struct tkl_str units, size_t unit_bytes)
{
    if (unit_bytes == 1)
        tkl_buffer_put_str(out, units);
    else if (unit_bytes == 2)
        tkl_text_put_utf16(out, units);
    else
        for (size_t at = 0; at < units.size; at += 4)
            tkl_text_put_code_point(out, (uint32_t)tkl_load(units.data + at, 4));
}

// A string goes to the end of `strings`, and only its size is set.
static bool read_value(struct tkl_cursor *in, uint8_t code, struct tkl_buffer *strings,
                       struct tkl_utrace_format_value *value)
{
    uint8_t kind = code >> 6, size = code & 63;
    if (kind == STRING && (size == 1 || size == 2 || size == 4)) {
        size_t start = strings->size;
        put_units(strings, tkl_utrace_take_units(in, size), size);
        *value = (struct tkl_utrace_format_value){TKL_UTRACE_FORMAT_TEXT,
                                                  .text = {NULL, strings->size - start}};
        return !in->failed || value->text.size;
    }
    if (size < 1 || size > 8)
        return false;
    uint64_t bits = tkl_cursor_uint(in, size);
    *value = (struct tkl_utrace_format_value){TKL_UTRACE_FORMAT_INTEGER, size, {bits}};
    if (kind == REAL) {
        value->kind = TKL_UTRACE_FORMAT_REAL;
        value->real = size == 4 ? tkl_float_from_bits((uint32_t)bits) : tkl_real_from_bits(bits);
    }
    return !in->failed && (kind == INTEGER || (kind == REAL && size % 4 == 0));
}

// Stops at the first that makes no sense, and returns how many did.
static size_t read_values(struct tkl_cursor *in, struct tkl_buffer *strings,
                          struct tkl_utrace_format_value values[UINT8_MAX])
{
    struct tkl_str codes = tkl_cursor_str(in, tkl_cursor_u8(in));
    size_t count = strings->size = 0;
    while (count < codes.size &&
           read_value(in, (uint8_t)codes.data[count], strings, &values[count]))
        count++;
    const char *next = tkl_buffer_str(strings).data;
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == TKL_UTRACE_FORMAT_TEXT) {
            values[i].text.data = next;
            next += values[i].text.size;
        }
    }
    return count;
}

bool tkl_utrace_messages_next(struct tkl_utrace_messages *messages,
                              struct tkl_utrace_message *message)
{
    struct tkl_builder *builder = messages->waiting.builder;
    struct tkl_sort_key key;
    struct tkl_str record;
    if (!tkl_sorter_next(&messages->waiting, &key, &record))
        return false;
    struct tkl_cursor in = tkl_cursor_of(record);
    int64_t utid = (int64_t)tkl_cursor_varint(&in) - 1;
    uint64_t place = tkl_cursor_varint(&in), point = 0;
    if (!place) {
        point = tkl_cursor_varint(&in);
        place = tkl_map_get(&messages->places, point, 0);
    }
    const struct tkl_utrace_message_spec *spec = place ? &messages->specs.items[place - 1] : NULL;

    struct tkl_utrace_format_value values[UINT8_MAX];
    size_t count = read_values(&in, &messages->strings, values);
    struct tkl_buffer *text = &messages->text;
    text->size = 0;
    if (spec) {
        tkl_utrace_format(text, tkl_builder_text(builder, spec->format), values, count);
    } else {
        tkl_builder_count(builder, &no_format, 1);
        tkl_buffer_printf(text, "<unknown 0x%llx>", (unsigned long long)point);
        for (size_t i = 0; i < count; i++)
            tkl_utrace_format(text, i ? TKL_STR(", %s") : TKL_STR(" %s"), &values[i], 1);
    }
    *message = (struct tkl_utrace_message){key.key, utid, spec, tkl_buffer_str(text)};
    return tkl_builder_allocated(builder, !text->failed && !messages->strings.failed);
}
