#include "readers/etl/values.h"

#include <inttypes.h>

#include "base/text.h"

enum hint {
    HINT_CHARACTER = 2,
    HINT_BOOL = 3,
    HINT_PORT = 7,
    HINT_IPV4 = 8,
    HINT_IPV6 = 9,
    HINT_FILETIME = 16,
    HINT_SIGNED = 17,
    HINT_UNSIGNED = 18,
};

static const uint8_t number_sizes[TKL_ETL_TYPE_COUNT] = {
    [TKL_ETL_I8] = 1,    [TKL_ETL_U8] = 1,     [TKL_ETL_I16] = 2,  [TKL_ETL_U16] = 2,
    [TKL_ETL_I32] = 4,   [TKL_ETL_U32] = 4,    [TKL_ETL_I64] = 8,  [TKL_ETL_U64] = 8,
    [TKL_ETL_FLOAT] = 4, [TKL_ETL_DOUBLE] = 8, [TKL_ETL_BOOL] = 4, [TKL_ETL_FILETIME] = 8,
    [TKL_ETL_HEX32] = 4, [TKL_ETL_HEX64] = 8,
};

// Sizes that the compiler knows make single loads.
static uint64_t read_number(struct tkl_cursor *in, size_t size)
{
    return size == 4   ? tkl_cursor_u32le(in)
           : size == 8 ? tkl_cursor_u64le(in)
           : size == 1 ? tkl_cursor_u8(in)
                       : tkl_cursor_u16le(in);
}

// Passes over `size` bytes of text and their terminator, which the last field may lack.
static struct tkl_str take_text(struct tkl_cursor *in, size_t size, size_t unit)
{
    if (!tkl_cursor_left(in))
        tkl_cursor_fail(in);
    struct tkl_str text = tkl_cursor_str(in, size);
    tkl_cursor_bytes(in, TKL_MIN(unit, tkl_cursor_left(in)));
    return text;
}

static size_t utf16_size(struct tkl_str bytes)
{
    const uint64_t ones = 0x0001000100010001;
    size_t size = 0;
    for (; size + 8 <= bytes.size; size += 8) {
        uint64_t units = tkl_load(bytes.data + size, 8);
        if ((units - ones) & ~units & ones << 15)
            break;
    }
    while (size + 2 <= bytes.size && tkl_load(bytes.data + size, 2))
        size += 2;
    return size;
}

static struct tkl_str read_sid(struct tkl_cursor *in)
{
    return tkl_cursor_str(in, 8 + (tkl_cursor_left(in) > 1 ? 4 * (size_t)in->at[1] : 0));
}

static struct tkl_str read_bytes(struct tkl_cursor *in, enum tkl_etl_type type, size_t pointer_size)
{
    switch (type) {
    case TKL_ETL_UTF16:
        return take_text(in, utf16_size(tkl_cursor_rest(in)), 2);
    case TKL_ETL_TEXT:
        return take_text(in, tkl_str_until(tkl_cursor_rest(in), '\0').size, 1);
    case TKL_ETL_BINARY:
    case TKL_ETL_COUNTED_BINARY:
    case TKL_ETL_COUNTED_UTF16:
    case TKL_ETL_COUNTED_TEXT:
        return tkl_cursor_str(in, tkl_cursor_u16le(in));
    case TKL_ETL_UUID:
    case TKL_ETL_SYSTEMTIME:
        return tkl_cursor_str(in, 16);
    case TKL_ETL_SID:
        return read_sid(in);
    case TKL_ETL_USER:
        return tkl_cursor_u32le(in) && tkl_cursor_bytes(in, 2 * pointer_size - 4) ? read_sid(in)
                                                                                  : TKL_STR("");
    case TKL_ETL_TIME_ZONE:
        return tkl_cursor_str(in, 176);
    case TKL_ETL_ADDRESSES:
    case TKL_ETL_REST:
        return tkl_cursor_str(in, tkl_cursor_left(in));
    default:
        tkl_cursor_fail(in);
        return TKL_STR("");
    }
}

void tkl_etl_value_read(struct tkl_etl_value *value, struct tkl_cursor *in, enum tkl_etl_type type,
                        size_t pointer_size)
{
    size_t size = type == TKL_ETL_POINTER ? pointer_size : number_sizes[type];
    if (size)
        *value = (struct tkl_etl_value){type, read_number(in, size)};
    else
        *value = (struct tkl_etl_value){type, pointer_size, read_bytes(in, type, pointer_size)};
}

struct tkl_str tkl_etl_value_text(const struct tkl_etl_value *value, struct tkl_buffer *scratch)
{
    if (value->type != TKL_ETL_UTF16 && value->type != TKL_ETL_COUNTED_UTF16)
        return value->bytes;
    scratch->size = 0;
    tkl_text_put_utf16(scratch, value->bytes);
    return tkl_buffer_str(scratch);
}

bool tkl_etl_is_character(enum tkl_etl_type type, unsigned hint)
{
    return hint == HINT_CHARACTER && (type == TKL_ETL_U8 || type == TKL_ETL_U16);
}

// Counts in eras of 400 years from March of 1600, so that leap days come last.
static void put_filetime(struct tkl_buffer *out, uint64_t ticks)
{
    uint64_t seconds = ticks / 10000000, days = seconds / 86400 + 306;
    unsigned in_era = (unsigned)(days % 146097), in_day = (unsigned)(seconds % 86400);
    unsigned year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    unsigned in_year = in_era - (365 * year + year / 4 - year / 100);
    unsigned month = (5 * in_year + 2) / 153;
    tkl_buffer_printf(out, "%04u-%02u-%02uT%02u:%02u:%02u.%07u",
                      1600 + (unsigned)(days / 146097) * 400 + year + (month >= 10),
                      (month + 2) % 12 + 1, in_year - (153 * month + 2) / 5 + 1, in_day / 3600,
                      in_day / 60 % 60, in_day % 60, (unsigned)(ticks % 10000000));
}

static void put_systemtime(struct tkl_buffer *out, struct tkl_str bytes)
{
    uint16_t parts[8];
    memcpy(parts, bytes.data, sizeof parts);
    tkl_buffer_printf(out, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", parts[0], parts[1], parts[3],
                      parts[4], parts[5], parts[6], parts[7]);
}

static void put_sid(struct tkl_buffer *out, struct tkl_str bytes)
{
    if (!bytes.size)
        return;
    uint64_t authority = 0;
    for (size_t i = 2; i < 8; i++)
        authority = authority << 8 | (uint8_t)bytes.data[i];
    tkl_buffer_printf(out, "S-%u-%" PRIu64, (uint8_t)bytes.data[0], authority);
    for (size_t i = 8; i < bytes.size; i += 4)
        tkl_buffer_printf(out, "-%" PRIu64, tkl_load(bytes.data + i, 4));
}

// False for a value that is not shown as text made from it.
static bool put_notation(struct tkl_buffer *out, const struct tkl_etl_value *value, unsigned hint)
{
    enum tkl_etl_type type = value->type;
    const uint8_t *octets = (const uint8_t *)&value->number;
    const uint8_t *bytes = (const uint8_t *)value->bytes.data;
    if (type == TKL_ETL_UUID)
        tkl_etl_put_guid(out, tkl_etl_guid_at(bytes));
    else if (type == TKL_ETL_FILETIME || (hint == HINT_FILETIME && number_sizes[type] == 8))
        put_filetime(out, value->number);
    else if (type == TKL_ETL_SYSTEMTIME)
        put_systemtime(out, value->bytes);
    else if (type == TKL_ETL_SID || type == TKL_ETL_USER)
        put_sid(out, value->bytes);
    else if (tkl_etl_is_character(type, hint))
        tkl_text_put_code_point(out, (uint32_t)value->number);
    else if (hint == HINT_IPV4 && type == TKL_ETL_U32)
        tkl_buffer_printf(out, "%u.%u.%u.%u", octets[0], octets[1], octets[2], octets[3]);
    else if (hint == HINT_IPV6 && value->bytes.size == 16)
        for (size_t i = 0; i < 16; i += 2)
            tkl_buffer_printf(out, "%s%x", i ? ":" : "", bytes[i] << 8 | bytes[i + 1]);
    else
        return false;
    return true;
}

static void dump_number(struct tkl_record_sink *sink, struct tkl_str key,
                        const struct tkl_etl_value *value, unsigned hint)
{
    enum tkl_etl_type type = value->type;
    uint64_t number = value->number;
    bool is_signed = type <= TKL_ETL_I64 && type % 2 == TKL_ETL_I8 % 2;
    if (type == TKL_ETL_FLOAT)
        tkl_dump_float(sink, key, tkl_float_from_bits((uint32_t)number));
    else if (type == TKL_ETL_DOUBLE)
        tkl_dump_real(sink, key, tkl_real_from_bits(number));
    else if (type == TKL_ETL_BOOL || hint == HINT_BOOL)
        tkl_dump_bool(sink, key, number);
    else if (type == TKL_ETL_U16 && hint == HINT_PORT) // in the network's byte order
        tkl_dump_uint(sink, key, (number & 0xff) << 8 | number >> 8);
    else if (hint == HINT_SIGNED || (is_signed && hint != HINT_UNSIGNED))
        tkl_dump_int(sink, key, tkl_sign_extend(number, number_sizes[type]));
    else
        tkl_dump_uint(sink, key, number);
}

static void dump_addresses(struct tkl_record_sink *sink, struct tkl_str key, struct tkl_str bytes,
                           size_t width)
{
    tkl_dump_open_array(sink, key);
    for (size_t i = 0; i + width <= bytes.size; i += width)
        tkl_dump_uint(sink, TKL_NO_KEY, tkl_load(bytes.data + i, width));
    tkl_dump_close(sink);
}

void tkl_etl_value_dump(struct tkl_etl_output *out, struct tkl_str key,
                        const struct tkl_etl_value *value, unsigned hint)
{
    enum tkl_etl_type type = value->type;
    out->text.size = 0;
    if (put_notation(&out->text, value, hint))
        tkl_dump_text(out->sink, key, tkl_buffer_str(&out->text));
    else if (number_sizes[type] || type == TKL_ETL_POINTER)
        dump_number(out->sink, key, value, hint);
    else if (type == TKL_ETL_ADDRESSES)
        dump_addresses(out->sink, key, value->bytes, value->number);
    else if (type <= TKL_ETL_TEXT || type == TKL_ETL_COUNTED_UTF16 || type == TKL_ETL_COUNTED_TEXT)
        tkl_dump_text(out->sink, key, tkl_etl_value_text(value, &out->text));
    else
        tkl_dump_bytes(out->sink, key, value->bytes);
}

void tkl_etl_guid_dump(struct tkl_etl_output *out, struct tkl_str key, struct tkl_etl_guid guid)
{
    struct tkl_etl_value value = {TKL_ETL_UUID, .bytes = {(const char *)&guid, sizeof guid}};
    if (guid.low || guid.high)
        tkl_etl_value_dump(out, key, &value, 0);
}
