// Encodings of text. Everything inside tickline is UTF-8, though a trace may hold invalid bytes.
#pragma once

#include "base/buffer.h"

#define TKL_REPLACEMENT_CHARACTER "\xef\xbf\xbd"

// Editors and shells on Windows put one at the start of UTF-8.
static inline struct tkl_str tkl_text_skip_byte_order_mark(struct tkl_str text)
{
    struct tkl_str mark = TKL_STR("\xef\xbb\xbf");
    return tkl_str_starts(text, mark) ? tkl_str_skip(text, mark.size) : text;
}

static inline uint32_t tkl_text_join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

// Appends UTF-16LE as UTF-8. A surrogate with no partner becomes U+FFFD.
void tkl_text_put_utf16(struct tkl_buffer *out, struct tkl_str utf16);

// Appends a code point as UTF-8, or U+FFFD for a number that is not a character.
void tkl_text_put_code_point(struct tkl_buffer *out, uint32_t code_point);

// Appends two lower-case hex digits for each byte.
void tkl_text_put_hex(struct tkl_buffer *out, struct tkl_str bytes);

// Takes one character from the front of `text`, which must not be empty. Returns -1, having taken
// one byte, where the text is not valid UTF-8.
int32_t tkl_text_take(struct tkl_str *text);
