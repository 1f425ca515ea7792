// The packing is that of vbin_printf in the kernel's lib/vsprintf.c.
#include "readers/kernel/printk.h"

#include <inttypes.h>

#include "base/cursor.h"

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

// A number is aligned to its size, or to 4 bytes if that is less.
static uint64_t take_number(const struct tkl_event_formats *formats, struct tkl_cursor *in,
                            size_t size)
{
    tkl_cursor_bytes(in, -(uint64_t)tkl_cursor_offset(in) % TKL_MIN(size, 4));
    const uint8_t *bytes = tkl_cursor_bytes(in, size);
    return bytes ? tkl_event_load(formats, bytes, size) : 0;
}

static void put_string(struct tkl_buffer *out, struct tkl_cursor *in)
{
    struct tkl_str text = tkl_str_until(tkl_cursor_rest(in), '\0');
    tkl_cursor_bytes(in, text.size + 1);
    tkl_buffer_put_str(out, text);
}

// `kind` is the letter after %p, or 0. The kernel formats at once what it would have to follow.
static void put_pointer(struct tkl_event_formats *formats, struct tkl_cursor *in, char kind)
{
    if (kind && !is_one_of(kind, "sSfFxKe")) {
        put_string(&formats->message, in);
        return;
    }
    uint64_t address = take_number(formats, in, formats->long_bytes);
    struct tkl_str function = tkl_kernel_function(&formats->addresses, address);
    if (is_one_of(kind, "sSfF") && function.size)
        tkl_buffer_put_str(&formats->message, function);
    else
        tkl_buffer_printf(&formats->message, "0x%" PRIx64, address);
}

static void put_number(struct tkl_buffer *out, char conversion, uint64_t value, size_t size)
{
    if (conversion == 'c')
        tkl_buffer_put_u8(out, (uint8_t)value);
    else if (conversion == 'd' || conversion == 'i')
        tkl_buffer_printf(out, "%" PRId64, tkl_sign_extend(value, size));
    else if (conversion == 'u')
        tkl_buffer_printf(out, "%" PRIu64, value);
    else
        tkl_buffer_printf(out, conversion == 'o' ? "%" PRIo64 : "%" PRIx64, value);
}

static char take_letter(struct tkl_cursor *format)
{
    return (char)tkl_cursor_u8(format);
}

static bool is_letter_next(const struct tkl_cursor *format)
{
    return tkl_cursor_left(format) &&
           ((unsigned)(*format->at | 0x20) - 'a' < 26 || (unsigned)*format->at - '0' < 10);
}

// Takes what follows a percent sign.
static void convert(struct tkl_event_formats *formats, struct tkl_cursor *format,
                    struct tkl_cursor *in)
{
    size_t size = 4;
    char c = take_letter(format);
    for (char before = 0; is_one_of(c, "-+ #.*0123456789hlLzZt");
         before = c, c = take_letter(format)) {
        if (c == '*')
            take_number(formats, in, 4);
        else if (c == 'h')
            size = before == 'h' ? 1 : 2;
        else if (is_one_of(c, "lLzZt"))
            size = c == 'L' || before == 'l' ? 8 : formats->long_bytes;
    }
    if (c == 's') {
        put_string(&formats->message, in);
    } else if (c == 'p') {
        put_pointer(formats, in, (char)(is_letter_next(format) ? *format->at : 0));
        while (is_letter_next(format))
            take_letter(format);
    } else if (is_one_of(c, "cdiouxX")) {
        size = c == 'c' ? 1 : size;
        put_number(&formats->message, c, take_number(formats, in, size), size);
    } else {
        tkl_buffer_put_u8(&formats->message, '%');
    }
}

struct tkl_str tkl_printk_expand(struct tkl_event_formats *formats, uint64_t format_address,
                                 struct tkl_str arguments)
{
    struct tkl_cursor format =
        tkl_cursor_of(tkl_kernel_string(&formats->addresses, format_address));
    struct tkl_cursor in = tkl_cursor_of(arguments);
    formats->message.size = 0;
    while (tkl_cursor_left(&format) && !in.failed) {
        char c = take_letter(&format);
        if (c == '%')
            convert(formats, &format, &in);
        else
            tkl_buffer_put_u8(&formats->message, (uint8_t)c);
    }
    return tkl_buffer_str(&formats->message);
}
