#include "readers/ctf/metadata.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text.h"
#include "readers/ctf/layout.h"

#define LITTLE_MAGIC TKL_STR("\x57\x1d\xd1\x75")
#define BIG_MAGIC TKL_STR("\x75\xd1\x1d\x57")
#define RECORD_SEPARATOR '\x1e'
#define MAX_ALIGNMENT (UINT64_C(1) << 24)

void tkl_ctf_fail(struct tkl_ctf_metadata *metadata, const char *format, ...)
{
    if (metadata->fault.kind)
        return;
    metadata->fault = (struct tkl_error){TKL_ERROR_MALFORMED, TKL_NO_OFFSET};
    va_list args;
    va_start(args, format);
    vsnprintf(metadata->fault.message, sizeof metadata->fault.message, format, args);
    va_end(args);
}

bool tkl_ctf_allocated(struct tkl_ctf_metadata *metadata, bool allocated)
{
    return allocated || tkl_fail_memory(&metadata->fault);
}

void *tkl_ctf_keep(struct tkl_ctf_metadata *metadata, const void *data, size_t size)
{
    void *copy = tkl_arena_alloc(&metadata->arena, 1, size);
    if (tkl_ctf_allocated(metadata, copy != NULL) && size)
        memcpy(copy, data, size);
    return copy;
}

struct tkl_str tkl_ctf_keep_text(struct tkl_ctf_metadata *metadata, struct tkl_str text)
{
    const char *copy = tkl_arena_copy(&metadata->arena, text);
    return tkl_ctf_allocated(metadata, copy != NULL) ? (struct tkl_str){copy, text.size}
                                                     : TKL_STR("");
}

// Numbers too wide for 64 bits are kept as their bytes, and reals of other sizes as their bits.
static void check_number(struct tkl_ctf_metadata *metadata, struct tkl_ctf_type *type)
{
    if (type->bits > 64 && type->bits % 8 == 0 && type->alignment >= 8)
        *type = (struct tkl_ctf_type){TKL_CTF_BLOB, type->alignment, .length = type->bits / 8};
    else if (!type->bits || type->bits > 64)
        tkl_ctf_fail(metadata, "a number has %" PRIu64 " bits, where 1 to 64 can be read",
                     type->bits);
    else if (type->bits != 32 && type->bits != 64)
        type->kind = TKL_CTF_INTEGER;
}

const struct tkl_ctf_type *tkl_ctf_keep_type(struct tkl_ctf_metadata *metadata,
                                             struct tkl_ctf_type type)
{
    static const struct tkl_ctf_type nothing = {TKL_CTF_STRUCT, 1};
    if (!type.alignment || type.alignment & (type.alignment - 1) || type.alignment > MAX_ALIGNMENT)
        tkl_ctf_fail(metadata, "an alignment of %" PRIu64 " is no power of two up to 2^24",
                     type.alignment);
    if (type.kind <= TKL_CTF_REAL)
        check_number(metadata, &type);
    if (type.element)
        type.alignment = TKL_MAX(type.alignment, type.element->alignment);
    for (const struct tkl_ctf_member *member = type.members; member && type.kind == TKL_CTF_STRUCT;
         member = member->next)
        type.alignment = TKL_MAX(type.alignment, member->type->alignment);
    const struct tkl_ctf_type *kept = tkl_ctf_keep(metadata, &type, sizeof type);
    return metadata->fault.kind ? &nothing : kept;
}

struct tkl_ctf_range **tkl_ctf_add_range(struct tkl_ctf_metadata *metadata,
                                         struct tkl_ctf_range **end, struct tkl_ctf_range range)
{
    *end = tkl_ctf_keep(metadata, &range, sizeof range);
    return *end ? &(*end)->next : end;
}

struct tkl_ctf_member **tkl_ctf_add_member(struct tkl_ctf_metadata *metadata,
                                           struct tkl_ctf_member **end,
                                           struct tkl_ctf_member member)
{
    *end = tkl_ctf_keep(metadata, &member, sizeof member);
    return *end ? &(*end)->next : end;
}

struct tkl_str tkl_ctf_setting(const struct tkl_ctf_metadata *metadata, const char *name)
{
    for (size_t i = 0; i < metadata->environment.count; i++) {
        if (tkl_str_is(metadata->environment.items[i].name, name))
            return metadata->environment.items[i].text;
    }
    return TKL_STR("");
}

static bool is_packet(struct tkl_str bytes)
{
    return tkl_str_starts(bytes, LITTLE_MAGIC) || tkl_str_starts(bytes, BIG_MAGIC);
}

// Without what an editor may have put first.
static struct tkl_str trim_start(struct tkl_str text)
{
    text = tkl_text_skip_byte_order_mark(text);
    while (text.size && text.data[0] && strchr(" \t\r\n", text.data[0]))
        text = tkl_str_skip(text, 1);
    return text;
}

static bool is_json(struct tkl_str text)
{
    text = trim_start(text);
    return text.size && text.data[0] == RECORD_SEPARATOR;
}

bool tkl_ctf_is_metadata(struct tkl_str head)
{
    struct tkl_str text = trim_start(head);
    return is_packet(head) || tkl_str_starts(text, TKL_STR("/* CTF 1.")) ||
           (is_json(text) && tkl_str_starts(trim_start(tkl_str_skip(text, 1)), TKL_STR("{")));
}

static uint64_t take_size(struct tkl_cursor *in, bool is_big)
{
    uint64_t bits = tkl_cursor_u32le(in);
    return (is_big ? tkl_swap_bytes(bits) >> 32 : bits) / 8;
}

// Joins the packets' contents. False, with the place, where a packet is damaged.
static bool join_packets(struct tkl_str bytes, struct tkl_buffer *text, int64_t *offset)
{
    for (struct tkl_cursor in = tkl_cursor_of(bytes); tkl_cursor_left(&in);) {
        *offset = tkl_cursor_offset(&in);
        struct tkl_str packet = tkl_cursor_rest(&in);
        bool is_big = tkl_str_starts(packet, BIG_MAGIC);
        tkl_cursor_bytes(&in, 24); // the magic number, a UUID and a checksum
        uint64_t content_bytes = take_size(&in, is_big);
        uint64_t packet_bytes = take_size(&in, is_big);
        bool is_transformed = tkl_cursor_u16le(&in) != 0; // compressed or encrypted
        tkl_cursor_u8(&in);
        uint64_t header_bytes = tkl_cursor_u8(&in) == 2 ? 44 : 37; // by the major version
        if (in.failed || !is_packet(packet) || is_transformed || content_bytes < header_bytes ||
            packet_bytes < content_bytes)
            return false;
        struct tkl_str content = {packet.data, TKL_MIN(content_bytes, packet.size)};
        tkl_buffer_put_str(text, tkl_str_skip(content, header_bytes));
        if (content.size < content_bytes)
            return false;
        in.at = (const uint8_t *)packet.data + TKL_MIN(packet_bytes, packet.size);
    }
    return true;
}

void tkl_ctf_metadata_parse(struct tkl_ctf_metadata *metadata, struct tkl_str bytes)
{
    struct tkl_buffer joined = {0};
    int64_t offset = 0;
    bool is_whole = !is_packet(bytes) || join_packets(bytes, &joined, &offset);
    struct tkl_str text = is_packet(bytes) ? tkl_buffer_str(&joined) : bytes;
    text = tkl_text_skip_byte_order_mark(text);
    tkl_ctf_allocated(metadata, !joined.failed);
    text = tkl_ctf_keep_text(metadata, text);
    tkl_buffer_deinit(&joined);
    metadata->version = is_json(text) ? 2 : 1;
    (is_json(text) ? tkl_ctf_parse_json : tkl_ctf_parse_tsdl)(metadata, text);
    if (!is_whole && metadata->fault.kind != TKL_ERROR_NO_MEMORY)
        tkl_error_set(&metadata->fault, TKL_ERROR_MALFORMED, offset,
                      "a packet of metadata is cut short or damaged");
    tkl_ctf_lay_out(metadata);
}

void tkl_ctf_metadata_deinit(struct tkl_ctf_metadata *metadata)
{
    for (size_t i = 0; i < metadata->stream_classes.count; i++)
        tkl_map_deinit(&metadata->stream_classes.items[i].events);
    free(metadata->environment.items);
    free(metadata->clocks.items);
    free(metadata->stream_classes.items);
    free(metadata->event_classes.items);
    tkl_map_deinit(&metadata->stream_class_of);
    tkl_arena_deinit(&metadata->arena);
}
