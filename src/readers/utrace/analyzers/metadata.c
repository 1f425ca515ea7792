#include "readers/utrace/analyzers/metadata.h"

#include "model/args.h"
#include "readers/utrace/analyzers/format.h"

#define MAX_VALUES 64

// RFC 8949, section 3.
enum {
    UNSIGNED,
    NEGATIVE,
    BYTES,
    TEXT,
    SIMPLE = 7
};
enum {
    IS_FALSE = 20,
    IS_TRUE,
    ONE_BYTE = 24,
    SINGLE = 26,
    DOUBLE
};

// False at the end, or at an item that is not a number or a string.
static bool read_value(struct tkl_cursor *in, struct tkl_utrace_format_value *value)
{
    uint8_t first = tkl_cursor_u8(in);
    unsigned major = first >> 5, minor = first & 31;
    uint64_t number = minor < ONE_BYTE ? minor : 0;
    for (unsigned i = 0; minor >= ONE_BYTE && minor <= DOUBLE && i < 1u << (minor - ONE_BYTE); i++)
        number = number << 8 | tkl_cursor_u8(in);

    *value = (struct tkl_utrace_format_value){TKL_UTRACE_FORMAT_INTEGER, sizeof number};
    if (major == UNSIGNED || major == NEGATIVE) {
        value->integer = major == NEGATIVE ? ~number : number;
    } else if (major == BYTES || major == TEXT) {
        value->kind = TKL_UTRACE_FORMAT_TEXT;
        value->text = tkl_str_until(tkl_cursor_str(in, number), 0);
    } else if (major == SIMPLE && (minor == SINGLE || minor == DOUBLE)) {
        value->kind = TKL_UTRACE_FORMAT_REAL;
        value->real =
            minor == SINGLE ? tkl_float_from_bits((uint32_t)number) : tkl_real_from_bits(number);
    } else if (major == SIMPLE) {
        value->integer = minor == IS_TRUE;
    } else {
        return false;
    }
    return minor <= DOUBLE && !in->failed;
}

static struct tkl_arg argument_of(tkl_name_id key, const struct tkl_utrace_format_value *value)
{
    if (value->kind == TKL_UTRACE_FORMAT_TEXT)
        return (struct tkl_arg){key, TKL_ARG_TYPE_TEXT, .text = value->text};
    if (value->kind == TKL_UTRACE_FORMAT_REAL)
        return (struct tkl_arg){key, TKL_ARG_TYPE_REAL, .real = value->real};
    return (struct tkl_arg){key, TKL_ARG_TYPE_INT, .integer = (int64_t)value->integer};
}

struct tkl_str tkl_utrace_metadata_name(struct tkl_str name, struct tkl_str format)
{
    if (name.size && !tkl_str_equal(name, format))
        return name;
    for (const char *stop = "% (="; *stop; stop++)
        format = tkl_str_until(format, *stop);
    return format;
}

void tkl_utrace_put_metadata(struct tkl_builder *builder, struct tkl_utrace_metadata_spec spec,
                             struct tkl_str values, struct tkl_buffer *set)
{
    struct tkl_utrace_format_value read[MAX_VALUES], name;
    struct tkl_cursor in = tkl_cursor_of(values), names = tkl_cursor_of(spec.field_names);
    size_t count = 0;
    for (; count < MAX_VALUES && read_value(&in, &read[count]); count++) {
        bool is_named =
            read_value(&names, &name) && name.kind == TKL_UTRACE_FORMAT_TEXT && name.text.size;
        tkl_name_id key = is_named ? tkl_builder_intern(builder, name.text)
                                   : tkl_builder_intern_printf(builder, "values[%zu]", count);
        tkl_args_put(set, argument_of(key, &read[count]));
    }
    if (!spec.format.size)
        return;
    struct tkl_buffer label = {0};
    tkl_utrace_format(&label, spec.format, read, count);
    tkl_args_put(set, (struct tkl_arg){tkl_builder_intern_text(builder, "label"), TKL_ARG_TYPE_TEXT,
                                       .text = tkl_buffer_str(&label)});
    tkl_builder_allocated(builder, !label.failed);
    tkl_buffer_deinit(&label);
}
