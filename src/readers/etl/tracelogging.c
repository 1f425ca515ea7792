#include "readers/etl/tracelogging.h"

// Structs with no members take no payload, so arrays of them could multiply without end.
#define MAX_STEPS_PER_BYTE 64

enum {
    MORE = 0x80, // in a type, a hint or a tag: another byte follows
    TYPE_BITS = 0x1f,
    SHAPE_BITS = 0x60,
    SHAPE_FIXED_ARRAY = 0x20,
    SHAPE_COUNTED_ARRAY = 0x40,
    SHAPE_CUSTOM = 0x60,
};

struct field {
    struct tkl_str name;
    enum tkl_etl_type type;
    unsigned shape;
    unsigned hint; // of a struct, how many members it has
    size_t count;  // of a fixed array
};

struct decoder {
    struct tkl_etl_output *out;
    struct tkl_cursor metadata, payload;
    size_t steps_left;
};

static void skip_tags(struct tkl_cursor *in)
{
    while (tkl_cursor_u8(in) & MORE)
        ;
}

static struct tkl_str read_name(struct tkl_cursor *in)
{
    struct tkl_str name = tkl_str_until(tkl_cursor_rest(in), '\0');
    tkl_cursor_bytes(in, name.size + 1);
    return name;
}

// Returns the fields.
static struct tkl_cursor open_metadata(struct tkl_str metadata, struct tkl_str *name)
{
    struct tkl_cursor whole = tkl_cursor_of(metadata);
    struct tkl_cursor in = tkl_cursor_take(&whole, (uint64_t)tkl_cursor_u16le(&whole) - 2);
    skip_tags(&in);
    *name = read_name(&in);
    return in;
}

struct tkl_str tkl_etl_tracelogging_name(struct tkl_str metadata)
{
    struct tkl_str name;
    open_metadata(metadata, &name);
    return name;
}

static struct field read_field(struct tkl_cursor *in)
{
    struct field field = {read_name(in)};
    unsigned type = tkl_cursor_u8(in);
    unsigned hint = type & MORE ? tkl_cursor_u8(in) : 0;
    if (hint & MORE)
        skip_tags(in);
    field.type = type & TYPE_BITS;
    field.shape = type & SHAPE_BITS;
    field.hint = hint & ~(unsigned)MORE;
    if (field.shape == SHAPE_FIXED_ARRAY)
        field.count = tkl_cursor_u16le(in);
    if (field.shape == SHAPE_CUSTOM) { // a schema in the writer's own language
        tkl_cursor_bytes(in, tkl_cursor_u16le(in));
        field = (struct field){field.name, TKL_ETL_BINARY};
    }
    return field;
}

size_t tkl_etl_tracelogging_scalars(struct tkl_str metadata, struct tkl_etl_scalar *scalars,
                                    size_t most)
{
    struct tkl_str name;
    struct tkl_cursor in = open_metadata(metadata, &name);
    size_t count = 0;
    while (count < most && tkl_cursor_left(&in)) {
        struct field field = read_field(&in);
        if (in.failed || field.shape || field.type == TKL_ETL_STRUCT)
            break;
        scalars[count++] = (struct tkl_etl_scalar){field.name, field.type};
    }
    return count;
}

static bool step(struct decoder *decoder)
{
    if (!decoder->steps_left--)
        tkl_cursor_fail(&decoder->payload);
    return !decoder->metadata.failed && !decoder->payload.failed;
}

static void skip_members(struct decoder *decoder, size_t count)
{
    for (; count && step(decoder); count--) {
        struct field member = read_field(&decoder->metadata);
        count += member.type == TKL_ETL_STRUCT ? member.hint : 0;
    }
}

static void dump_field(struct decoder *decoder, unsigned depth);

// NOLINTNEXTLINE(misc-no-recursion): bounded by TKL_ETL_MAX_STRUCT_DEPTH
static void dump_element(struct decoder *decoder, struct tkl_str key, const struct field *field,
                         unsigned depth)
{
    if (field->type != TKL_ETL_STRUCT) {
        struct tkl_etl_value value;
        tkl_etl_value_read(&value, &decoder->payload, field->type, 0);
        if (!decoder->payload.failed)
            tkl_etl_value_dump(decoder->out, key, &value, field->hint);
    } else if (depth == TKL_ETL_MAX_STRUCT_DEPTH) {
        tkl_cursor_fail(&decoder->payload);
    } else {
        tkl_dump_open_object(decoder->out->sink, key);
        for (unsigned i = 0; i < field->hint; i++)
            dump_field(decoder, depth + 1);
        tkl_dump_close(decoder->out->sink);
    }
}

static void dump_characters(struct decoder *decoder, const struct field *field, size_t count)
{
    bool is_wide = field->type == TKL_ETL_U16;
    struct tkl_etl_value value = {is_wide ? TKL_ETL_UTF16 : TKL_ETL_TEXT,
                                  .bytes = tkl_cursor_str(&decoder->payload, count << is_wide)};
    struct tkl_str text = tkl_etl_value_text(&value, &decoder->out->text);
    if (!decoder->payload.failed)
        tkl_dump_text(decoder->out->sink, field->name, tkl_str_until(text, '\0'));
}

// NOLINTNEXTLINE(misc-no-recursion)
static void dump_array(struct decoder *decoder, const struct field *field, size_t count,
                       unsigned depth)
{
    struct tkl_cursor members = decoder->metadata;
    tkl_dump_open_array(decoder->out->sink, field->name);
    for (size_t i = 0; i < count && step(decoder); i++) {
        decoder->metadata = members;
        dump_element(decoder, TKL_NO_KEY, field, depth);
    }
    tkl_dump_close(decoder->out->sink);
    if (!count && field->type == TKL_ETL_STRUCT)
        skip_members(decoder, field->hint);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void dump_field(struct decoder *decoder, unsigned depth)
{
    struct field field = read_field(&decoder->metadata);
    if (field.shape == SHAPE_COUNTED_ARRAY)
        field.count = tkl_cursor_u16le(&decoder->payload);
    if (!step(decoder))
        return;
    if (!field.shape)
        dump_element(decoder, field.name, &field, depth);
    else if (tkl_etl_is_character(field.type, field.hint))
        dump_characters(decoder, &field, field.count);
    else
        dump_array(decoder, &field, field.count, depth);
}

bool tkl_etl_tracelogging_dump(struct tkl_etl_output *out, const struct tkl_etl_event *event)
{
    struct tkl_str name;
    struct decoder decoder = {out, open_metadata(event->metadata, &name), event->payload,
                              MAX_STEPS_PER_BYTE *
                                  (event->metadata.size + tkl_cursor_left(&event->payload))};
    while (tkl_cursor_left(&decoder.metadata) && step(&decoder))
        dump_field(&decoder, 0);
    return !decoder.metadata.failed && !decoder.payload.failed;
}
