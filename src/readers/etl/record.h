// The headers of ETW's records, in all their forms, brought to one shape.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#define TKL_ETL_NO_ID UINT32_MAX // for a pid or tid
#define TKL_ETL_GUID_BYTES 16

enum tkl_etl_form {
    TKL_ETL_KERNEL,  // a system, compact or perfinfo header, or a classic one of a kernel class
    TKL_ETL_CLASSIC, // also with an instance header
    TKL_ETL_EVENT,   // from a manifest or TraceLogging
    TKL_ETL_MESSAGE, // WPP. It has the time of the record before it
    TKL_ETL_GAP,     // no record: some of this CPU's were lost here
};

// A kernel record's group and opcode.
#define TKL_ETL_HOOK(group, opcode) (TKL_ETL_GROUP_##group << 8 | (opcode))

enum tkl_etl_group {
    TKL_ETL_GROUP_HEADER = 0x00,
    TKL_ETL_GROUP_DISK = 0x01,
    TKL_ETL_GROUP_MEMORY = 0x02,
    TKL_ETL_GROUP_PROCESS = 0x03,
    TKL_ETL_GROUP_FILE = 0x04,
    TKL_ETL_GROUP_THREAD = 0x05,
    TKL_ETL_GROUP_PERFINFO = 0x0f,
    TKL_ETL_GROUP_IMAGE = 0x14,
    TKL_ETL_GROUP_STACK = 0x18,
};

#define TKL_ETL_SWITCH_BATCH TKL_ETL_HOOK(THREAD, 37)

struct tkl_etl_record {
    int64_t ts;           // in ticks from tkl_etl_record_read; in nanoseconds from a stream
    const uint8_t *bytes; // from the start of its header
    uint32_t tid, pid;
    uint16_t size, header_size;
    uint8_t form, pointer_size, version, opcode;
    uint16_t id; // a kernel record's hook, an event's id, else the opcode
    uint16_t cpu;
};

struct tkl_etl_guid {
    uint64_t low, high;
};

// As it is written: 3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c has four parts here, the last two joined.
#define TKL_ETL_BYTE(number, from, to) (((uint64_t)(number) >> 8 * (from)&0xff) << 8 * (to))
#define TKL_ETL_GUID(a, b, c, d)                                                        \
    {                                                                                   \
        (uint64_t)(a) | (uint64_t)(b) << 32 | (uint64_t)(c) << 48,                      \
            TKL_ETL_BYTE(d, 7, 0) | TKL_ETL_BYTE(d, 6, 1) | TKL_ETL_BYTE(d, 5, 2) |     \
                TKL_ETL_BYTE(d, 4, 3) | TKL_ETL_BYTE(d, 3, 4) | TKL_ETL_BYTE(d, 2, 5) | \
                TKL_ETL_BYTE(d, 1, 6) | TKL_ETL_BYTE(d, 0, 7)                           \
    }

static inline struct tkl_etl_guid tkl_etl_guid_at(const void *bytes)
{
    return (struct tkl_etl_guid){tkl_load(bytes, 8), tkl_load((const char *)bytes + 8, 8)};
}

static inline bool tkl_etl_guid_equal(struct tkl_etl_guid a, struct tkl_etl_guid b)
{
    return a.low == b.low && a.high == b.high;
}

void tkl_etl_put_guid(struct tkl_buffer *out, struct tkl_etl_guid guid);

// Reads the record at the front of `size` bytes. False if there is no whole record of a known kind.
// Leaves `cpu` alone, and the time of a message.
bool tkl_etl_record_read(struct tkl_etl_record *record, const uint8_t *bytes, size_t size);

// An event's begins with its extended items: see tkl_etl_event_read.
static inline struct tkl_cursor tkl_etl_payload(const struct tkl_etl_record *record)
{
    return tkl_cursor_over(record->bytes + record->header_size,
                           (size_t)(record->size - record->header_size), 0);
}

// The class of a classic record or the provider of an event; zero for the rest.
static inline struct tkl_etl_guid tkl_etl_provider(const struct tkl_etl_record *record)
{
    return record->form == TKL_ETL_CLASSIC || record->form == TKL_ETL_EVENT
               ? tkl_etl_guid_at(record->bytes + 24)
               : (struct tkl_etl_guid){0};
}

// The same, but also for a kernel record that has a classic header.
struct tkl_etl_guid tkl_etl_stored_provider(const struct tkl_etl_record *record);

// What only an event has. For other records, just `payload` is set.
struct tkl_etl_event {
    struct tkl_cursor payload;
    struct tkl_str metadata, provider_name; // TraceLogging's
    struct tkl_etl_guid activity, related_activity;
    struct tkl_str stack; // addresses, innermost first
    uint8_t stack_width, channel, level;
    uint16_t task;
    uint64_t keywords;
};

// Fails `payload` if the extended items are malformed.
void tkl_etl_event_read(struct tkl_etl_event *event, const struct tkl_etl_record *record);
