#include "model/column.h"

#include "base/match.h"

enum {
    HAS_OUTLIERS = 0x10,
    SMALLEST_SECTION = 512, // below this, a section's own Huffman table costs more than it saves
};

void tkl_payload_deinit(struct tkl_payload *out)
{
    tkl_buffer_deinit(&out->bytes);
    free(out->outliers.items);
}

void tkl_payload_clear(struct tkl_payload *out)
{
    out->bytes.size = 0;
    out->cut_count = 0;
}

void tkl_payload_cut(struct tkl_payload *out)
{
    size_t previous = out->cut_count ? out->cuts[out->cut_count - 1] : 0;
    if (out->bytes.size - previous >= SMALLEST_SECTION && out->cut_count < TKL_COUNT_OF(out->cuts))
        out->cuts[out->cut_count++] = out->bytes.size;
}

void tkl_payload_append_cuts(struct tkl_payload *out)
{
    tkl_buffer_put(&out->bytes, out->cuts, out->cut_count * sizeof *out->cuts);
    tkl_buffer_put_u8(&out->bytes, (uint8_t)out->cut_count);
}

bool tkl_payload_restore(struct tkl_payload *out, struct tkl_str with_cuts)
{
    tkl_payload_clear(out);
    out->cut_count = (uint8_t)with_cuts.data[with_cuts.size - 1];
    size_t size = with_cuts.size - 1 - out->cut_count * sizeof *out->cuts;
    memcpy(out->cuts, with_cuts.data + size, out->cut_count * sizeof *out->cuts);
    tkl_buffer_put(&out->bytes, with_cuts.data, size);
    return !out->bytes.failed;
}

static uint64_t all_ones(unsigned width)
{
    return width < 8 ? (UINT64_C(1) << 8 * width) - 1 : UINT64_MAX;
}

struct census {
    unsigned width;     // that holds every value
    size_t outliers[4]; // by width: how many values are all ones in it, or more
};

TKL_VECTORIZED static struct census take_census(const uint64_t *values, size_t count)
{
    uint64_t any = 0;
    size_t over1 = 0, over2 = 0, over3 = 0;
    for (size_t i = 0; i < count; i++) {
        any |= values[i];
        over1 += values[i] >= 0xff;
        over2 += values[i] >= 0xffff;
        over3 += values[i] >= 0xffffff;
    }
    return (struct census){any ? tkl_highest_bit(any) / 8 + 1 : 0, {0, over1, over2, over3}};
}

TKL_VECTORIZED static void write_plane(uint8_t *restrict plane, const uint64_t *restrict values,
                                       size_t count, uint64_t ceiling, unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(TKL_MIN(values[i], ceiling) >> shift);
}

static void write_planes(struct tkl_payload *out, const uint64_t *values, size_t count,
                         unsigned width)
{
    for (unsigned i = 0; i < width; i++) {
        uint8_t *plane = tkl_buffer_reserve(&out->bytes, count);
        if (!plane)
            return;
        write_plane(plane, values, count, all_ones(width), 8 * i);
        out->bytes.size += count;
        tkl_payload_cut(out);
    }
}

// Which of up to 64 values may be outliers, going by their last plane.
static uint64_t suspects(const uint8_t *plane, size_t left)
{
    if (left >= 64)
        return tkl_match_byte(plane, 0xff);
    uint8_t padded[64] = {0};
    memcpy(padded, plane, left);
    return tkl_match_byte(padded, 0xff);
}

static void write_outliers(struct tkl_payload *out, const uint64_t *values, size_t count,
                           unsigned width, const struct census *census)
{
    if (out->bytes.failed || !tkl_array_reserve(&out->outliers, count + 1)) {
        out->bytes.failed = true;
        return;
    }
    const uint8_t *plane = out->bytes.data + out->bytes.size - count;
    uint64_t *outliers = out->outliers.items;
    uint64_t mark = all_ones(width);
    size_t found = 0;
    for (size_t i = 0; i < count; i += 64) {
        for (uint64_t bits = suspects(plane + i, count - i); bits; bits &= bits - 1) {
            uint64_t value = values[i + tkl_lowest_bit(bits)];
            outliers[found] = value - mark;
            found += value >= mark;
        }
    }
    tkl_buffer_put_varint(&out->bytes, found);
    tkl_buffer_put_u8(&out->bytes, (uint8_t)census->width);
    write_planes(out, outliers, found, census->width);
}

void tkl_column_pack(struct tkl_payload *out, const uint64_t *values, size_t count)
{
    struct census census = take_census(values, count);
    unsigned width = census.width;
    size_t best = count * width;
    for (unsigned narrow = 1; narrow < TKL_MIN(census.width, 4); narrow++) {
        // An outlier is charged extra, for it is also slower.
        size_t size = count * narrow + census.outliers[narrow] * (census.width + 1);
        if (size < best) {
            best = size;
            width = narrow;
        }
    }
    tkl_buffer_put_u8(&out->bytes, (uint8_t)(width < census.width ? width | HAS_OUTLIERS : width));
    write_planes(out, values, count, width);
    if (width < census.width)
        write_outliers(out, values, count, width, &census);
}

TKL_VECTORIZED static void join_planes(uint64_t *restrict values, const uint8_t *restrict planes,
                                       size_t count, unsigned width)
{
    if (width == 0) {
        memset(values, 0, count * sizeof *values);
    } else if (width == 1) {
        for (size_t i = 0; i < count; i++)
            values[i] = planes[i];
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = (uint16_t)(planes[i] | planes[count + i] << 8);
    }
    for (unsigned plane = 2; plane < width; plane++) {
        for (size_t i = 0; i < count; i++)
            values[i] |= (uint64_t)planes[plane * count + i] << 8 * plane;
    }
}

// Returns the last plane, or NULL.
static const uint8_t *read_planes(struct tkl_cursor *in, uint64_t *values, size_t count,
                                  unsigned width)
{
    if (width > 8)
        tkl_cursor_fail(in);
    const uint8_t *planes = tkl_cursor_bytes(in, count * width);
    if (in->failed || !count)
        return NULL;
    join_planes(values, planes, count, width);
    return width ? planes + count * (width - 1) : NULL;
}

void tkl_column_unpack(struct tkl_cursor *in, uint64_t *values, uint64_t *spare, size_t count)
{
    unsigned form = tkl_cursor_u8(in);
    unsigned width = form & ~HAS_OUTLIERS;
    const uint8_t *plane = read_planes(in, values, count, width);
    if (!(form & HAS_OUTLIERS))
        return;
    size_t outliers = tkl_cursor_varint(in);
    if (!plane || outliers > count) {
        tkl_cursor_fail(in);
        return;
    }
    read_planes(in, spare, outliers, tkl_cursor_u8(in));
    uint64_t mark = all_ones(width);
    size_t used = 0;
    for (size_t i = 0; i < count && !in->failed; i += 64) {
        for (uint64_t bits = suspects(plane + i, count - i); bits; bits &= bits - 1) {
            uint64_t *value = &values[i + tkl_lowest_bit(bits)];
            if (*value == mark && used++ < outliers)
                *value += spare[used - 1];
        }
    }
    if (used != outliers)
        tkl_cursor_fail(in);
}

void tkl_column_skip(struct tkl_cursor *in, size_t count)
{
    unsigned form = tkl_cursor_u8(in);
    tkl_cursor_bytes(in, count * (form & ~HAS_OUTLIERS));
    if (form & HAS_OUTLIERS) {
        uint64_t outliers = tkl_cursor_varint(in);
        tkl_cursor_bytes(in, TKL_MIN(outliers, count) * tkl_cursor_u8(in));
    }
}
