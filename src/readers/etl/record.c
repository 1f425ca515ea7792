#include "readers/etl/record.h"

#include "base/text.h"

enum header {
    UNKNOWN,
    SYSTEM,
    COMPACT,
    PERFINFO,
    CLASSIC,
    INSTANCE,
    EVENT,
};

// By byte 2 of a record.
static const struct kind {
    uint8_t header, header_size, pointer_size;
} kinds[] = {
    [1] = {SYSTEM, 32, 4},    [2] = {SYSTEM, 32, 8},    [3] = {COMPACT, 24, 4},
    [4] = {COMPACT, 24, 8},   [16] = {PERFINFO, 16, 4}, [17] = {PERFINFO, 16, 8},
    [10] = {CLASSIC, 48, 4},  [20] = {CLASSIC, 48, 8},  [11] = {INSTANCE, 72, 4},
    [21] = {INSTANCE, 72, 8}, [18] = {EVENT, 80, 4},    [19] = {EVENT, 80, 8},
};

static const struct {
    struct tkl_etl_guid guid;
    uint8_t group;
} kernel_classes[] = {
    {TKL_ETL_GUID(0x68fdd900, 0x4a3e, 0x11d1, 0x84f40000f80464e3), TKL_ETL_GROUP_HEADER},
    {TKL_ETL_GUID(0x3d6fa8d4, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), TKL_ETL_GROUP_DISK},
    {TKL_ETL_GUID(0x3d6fa8d3, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), TKL_ETL_GROUP_MEMORY},
    {TKL_ETL_GUID(0x3d6fa8d0, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), TKL_ETL_GROUP_PROCESS},
    {TKL_ETL_GUID(0x90cbdc39, 0x4a3e, 0x11d1, 0x84f40000f80464e3), TKL_ETL_GROUP_FILE},
    {TKL_ETL_GUID(0x3d6fa8d1, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), TKL_ETL_GROUP_THREAD},
    {TKL_ETL_GUID(0xce1dbfb4, 0x137e, 0x4da6, 0x87b03f59aa102cbc), TKL_ETL_GROUP_PERFINFO},
    {TKL_ETL_GUID(0x2cb15d1d, 0x5fc1, 0x11d2, 0xabe100a0c911f518), TKL_ETL_GROUP_IMAGE},
    {TKL_ETL_GUID(0xdef2fe46, 0x7bd6, 0x4b80, 0xbd94f57fe20d0ce3), TKL_ETL_GROUP_STACK},
};

void tkl_etl_put_guid(struct tkl_buffer *out, struct tkl_etl_guid guid)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < sizeof order; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            tkl_buffer_put_u8(out, '-');
        tkl_text_put_hex(out, (struct tkl_str){(const char *)&guid + order[i], 1});
    }
}

static void read_kernel(struct tkl_etl_record *record, const uint8_t *bytes)
{
    size_t counters = (size_t)(bytes[1] & 7) + (bytes[1] >> 7); // of the hardware, 8 bytes each
    record->form = TKL_ETL_KERNEL;
    record->size = (uint16_t)tkl_load(bytes + 4, 2);
    record->header_size += (uint16_t)(8 * counters);
    record->version = bytes[0];
    record->opcode = bytes[6];
    record->id = (uint16_t)tkl_load(bytes + 6, 2);
}

static void read_classic(struct tkl_etl_record *record, const uint8_t *bytes)
{
    record->form = TKL_ETL_CLASSIC;
    record->version = bytes[6];
    record->id = record->opcode = bytes[4];
    for (size_t i = 0; i < TKL_COUNT_OF(kernel_classes); i++) {
        if (tkl_etl_guid_equal(kernel_classes[i].guid, tkl_etl_guid_at(bytes + 24))) {
            record->form = TKL_ETL_KERNEL;
            record->id |= (uint16_t)(kernel_classes[i].group << 8);
        }
    }
}

static void read_event(struct tkl_etl_record *record, const uint8_t *bytes)
{
    record->form = TKL_ETL_EVENT;
    record->id = (uint16_t)tkl_load(bytes + 40, 2);
    record->version = bytes[42];
    record->opcode = bytes[45];
}

bool tkl_etl_record_read(struct tkl_etl_record *record, const uint8_t *bytes, size_t size)
{
    if (size < 8)
        return false;
    *record = (struct tkl_etl_record){
        record->ts,      bytes, TKL_ETL_NO_ID,     TKL_ETL_NO_ID, (uint16_t)tkl_load(bytes, 2), 8,
        TKL_ETL_MESSAGE, 8,     .cpu = record->cpu};
    if (TKL_UNLIKELY(bytes[3] < 0xc0))
        return (bytes[3] & 0xd0) == 0x90 && record->size >= 8 && record->size <= size;
    struct kind kind = kinds[bytes[2] < TKL_COUNT_OF(kinds) ? bytes[2] : 0];
    if (kind.header == UNKNOWN || size < kind.header_size)
        return false;
    record->header_size = kind.header_size;
    record->pointer_size = kind.pointer_size;
    record->ts = (int64_t)tkl_load(bytes + (kind.header == PERFINFO ? 8 : 16), 8);
    if (kind.header != PERFINFO) {
        record->tid = (uint32_t)tkl_load(bytes + 8, 4);
        record->pid = (uint32_t)tkl_load(bytes + 12, 4);
    }
    if (kind.header <= PERFINFO)
        read_kernel(record, bytes);
    else if (kind.header == EVENT)
        read_event(record, bytes);
    else
        read_classic(record, bytes);
    return record->size >= record->header_size && record->size <= size;
}

struct tkl_etl_guid tkl_etl_stored_provider(const struct tkl_etl_record *record)
{
    return record->form != TKL_ETL_MESSAGE && kinds[record->bytes[2]].header >= CLASSIC
               ? tkl_etl_guid_at(record->bytes + 24)
               : (struct tkl_etl_guid){0};
}

enum {
    HAS_ITEMS = 1,
    ITEM_HEADER_BYTES = 8,
    ITEM_RELATED_ACTIVITY = 1,
    ITEM_STACK_32 = 5,
    ITEM_STACK_64 = 6,
    ITEM_METADATA = 11,
    ITEM_TRAITS = 12,
};

// True if another follows.
static bool read_item(struct tkl_etl_event *event)
{
    struct tkl_cursor *in = &event->payload;
    uint16_t size = tkl_cursor_u16le(in);
    uint16_t type = tkl_cursor_u16le(in);
    bool has_next = tkl_cursor_u16le(in) & 1;
    uint16_t used = tkl_cursor_u16le(in);
    struct tkl_str data = tkl_cursor_str(in, (uint64_t)size - ITEM_HEADER_BYTES);
    data.size = TKL_MIN(data.size, used);
    if (type == ITEM_METADATA) {
        event->metadata = data;
    } else if (type == ITEM_TRAITS) {
        event->provider_name = tkl_str_until(tkl_str_skip(data, 2), '\0');
    } else if (type == ITEM_RELATED_ACTIVITY && data.size >= TKL_ETL_GUID_BYTES) {
        event->related_activity = tkl_etl_guid_at(data.data);
    } else if (type == ITEM_STACK_32 || type == ITEM_STACK_64) {
        event->stack = tkl_str_skip(data, 8);
        event->stack_width = type == ITEM_STACK_32 ? 4 : 8;
    }
    return has_next && !in->failed;
}

void tkl_etl_event_read(struct tkl_etl_event *event, const struct tkl_etl_record *record)
{
    *event = (struct tkl_etl_event){tkl_etl_payload(record)};
    if (record->form != TKL_ETL_EVENT)
        return;
    event->channel = record->bytes[43];
    event->level = record->bytes[44];
    event->task = (uint16_t)tkl_load(record->bytes + 46, 2);
    event->keywords = tkl_load(record->bytes + 48, 8);
    event->activity = tkl_etl_guid_at(record->bytes + 64);
    for (bool more = record->bytes[4] & HAS_ITEMS; more;)
        more = read_item(event);
}
