#include "readers/tracedat/part.h"

#include <zlib.h>
#include <zstd.h>

#include "readers/expansion.h"

#define MAX_TEXT_BYTES 512
#define MAX_RATIO 65536 // beyond what either compression reaches

struct tkl_str tkl_tracedat_read(struct tkl_tracedat *dat, int64_t offset, uint64_t size,
                                 struct tkl_buffer *out)
{
    out->size = 0;
    size = offset < dat->file.size_bytes ? TKL_MIN(size, (uint64_t)(dat->file.size_bytes - offset))
                                         : 0;
    uint8_t *room = size ? tkl_buffer_reserve(out, size) : NULL;
    struct tkl_error err;
    if (room && !tkl_file_read_at(&dat->file, offset, room, size, &out->size, &err))
        tkl_builder_fail(dat->builder, &err);
    tkl_builder_allocated(dat->builder, !out->failed);
    return tkl_buffer_str(out);
}

static bool decompress(struct tkl_tracedat *dat, struct tkl_str packed, uint8_t *room, size_t size)
{
    if (dat->compression == TKL_TRACEDAT_ZLIB) {
        uLongf got = (uLongf)size; // the format gives both sizes in 32 bits
        int status = uncompress(room, &got, (const Bytef *)packed.data, (uLong)packed.size);
        return tkl_builder_allocated(dat->builder, status != Z_MEM_ERROR) && status == Z_OK &&
               got == size;
    }
    if (!dat->zstd)
        dat->zstd = ZSTD_createDCtx();
    return tkl_builder_allocated(dat->builder, dat->zstd != NULL) &&
           ZSTD_decompressDCtx(dat->zstd, room, size, packed.data, packed.size) == size;
}

bool tkl_tracedat_unpack(struct tkl_tracedat *dat, int64_t *offset, struct tkl_buffer *out)
{
    struct tkl_cursor head = tkl_cursor_of(tkl_tracedat_read(dat, *offset, 8, &dat->packed));
    uint64_t packed_size = tkl_tracedat_take(dat, &head, 4);
    uint64_t size = tkl_tracedat_take(dat, &head, 4);
    int64_t start = tkl_add_clamped(*offset, 8);
    *offset = tkl_add_clamped(start, (int64_t)packed_size);
    out->size = 0;
    if (*offset > dat->file.size_bytes || size > packed_size * MAX_RATIO ||
        TKL_MAX(size, packed_size) > TKL_TRACEDAT_MAX_PART_BYTES)
        return false;
    struct tkl_error err;
    if (!tkl_expansion_check(dat->unpacked_bytes += (int64_t)size, dat->file.size_bytes, &err)) {
        tkl_builder_fail(dat->builder, &err);
        return false;
    }
    struct tkl_str packed = tkl_tracedat_read(dat, start, packed_size, &dat->packed);
    uint8_t *room = tkl_buffer_reserve(out, size);
    if (!tkl_builder_allocated(dat->builder, room != NULL) || !decompress(dat, packed, room, size))
        return false;
    out->size = size;
    return true;
}

struct tkl_tracedat_part tkl_tracedat_part_at(struct tkl_tracedat *dat, uint64_t offset)
{
    int64_t end = dat->file.size_bytes;
    return (struct tkl_tracedat_part){dat, (int64_t)TKL_MIN(offset, (uint64_t)end), end};
}

struct tkl_str tkl_tracedat_part_bytes(struct tkl_tracedat_part *part, uint64_t size)
{
    part->failed |= size > (uint64_t)(part->end - part->at) || size > TKL_TRACEDAT_MAX_PART_BYTES;
    if (part->failed || !size)
        return TKL_STR("");
    struct tkl_str bytes = part->is_loaded
                               ? (struct tkl_str){(const char *)part->bytes.data + part->at, size}
                               : tkl_tracedat_read(part->dat, part->at, size, &part->bytes);
    part->failed = bytes.size < size;
    part->at += (int64_t)bytes.size;
    return bytes;
}

uint64_t tkl_tracedat_part_number(struct tkl_tracedat_part *part, size_t size)
{
    struct tkl_cursor in = tkl_cursor_of(tkl_tracedat_part_bytes(part, size));
    return tkl_tracedat_take(part->dat, &in, size);
}

struct tkl_str tkl_tracedat_part_counted(struct tkl_tracedat_part *part, size_t count_bytes)
{
    return tkl_tracedat_part_bytes(part, tkl_tracedat_part_number(part, count_bytes));
}

struct tkl_str tkl_tracedat_part_text(struct tkl_tracedat_part *part)
{
    int64_t start = part->at;
    struct tkl_str most =
        tkl_tracedat_part_bytes(part, (uint64_t)TKL_MIN(part->end - start, MAX_TEXT_BYTES));
    struct tkl_str text = tkl_str_until(most, '\0');
    part->failed |= text.size == most.size;
    part->at = part->failed ? start : start + (int64_t)text.size + 1;
    return part->failed ? TKL_STR("") : text;
}

bool tkl_tracedat_section_at(struct tkl_tracedat *dat, uint64_t offset,
                             struct tkl_tracedat_section *section)
{
    struct tkl_tracedat_part head = tkl_tracedat_part_at(dat, offset);
    section->id = (uint16_t)tkl_tracedat_part_number(&head, 2);
    section->is_packed = tkl_tracedat_part_number(&head, 2) & 1;
    tkl_tracedat_part_number(&head, 4); // its description
    int64_t size = (int64_t)tkl_tracedat_part_number(&head, 8);
    section->offset = head.at;
    section->end = tkl_add_clamped(head.at, size);
    tkl_buffer_deinit(&head.bytes);
    return !head.failed && size >= 0;
}

struct tkl_tracedat_part tkl_tracedat_part_of(struct tkl_tracedat *dat, uint64_t offset,
                                              uint16_t id)
{
    struct tkl_tracedat_section section;
    if (!tkl_tracedat_section_at(dat, offset, &section) || section.id != id)
        return (struct tkl_tracedat_part){dat, .failed = true};
    struct tkl_tracedat_part part = {dat, section.offset,
                                     TKL_MIN(section.end, dat->file.size_bytes)};
    if (section.is_packed) {
        part = (struct tkl_tracedat_part){dat, .is_loaded = true};
        part.failed = !tkl_tracedat_unpack(dat, &section.offset, &part.bytes);
        part.end = (int64_t)part.bytes.size;
    }
    return part;
}
