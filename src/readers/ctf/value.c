#include "readers/ctf/value.h"

#include "base/text.h"

static uint32_t code_unit(const char *at, size_t width, bool is_big)
{
    uint64_t unit = tkl_load(at, width);
    return (uint32_t)(is_big ? tkl_swap_bytes(unit) >> (64 - 8 * width) : unit);
}

struct tkl_str tkl_ctf_bytes(const struct tkl_ctf_value *value, const uint8_t *bytes,
                             struct tkl_buffer *spare)
{
    struct tkl_str text = {(const char *)bytes + value->start, value->size};
    size_t width = value->field->type->bits / 8;
    if (TKL_LIKELY(width <= 1))
        return text;
    spare->size = 0;
    for (size_t at = 0; at < text.size; at += width) {
        uint32_t unit = code_unit(text.data + at, width, value->field->is_big);
        uint32_t next = at + width < text.size
                            ? code_unit(text.data + at + width, width, value->field->is_big)
                            : 0;
        if (unit >> 10 == 0x36 && next >> 10 == 0x37) { // a surrogate pair
            unit = 0x10000 + ((unit & 0x3ff) << 10) + (next & 0x3ff);
            at += width;
        }
        tkl_text_put_code_point(spare, unit);
    }
    return tkl_buffer_str(spare);
}

double tkl_ctf_real(const struct tkl_ctf_value *value)
{
    const struct tkl_ctf_type *type = value->field->type;
    if (type->kind != TKL_CTF_REAL)
        return type->is_signed ? (double)(int64_t)value->bits : (double)value->bits;
    return type->bits == 32 ? tkl_float_from_bits((uint32_t)value->bits)
                            : tkl_real_from_bits(value->bits);
}

struct tkl_str tkl_ctf_label(const struct tkl_ctf_value *value)
{
    const struct tkl_ctf_range *range = value->field->type->labels;
    while (range && !tkl_ctf_within(value->bits, range->low, range->high))
        range = range->next;
    return range ? range->label : (struct tkl_str){0};
}

static bool is_label(const struct tkl_ctf_range *range, const char *label, uint64_t value)
{
    return range && range->low == value && range->high == value && tkl_str_is(range->label, label);
}

bool tkl_ctf_is_bool(const struct tkl_ctf_type *type)
{
    return type->is_bool || (is_label(type->labels, "false", 0) &&
                             is_label(type->labels->next, "true", 1) && !type->labels->next->next);
}
