#include "base/text.h"

static bool is_character(uint32_t code_point)
{
    return code_point < 0xd800 || (code_point >= 0xe000 && code_point < 0x110000);
}

void tkl_text_put_code_point(struct tkl_buffer *out, uint32_t code_point)
{
    if (code_point < 0x80) {
        tkl_buffer_put_u8(out, (uint8_t)code_point);
        return;
    }
    if (!is_character(code_point))
        code_point = 0xfffd;
    unsigned trailing = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    tkl_buffer_put_u8(out, (uint8_t)((0xff80 >> trailing) | (code_point >> 6 * trailing)));
    while (trailing--)
        tkl_buffer_put_u8(out, (uint8_t)(0x80 | ((code_point >> 6 * trailing) & 0x3f)));
}

// Takes the ASCII at the front, four characters at a time, and returns its size in UTF-16.
static size_t put_ascii(struct tkl_buffer *out, struct tkl_str utf16)
{
    uint8_t *room = tkl_buffer_reserve(out, utf16.size / 2);
    size_t i = 0;
    for (; room && i + 8 <= utf16.size; i += 8) {
        uint64_t units = tkl_load(utf16.data + i, 8);
        if (units & 0xff80ff80ff80ff80)
            break;
        units |= units >> 8;
        tkl_store(room + i / 2, (units & 0xffff) | (units >> 16 & 0xffff0000), 4);
    }
    out->size += i / 2;
    return i;
}

void tkl_text_put_utf16(struct tkl_buffer *out, struct tkl_str utf16)
{
    for (size_t i = put_ascii(out, utf16); i + 2 <= utf16.size; i += 2) {
        uint32_t unit = (uint32_t)tkl_load(utf16.data + i, 2);
        uint32_t next = i + 4 <= utf16.size ? (uint32_t)tkl_load(utf16.data + i + 2, 2) : 0;
        if (unit >> 10 == 0x36 && next >> 10 == 0x37) {
            unit = tkl_text_join_surrogates(unit, next);
            i += 2;
        }
        tkl_text_put_code_point(out, unit);
    }
}

void tkl_text_put_hex(struct tkl_buffer *out, struct tkl_str bytes)
{
    uint8_t *restrict room = tkl_buffer_reserve(out, 2 * bytes.size);
    if (!room)
        return;
    for (size_t i = 0; i < bytes.size; i++) { // arithmetic vectorizes, where a table would not
        uint8_t high = (uint8_t)bytes.data[i] >> 4, low = bytes.data[i] & 15;
        room[2 * i] = (uint8_t)(high + (high < 10 ? '0' : 'a' - 10));
        room[2 * i + 1] = (uint8_t)(low + (low < 10 ? '0' : 'a' - 10));
    }
    out->size += 2 * bytes.size;
}

int32_t tkl_text_take(struct tkl_str *text)
{
    static const uint32_t shortest_form[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text->data;
    *text = tkl_str_skip(*text, 1);
    if (bytes[0] < 0x80)
        return bytes[0];
    size_t trailing = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || trailing > text->size)
        return -1;
    uint32_t code_point = bytes[0] & (0x3fu >> trailing);
    for (size_t i = 1; i <= trailing; i++) {
        if (bytes[i] >> 6 != 2)
            return -1;
        code_point = code_point << 6 | (bytes[i] & 0x3f);
    }
    if (code_point < shortest_form[trailing] || !is_character(code_point))
        return -1;
    *text = tkl_str_skip(*text, trailing);
    return (int32_t)code_point;
}
