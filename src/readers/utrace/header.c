// The start of a stream, which says how the rest is encoded.
#include "readers/utrace/engine.h"
#include "readers/utrace/reader.h"

#define MAGIC_BYTES 4
#define LAST_TRANSPORT 4
#define LAST_PROTOCOL 7

enum form {
    FOREIGN,
    BARE,
    PLAIN,
    WITH_METADATA,
    BIG_ENDIAN_PRODUCER
};
enum {
    METADATA_CONTROL_PORT,
    METADATA_SESSION_GUID,
    METADATA_TRACE_GUID
};

static enum form form_of(struct tkl_str head)
{
    if (tkl_str_starts(head, TKL_STR("2CRT")))
        return WITH_METADATA;
    if (tkl_str_starts(head, TKL_STR("ECRT")))
        return PLAIN;
    if (tkl_str_starts(head, TKL_STR("TRCE")) || tkl_str_starts(head, TKL_STR("TRC2")))
        return BIG_ENDIAN_PRODUCER;
    // Transport 1, protocol 0, and the uid of the first declaration.
    return tkl_str_starts(head, TKL_STR("\1\0\0\0")) ? BARE : FOREIGN;
}

bool tkl_utrace_has_magic(struct tkl_str head)
{
    if (form_of(head) != BARE)
        return form_of(head) != FOREIGN;
    // Many kinds of file start with the number 1. A trace goes on to declare a type of `$Trace`.
    struct tkl_cursor in = tkl_cursor_of(tkl_str_skip(head, MAGIC_BYTES));
    struct tkl_cursor declaration = tkl_cursor_take(&in, tkl_cursor_u16le(&in));
    tkl_cursor_u16le(&declaration);
    size_t field_count = tkl_cursor_u8(&declaration);
    tkl_cursor_bytes(&declaration, 3 + 6 * field_count);
    return tkl_str_starts(tkl_cursor_rest(&declaration), TKL_STR("$Trace"));
}

size_t tkl_utrace_header_size(struct tkl_str bytes)
{
    switch (form_of(bytes)) {
    case WITH_METADATA:
        return MAGIC_BYTES + 2 + (bytes.size < 6 ? 0 : tkl_load(bytes.data + MAGIC_BYTES, 2) + 2);
    case PLAIN:
        return MAGIC_BYTES + 2;
    case BARE:
        return 2;
    default:
        return MAGIC_BYTES;
    }
}

static void read_metadata(struct tkl_cursor in, struct tkl_utrace_info *info)
{
    while (tkl_cursor_left(&in)) {
        uint8_t size = tkl_cursor_u8(&in);
        uint8_t id = tkl_cursor_u8(&in);
        const uint8_t *data = tkl_cursor_bytes(&in, size);
        if (in.failed)
            return;
        if (id == METADATA_CONTROL_PORT && size == sizeof info->control_port)
            memcpy(&info->control_port, data, size);
        else if (id == METADATA_SESSION_GUID && size == sizeof info->session_guid)
            memcpy(info->session_guid, data, size);
        else if (id == METADATA_TRACE_GUID && size == sizeof info->trace_guid)
            memcpy(info->trace_guid, data, size);
    }
}

bool tkl_utrace_read_header(struct tkl_str bytes, struct tkl_utrace_info *info,
                            struct tkl_error *err)
{
    enum form form = form_of(bytes);
    if (form == FOREIGN)
        return tkl_fail(err, TKL_ERROR_MALFORMED, 0,
                        "not an Unreal trace, which would start with 2CRT or ECRT");
    if (form == BIG_ENDIAN_PRODUCER)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, 0,
                        "this Unreal trace is big-endian, and only little-endian ones can be read");

    struct tkl_cursor in = tkl_cursor_of(bytes);
    tkl_cursor_bytes(&in, form == BARE ? 0 : MAGIC_BYTES);
    if (form == WITH_METADATA)
        read_metadata(tkl_cursor_take(&in, tkl_cursor_u16le(&in)), info);
    int64_t offset = tkl_cursor_offset(&in);
    uint8_t transport = tkl_cursor_u8(&in);
    uint8_t protocol = tkl_cursor_u8(&in);
    if (transport < 1 || transport > LAST_TRANSPORT)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, offset,
                        "unknown Unreal trace transport %u; 1 to %u can be read", transport,
                        LAST_TRANSPORT);
    if (protocol > LAST_PROTOCOL)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, offset + 1,
                        "unknown Unreal trace protocol %u; 0 to %u can be read", protocol,
                        LAST_PROTOCOL);
    if ((protocol == 0) != (transport <= 2))
        return tkl_fail(err, TKL_ERROR_MALFORMED, offset,
                        "Unreal trace transport %u cannot carry protocol %u", transport, protocol);
    info->transport = transport;
    info->protocol = protocol;
    return true;
}
