#include "os/escape.h"

#include <math.h>

#include "base/decimal.h"
#include "base/text.h"
#include "os/path.h"
#include "os/terminal.h"

static const char *short_escape(int32_t character)
{
    return character == '\t' ? "\\t" : character == '\n' ? "\\n" : character == '\r' ? "\\r" : NULL;
}

// These would let a name turn round the text that follows it.
static bool changes_direction(int32_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

// Copies up to the first byte that is a control, is not ASCII, or is one of the two.
static void copy_plain(struct tkl_buffer *out, struct tkl_str *text, uint8_t first, uint8_t second)
{
    size_t size = 0;
    for (; size < text->size; size++) {
        uint8_t byte = (uint8_t)text->data[size];
        if (byte < 0x20 || byte >= 0x7f || byte == first || byte == second)
            break;
    }
    tkl_buffer_put(out, text->data, size);
    *text = tkl_str_skip(*text, size);
}

size_t tkl_escape_terminal(struct tkl_buffer *out, struct tkl_str text, size_t max_columns)
{
    size_t columns = text.size;
    if (text.size < max_columns) // so it has room for that much, and an ellipsis
        copy_plain(out, &text, 0, 0);
    columns -= text.size;
    size_t fitting_size = out->size, fitting_columns = columns;
    while (text.size) {
        const char *start = text.data;
        size_t before = out->size, left = text.size;
        int32_t character = tkl_text_take(&text);
        int width = character < 0 || changes_direction(character)
                        ? -1
                        : tkl_terminal_width((uint32_t)character);
        if (width >= 0)
            tkl_buffer_put(out, start, left - text.size);
        else if (short_escape(character))
            tkl_buffer_put(out, short_escape(character), 2);
        else if (character < 0x80)
            tkl_buffer_printf(out, "\\x%02x", (uint8_t)*start);
        else
            tkl_buffer_printf(out, "\\u%04x", character);
        columns += width >= 0 ? (size_t)width : out->size - before;
        if (columns > max_columns) {
            out->size = fitting_size;
            tkl_buffer_put_str(out, TKL_STR("…"));
            return fitting_columns + 1;
        }
        if (columns < max_columns) {
            fitting_size = out->size;
            fitting_columns = columns;
        }
    }
    return columns;
}

void tkl_escape_tsv(struct tkl_buffer *out, struct tkl_str text)
{
    for (copy_plain(out, &text, '\\', 0); text.size; copy_plain(out, &text, '\\', 0)) {
        const char *escape = text.data[0] == '\\' ? "\\\\" : short_escape(text.data[0]);
        tkl_buffer_put(out, escape ? escape : text.data, escape ? 2 : 1);
        text = tkl_str_skip(text, 1);
    }
}

void tkl_escape_csv(struct tkl_buffer *out, struct tkl_str text)
{
    bool formula = text.size && text.data[0] && strchr("=+-@\t\r", text.data[0]);
    bool quoted = formula || !text.size; // which tells empty text from NULL
    for (size_t i = 0; i < text.size && !quoted; i++)
        quoted = text.data[i] == '"' || text.data[i] == ',' || text.data[i] == ';' ||
                 (uint8_t)text.data[i] < 0x20;
    if (!quoted) {
        tkl_buffer_put_str(out, text);
        return;
    }
    tkl_buffer_put(out, "\"'", formula ? 2 : 1);
    for (size_t i = 0; i < text.size; i++)
        tkl_buffer_put(out, text.data[i] == '"' ? "\"\"" : &text.data[i],
                       text.data[i] == '"' ? 2 : 1);
    tkl_buffer_put_u8(out, '"');
}

void tkl_escape_json(struct tkl_buffer *out, struct tkl_str text)
{
    tkl_buffer_put_u8(out, '"');
    for (copy_plain(out, &text, '"', '\\'); text.size; copy_plain(out, &text, '"', '\\')) {
        int32_t character = tkl_text_take(&text);
        if (character == '"' || character == '\\')
            tkl_buffer_put(out, (char[]){'\\', (char)character}, 2);
        else if (short_escape(character))
            tkl_buffer_put(out, short_escape(character), 2);
        else if ((character >= 0 && character < 0xa0) || changes_direction(character))
            tkl_buffer_printf(out, "\\u%04x", character);
        else
            tkl_text_put_code_point(out, (uint32_t)character);
    }
    tkl_buffer_put_u8(out, '"');
}

void tkl_escape_path(struct tkl_buffer *out, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._" TKL_PATH_SEPARATORS;
    const char *quote = path[strspn(path, plain)] ? TKL_PATH_QUOTE : "";
    tkl_buffer_printf(out, "%s%s", quote, path[0] == '-' ? "./" : "");
    for (; *path; path++)
        tkl_buffer_put_str(out, *path == *quote ? TKL_STR("'\\''") : (struct tkl_str){path, 1});
    tkl_buffer_put_str(out, tkl_str_of(quote));
}

void tkl_escape_json_real(struct tkl_buffer *out, double value, bool is_single)
{
    if (isfinite(value))
        tkl_decimal_put_real(out, value, is_single);
    else
        tkl_escape_json(out, tkl_str_of(isnan(value) ? "NaN"
                                        : value > 0  ? "Infinity"
                                                     : "-Infinity"));
}

void tkl_escape_xml(struct tkl_buffer *out, struct tkl_str printable)
{
    for (size_t i = 0; i < printable.size; i++) {
        if (strchr("<>&\"'", printable.data[i]))
            tkl_buffer_printf(out, "&#%d;", printable.data[i]);
        else
            tkl_buffer_put_u8(out, (uint8_t)printable.data[i]);
    }
}
