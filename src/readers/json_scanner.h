// Takes JSON's tokens from text in memory. Like a cursor, a scanner remembers its first fault and
// then yields nothing more, so a caller reads a whole value and checks once:
//
//     for (bool more = tkl_json_enter(in, '}'); more; more = tkl_json_next(in, '}')) {
//         struct tkl_str key = tkl_json_key(in);
//         tkl_json_skip(in);
//     }
//
// It allows what hand-written tracers write: a comma before a closing bracket, NaN and infinities,
// and in strings control characters and backslashes that escape nothing.
#pragma once

#include "base/array.h"
#include "base/text_marks.h"
#include "readers/json_number.h"

#define TKL_JSON_MAX_DEPTH 256

// Fill `bytes`, then mark it. A zeroed one is empty.
struct tkl_json_text {
    struct tkl_buffer bytes;
    size_t line_feeds;
    struct tkl_text_marks marks;
    TKL_ARRAY(uint64_t) mark_words;
    TKL_ARRAY(char) unescaped; // a string with escapes is decoded to its own offset here
};

void tkl_json_text_deinit(struct tkl_json_text *text);
// Needed after every change of `bytes`. False when memory runs out.
bool tkl_json_text_mark(struct tkl_json_text *text);

struct tkl_json_scanner {
    const char *data; // zeroes follow it
    size_t at, size;
    struct tkl_text_marks marks;
    char *unescaped;
    unsigned depth;
    const char *fault; // or NULL
    size_t fault_at;
};

static inline struct tkl_json_scanner tkl_json_scan(const struct tkl_json_text *text, size_t at)
{
    return (struct tkl_json_scanner){(const char *)text->bytes.data, at, text->bytes.size,
                                     text->marks, text->unescaped.items};
}

static inline void tkl_json_fail(struct tkl_json_scanner *in, const char *fault)
{
    if (!in->fault) {
        in->fault = fault;
        in->fault_at = in->at;
    }
    in->at = in->size;
}

// How far the scanner got.
static inline size_t tkl_json_reach(const struct tkl_json_scanner *in)
{
    return in->fault ? in->fault_at : in->at;
}

// Whether the only fault is that the text ended.
static inline bool tkl_json_is_cut(const struct tkl_json_scanner *in)
{
    return in->fault && in->fault_at == in->size;
}

// Moves to the next token and returns its first byte, or 0 at the end.
static TKL_INLINE char tkl_json_peek(struct tkl_json_scanner *in)
{
    if (TKL_LIKELY((uint8_t)in->data[in->at] > ' '))
        return in->data[in->at];
    if ((uint8_t)in->data[in->at + 1] > ' ')
        return in->data[++in->at];
    in->at = tkl_text_next_mark(in->marks.solids, in->at);
    return in->data[in->at];
}

static TKL_INLINE bool tkl_json_take(struct tkl_json_scanner *in, char wanted)
{
    if (tkl_json_peek(in) != wanted)
        return false;
    in->at++;
    return true;
}

// Takes `text`, of up to a block, if it is at the scanner's very place.
static TKL_INLINE bool tkl_json_take_exactly(struct tkl_json_scanner *in, struct tkl_str text)
{
    if (memcmp(in->data + in->at, text.data, text.size) != 0)
        return false;
    in->at += text.size;
    return true;
}

// Appends what the escape stands for, and returns its own size, which is never less. A zero must
// follow the text.
size_t tkl_json_put_escape(struct tkl_buffer *out, const char *escape);

// For tkl_json_string: one with escapes, or with no end.
struct tkl_str tkl_json_escaped_string(struct tkl_json_scanner *in);

// The scanner must be at a quote. The result lasts as long as the text, and is followed by a quote.
static TKL_INLINE struct tkl_str tkl_json_string(struct tkl_json_scanner *in)
{
    size_t start = in->at + 1, end = tkl_text_next_mark(in->marks.quotes, start);
    if (TKL_UNLIKELY(in->data[end] != '"'))
        return tkl_json_escaped_string(in);
    in->at = end + 1;
    return (struct tkl_str){in->data + start, end - start};
}

// Also takes the colon.
static TKL_INLINE struct tkl_str tkl_json_key(struct tkl_json_scanner *in)
{
    if (TKL_UNLIKELY(tkl_json_peek(in) != '"')) {
        tkl_json_fail(in, "expected a key in double quotes");
        return TKL_STR("");
    }
    struct tkl_str key = tkl_json_string(in);
    if (TKL_UNLIKELY(!tkl_json_take(in, ':')))
        tkl_json_fail(in, "expected a colon after a key");
    return key;
}

// Takes the closing bracket, if it is next.
static TKL_INLINE bool tkl_json_leave(struct tkl_json_scanner *in, char closer)
{
    if (!tkl_json_take(in, closer))
        return false;
    in->depth--;
    return true;
}

// The scanner must be at the opening bracket. True if there is a first member or element.
static TKL_INLINE bool tkl_json_enter(struct tkl_json_scanner *in, char closer)
{
    if (TKL_UNLIKELY(++in->depth > TKL_JSON_MAX_DEPTH)) {
        tkl_json_fail(in, "values nest more than 256 deep");
        return false;
    }
    in->at++;
    return !tkl_json_leave(in, closer);
}

// True if there is another.
static TKL_INLINE bool tkl_json_next(struct tkl_json_scanner *in, char closer)
{
    if (tkl_json_take(in, ','))
        return !tkl_json_leave(in, closer);
    if (TKL_UNLIKELY(!tkl_json_leave(in, closer)))
        tkl_json_fail(in, closer == '}' ? "expected a comma or `}`" : "expected a comma or `]`");
    return false;
}

// Takes a number, or nothing if none is next.
static TKL_INLINE struct tkl_json_number tkl_json_number(struct tkl_json_scanner *in)
{
    tkl_json_peek(in);
    struct tkl_json_number number = tkl_json_number_at(in->data + in->at);
    in->at += number.text.size;
    return number;
}

// Takes any value but an object or an array. The result has no key.
struct tkl_arg tkl_json_scalar(struct tkl_json_scanner *in);

// Takes any value.
void tkl_json_skip(struct tkl_json_scanner *in);

// Finds the end of a value by its brackets and quotes alone, so that the value need be neither in
// memory nor well formed. A zeroed one is at the start of a value.
struct tkl_json_bracket_counter {
    size_t depth;
    bool in_string, escaped;
};

// Takes a byte. True if it is a comma or a closing bracket that lies outside the value.
static inline bool tkl_json_ends_value(struct tkl_json_bracket_counter *counter, char byte)
{
    if (counter->in_string) {
        counter->in_string = counter->escaped || byte != '"';
        counter->escaped = !counter->escaped && byte == '\\';
        return false;
    }
    bool closes = byte == '}' || byte == ']';
    if (!counter->depth && (closes || byte == ','))
        return true;
    counter->in_string = byte == '"';
    counter->depth += (size_t)((byte == '{' || byte == '[') - closes);
    return false;
}
