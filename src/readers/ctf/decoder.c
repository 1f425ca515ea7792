#include "readers/ctf/decoder.h"

#include "base/cursor.h"

static const uint8_t *byte_at(const struct tkl_ctf_decoder *in, uint64_t at)
{
    return in->bytes + (in->packet_start + (int64_t)(at / 8));
}

// These two give a number in the top bits, which leaves one shift to extend its sign.

static uint64_t load_bits(const uint8_t *bytes, unsigned skipped, const struct tkl_ctf_field *field)
{
    uint64_t first = tkl_load(bytes, 8), ninth = bytes[8];
    if (field->is_big)
        return tkl_swap_bytes(first) << skipped | ninth >> (8 - skipped);
    return (first >> skipped | ninth << 1 << (63 - skipped)) << field->unused_bits;
}

static TKL_COLD uint64_t reverse_bits(uint64_t top, unsigned unused_bits)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < 64; i++, top >>= 1)
        reversed = reversed << 1 | (top & 1);
    return reversed << unused_bits;
}

static TKL_INLINE uint64_t keep_number(struct tkl_ctf_decoder *in,
                                       const struct tkl_ctf_field *field, uint64_t top,
                                       unsigned unused_bits)
{
    uint64_t bits = field->is_signed ? (uint64_t)((int64_t)top >> unused_bits) : top >> unused_bits;
    in->slots[field->slot] = bits;
    if (field->roles & 1 << TKL_CTF_TIME)
        in->roles[TKL_CTF_TIME] = tkl_ctf_extend_time(in->roles[TKL_CTF_TIME], bits, unused_bits);
    for (unsigned roles = field->roles & ~(1U << TKL_CTF_TIME); roles; roles &= roles - 1)
        in->roles[tkl_lowest_bit(roles)] = bits;
    return bits;
}

static enum tkl_ctf_outcome take_varint(struct tkl_ctf_decoder *in, struct tkl_ctf_value *value)
{
    const uint8_t *bytes = byte_at(in, in->at);
    size_t left = (in->end - in->at) / 8;
    struct tkl_cursor cursor = tkl_cursor_over(bytes, left, 0);
    uint64_t bits = tkl_cursor_varint(&cursor);
    if (cursor.failed)
        return left < TKL_VARINT_MAX ? TKL_CTF_SHORT : TKL_CTF_TOO_WIDE;
    unsigned size = (unsigned)(cursor.at - bytes), unused_bits = 64 - TKL_MIN(7 * size, 64);
    uint8_t highest = value->field->is_signed ? 0x7f : 1; // all that a tenth byte may hold
    if (size == TKL_VARINT_MAX && bytes[size - 1] && bytes[size - 1] != highest)
        return TKL_CTF_TOO_WIDE;
    value->bits = keep_number(in, value->field, bits << unused_bits, unused_bits);
    in->at += 8 * size;
    return TKL_CTF_DECODED;
}

// The bytes before the first zero of the text's width, or all of them.
static TKL_INLINE size_t text_size(const uint8_t *text, size_t size, size_t width)
{
    size_t at = 0;
    if (TKL_UNLIKELY(width > 1)) {
        while (at + width <= size && tkl_load(text + at, width))
            at += width;
        return at;
    }
    // Most text is too short to repay a call.
    for (; at < size; at += 8) {
        uint64_t word = tkl_load(text + at, 8);
        uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
        if (zeros)
            return TKL_MIN(at + tkl_lowest_bit(zeros) / 8, size);
    }
    return size;
}

static uint64_t length_of(const struct tkl_ctf_decoder *in, const struct tkl_ctf_field *field)
{
    return field->source ? in->slots[field->source] : field->type->length;
}

// Returns how many bytes the field takes, which may be more than are left.
static TKL_INLINE uint64_t find_bytes(const struct tkl_ctf_decoder *in, uint64_t at,
                                      struct tkl_ctf_value *value)
{
    const struct tkl_ctf_field *field = value->field;
    const uint8_t *bytes = byte_at(in, at);
    size_t left = (in->end - at) / 8, width = field->type->bits / 8;
    uint64_t length = field->method == TKL_CTF_STRING ? left : length_of(in, field);
    size_t size = TKL_MIN(length, left);
    if (field->method != TKL_CTF_BLOB)
        size = text_size(bytes, size, width);
    value->start = (uint32_t)(bytes - in->bytes);
    value->size = (uint32_t)size;
    return field->method == TKL_CTF_STRING ? size + width : length;
}

static enum tkl_ctf_outcome take_fields(struct tkl_ctf_decoder *in,
                                        const struct tkl_ctf_field *field, size_t count);

static enum tkl_ctf_outcome take_elements(struct tkl_ctf_decoder *in,
                                          const struct tkl_ctf_field *array)
{
    enum tkl_ctf_outcome outcome = TKL_CTF_DECODED;
    for (uint64_t left = length_of(in, array); left && !outcome; left--) {
        uint64_t start = in->at;
        outcome = in->values->count > in->max_values ? TKL_CTF_TOO_MANY
                                                     : take_fields(in, array + 1, array->span - 1U);
        if (in->at == start)
            break; // elements of no bits hold nothing, however many there are
    }
    return outcome;
}

static enum tkl_ctf_outcome take_option(struct tkl_ctf_decoder *in,
                                        const struct tkl_ctf_field *variant)
{
    uint64_t selector = in->slots[variant->source];
    for (size_t i = 0; i < variant->choice_count; i++) {
        const struct tkl_ctf_choice *choice = &variant->choices[i];
        if (tkl_ctf_within(selector, choice->low, choice->high))
            return take_fields(in, variant + choice->option, variant[choice->option].span);
    }
    return variant->type->is_optional ? TKL_CTF_DECODED : TKL_CTF_NO_OPTION;
}

// A field that moves the decoder itself. Its value is the last so far.
static enum tkl_ctf_outcome take_complex(struct tkl_ctf_decoder *in,
                                         const struct tkl_ctf_field *field)
{
    if (field->method == TKL_CTF_VARINT)
        return take_varint(in, &in->values->items[in->values->count - 1]);
    if (field->method == TKL_CTF_ARRAY)
        return take_elements(in, field);
    in->values->count--; // the option stands in for it
    return take_option(in, field);
}

// Takes simple fields up to `end`, or up to and with the start of a complex one, which it returns.
// There is room for their values. NULL if the bits run out.
static TKL_INLINE const struct tkl_ctf_field *take_run(struct tkl_ctf_decoder *in,
                                                       const struct tkl_ctf_field *field,
                                                       const struct tkl_ctf_field *end)
{
    struct tkl_ctf_value *value = in->values->items + in->values->count;
    uint64_t at = in->at, limit = in->end;
    for (; field < end; field++) {
        at = (at + field->alignment_mask) & ~(uint64_t)field->alignment_mask;
        if (TKL_UNLIKELY(at > limit))
            return NULL;
        value->field = field;
        unsigned unused = field->unused_bits;
        if (field->method == TKL_CTF_WHOLE_BYTES) {
            value->bits = keep_number(in, field, tkl_load(byte_at(in, at), 8) << unused, unused);
            at += 64 - unused;
        } else if (field->method <= TKL_CTF_REAL) {
            uint64_t top = load_bits(byte_at(in, at), at % 8, field);
            if (TKL_UNLIKELY(field->type->is_reversed))
                top = reverse_bits(top, unused);
            value->bits = keep_number(in, field, top, unused);
            at += 64 - unused;
        } else if (field->method >= TKL_CTF_STRING && field->method <= TKL_CTF_BLOB) {
            uint64_t size = find_bytes(in, at, value);
            if (TKL_UNLIKELY(size > (limit - at) / 8))
                return NULL;
            at += 8 * size;
        } else if (field->method != TKL_CTF_STRUCT) {
            value++;
            break;
        }
        value++;
    }
    in->at = at;
    in->values->count = (size_t)(value - in->values->items);
    return at <= limit ? field : NULL;
}

static enum tkl_ctf_outcome take_fields(struct tkl_ctf_decoder *in,
                                        const struct tkl_ctf_field *field, size_t count)
{
    for (const struct tkl_ctf_field *end = field + count; field < end; field += field->span) {
        if (!tkl_array_reserve(in->values, in->values->count + count))
            return TKL_CTF_NO_MEMORY;
        field = take_run(in, field, end);
        if (!field)
            return TKL_CTF_SHORT;
        if (field == end)
            break;
        enum tkl_ctf_outcome outcome = take_complex(in, field);
        if (outcome)
            return outcome;
    }
    return TKL_CTF_DECODED;
}

enum tkl_ctf_outcome tkl_ctf_decode(struct tkl_ctf_decoder *in, struct tkl_ctf_layout layout)
{
    return take_fields(in, layout.fields, layout.count);
}
