// Encodes TraceLogging, whose events carry their own names and types. mingw-w64 has no
// TraceLoggingProvider.h.
#pragma once

#include <windows.h>

#include <evntprov.h>
#include <string.h>

#include "probe/system.h"

#define TKL_TLG_CHANNEL 11
#define TKL_TLG_SET_TRAITS ((EVENT_INFO_CLASS)2)

enum tkl_tlg_opcode {
    TKL_TLG_INFO,
    TKL_TLG_START,
    TKL_TLG_STOP
};

// How a value is stored, and in the second byte how it is shown.
enum tkl_tlg_type {
    TKL_TLG_U16 = 6,
    TKL_TLG_U32 = 8,
    TKL_TLG_I64 = 9,
    TKL_TLG_DOUBLE = 12,
    TKL_TLG_HEX64 = 21,
    TKL_TLG_COUNTED_UTF8 = 23 | 35 << 8,
};

// A provider's traits or an event's metadata. The caller sees to it that they fit.
struct tkl_tlg_description {
    uint16_t size; // with these two bytes
    char bytes[190];
};

static inline void tkl_tlg_append(struct tkl_tlg_description *out, const void *bytes, size_t size)
{
    memcpy((char *)out + out->size, bytes, size);
    out->size = (uint16_t)(out->size + size);
}

static inline void tkl_tlg_describe_provider(struct tkl_tlg_description *out, const char *name)
{
    out->size = sizeof out->size;
    tkl_tlg_append(out, name, strlen(name) + 1);
}

static inline void tkl_tlg_describe_event(struct tkl_tlg_description *out, const char *name)
{
    out->size = sizeof out->size;
    tkl_tlg_append(out, "", 1); // no tags
    tkl_tlg_append(out, name, strlen(name) + 1);
}

static inline void tkl_tlg_describe_field(struct tkl_tlg_description *out, const char *name,
                                          unsigned type)
{
    bool has_hint = type >> 8;
    uint8_t bytes[] = {(uint8_t)(type | (has_hint ? 0x80 : 0)), (uint8_t)(type >> 8)};
    tkl_tlg_append(out, name, strlen(name) + 1);
    tkl_tlg_append(out, bytes, has_hint ? 2 : 1);
}

// An event, as the pieces that ETW gathers. Values are copied here, where neighbours make one
// piece; text stays where it is. The caller sees to it that they fit.
struct tkl_tlg_event {
    EVENT_DATA_DESCRIPTOR pieces[12];
    unsigned char values[80];
    uint32_t piece_count, values_size, values_in_pieces;
};

static TKL_PROBE_INLINE void tkl_tlg_add_piece(struct tkl_tlg_event *event, const void *bytes,
                                               size_t size, ULONG type)
{
    EVENT_DATA_DESCRIPTOR *piece = &event->pieces[event->piece_count++];
    piece->Ptr = (uintptr_t)bytes;
    piece->Size = (ULONG)size;
    piece->Reserved = type;
}

static TKL_PROBE_INLINE void tkl_tlg_begin(struct tkl_tlg_event *event,
                                           const struct tkl_tlg_description *traits,
                                           const struct tkl_tlg_description *metadata)
{
    event->piece_count = event->values_size = event->values_in_pieces = 0;
    tkl_tlg_add_piece(event, traits, traits->size, 2);
    tkl_tlg_add_piece(event, metadata, metadata->size, 1);
}

static TKL_PROBE_INLINE void tkl_tlg_put_value(struct tkl_tlg_event *event, const void *value,
                                               uint32_t size)
{
    memcpy(event->values + event->values_size, value, size);
    event->values_size += size;
}

static TKL_PROBE_INLINE void tkl_tlg_close_values(struct tkl_tlg_event *event)
{
    if (event->values_size > event->values_in_pieces)
        tkl_tlg_add_piece(event, event->values + event->values_in_pieces,
                          event->values_size - event->values_in_pieces, 0);
    event->values_in_pieces = event->values_size;
}

// They must last until the event is written.
static TKL_PROBE_INLINE void tkl_tlg_put_bytes(struct tkl_tlg_event *event, const void *bytes,
                                               size_t size)
{
    if (!size)
        return;
    tkl_tlg_close_values(event);
    tkl_tlg_add_piece(event, bytes, size, 0);
}

static TKL_PROBE_INLINE void tkl_tlg_write(struct tkl_tlg_event *event, REGHANDLE provider,
                                           const EVENT_DESCRIPTOR *descriptor)
{
    tkl_tlg_close_values(event);
    EventWriteTransfer(provider, descriptor, NULL, NULL, event->piece_count, event->pieces);
}
