// Assembles Unreal traces in any protocol, for the tests and the benchmark.
#pragma once

#include <lz4.h>
#include <tickline/utrace.h>

#include "base/buffer.h"

#define UTRACE_THREADS 40
#define UTRACE_START_CYCLE UINT64_C(70000000000)
#define UTRACE_SYNC_THREAD 0x3fff

enum {
    U8,
    U16,
    U32,
    U64,
    I32 = TKL_UTRACE_SIGNED | U32,
    F64 = TKL_UTRACE_FLOAT | U64
};
enum {
    BYTES = TKL_UTRACE_ARRAY,
    ANSI = TKL_UTRACE_ANSI_STRING,
    WIDE = TKL_UTRACE_WIDE_STRING
};

struct utrace_type {
    uint16_t uid;
    const char *logger, *name;
    uint8_t flags;
    struct {
        const char *name;
        uint8_t format;
        enum tkl_utrace_family family;
        uint16_t refers_to;
    } fields[6];
};

// A number, or for an array its bytes.
struct utrace_value {
    uint64_t number;
    struct tkl_str bytes;
};

struct utrace_writer {
    unsigned protocol;
    uint32_t serial; // the next
    struct tkl_buffer file;
    struct tkl_buffer threads[UTRACE_THREADS];
};

#define UTRACE_QUIET (TKL_UTRACE_NO_SYNC | TKL_UTRACE_HAS_AUX)
#define UTRACE_IMPORTANT (TKL_UTRACE_IMPORTANT | UTRACE_QUIET)

// clang-format off
static const struct utrace_type
    utrace_new_trace = {16, "$Trace", "NewTrace", TKL_UTRACE_IMPORTANT | TKL_UTRACE_NO_SYNC,
                        {{"StartCycle", U64}, {"CycleFrequency", U64}, {"UserUidBias", U16}}},
    utrace_thread_info = {17, "$Trace", "ThreadInfo", UTRACE_IMPORTANT,
                          {{"ThreadId", U32}, {"SystemId", U32}, {"SortHint", I32}, {"Name", ANSI}}},
    utrace_spec = {18, "CpuProfiler", "EventSpec", UTRACE_IMPORTANT, {{"Id", U32}, {"Name", ANSI}}},
    utrace_batch = {19, "CpuProfiler", "EventBatchV3", UTRACE_QUIET, {{"Data", BYTES}}},
    utrace_begin_frame = {20, "Misc", "BeginFrame", 0, {{"Cycle", U64}, {"FrameType", U8}}},
    utrace_end_frame = {21, "Misc", "EndFrame", 0, {{"Cycle", U64}, {"FrameType", U8}}},
    utrace_order = {22, "Test", "Order", 0, {{"Index", U32}}};
// clang-format on

static inline void utrace_packet(struct utrace_writer *w, unsigned thread, struct tkl_str payload)
{
    char packed[LZ4_COMPRESSBOUND(UINT16_MAX)];
    if (w->protocol == 0) {
        tkl_buffer_put_str(&w->file, payload);
    } else if (payload.size <= 384) {
        tkl_buffer_put_uint(&w->file, (4 + payload.size) | thread << 16, 4);
        tkl_buffer_put_str(&w->file, payload);
    } else {
        size_t size = LZ4_compress_default(payload.data, packed, (int)payload.size, sizeof packed);
        tkl_buffer_put_uint(&w->file, (6 + size) | (thread | 0x8000) << 16 | payload.size << 32, 6);
        tkl_buffer_put(&w->file, packed, size);
    }
}

// Sends what the thread has written as one packet.
static inline void utrace_flush(struct utrace_writer *w, unsigned thread)
{
    if (w->threads[thread].size)
        utrace_packet(w, thread, tkl_buffer_str(&w->threads[thread]));
    w->threads[thread].size = 0;
}

static inline void utrace_flush_all(struct utrace_writer *w)
{
    for (unsigned thread = 0; thread < UTRACE_THREADS; thread++)
        utrace_flush(w, thread);
}

static inline size_t utrace_field_count(const struct utrace_type *type)
{
    size_t count = 0;
    while (count < TKL_COUNT_OF(type->fields) && type->fields[count].name)
        count++;
    return count;
}

static inline size_t utrace_fixed_size(uint8_t format)
{
    return format & TKL_UTRACE_ARRAY ? 0 : (size_t)1 << (format & TKL_UTRACE_WIDTH);
}

static inline void utrace_put_serial(struct utrace_writer *w, struct tkl_buffer *out)
{
    tkl_buffer_put_uint(out, w->serial++, w->protocol == 1 ? 2 : 3);
}

static inline void utrace_declare(struct utrace_writer *w, const struct utrace_type *type)
{
    struct tkl_buffer body = {0}, names = {0}, *out = &w->threads[0];
    size_t count = utrace_field_count(type), offset = 0;
    // Before UE 5, important events are framed like any other.
    unsigned flags = type->flags & ~(w->protocol < 5 ? TKL_UTRACE_IMPORTANT : 0);
    tkl_buffer_put_uint(&body, type->uid | count << 16 | flags << 24, 4);
    tkl_buffer_put_uint(&body, strlen(type->logger) | strlen(type->name) << 8, 2);
    tkl_buffer_printf(&names, "%s%s", type->logger, type->name);
    for (size_t i = 0; i < count; i++) {
        size_t size = utrace_fixed_size(type->fields[i].format);
        bool is_id = type->fields[i].family == TKL_UTRACE_DEFINITION_ID;
        tkl_buffer_put_uint(&body, type->fields[i].family | 0xcc00, w->protocol >= 6 ? 2 : 0);
        tkl_buffer_put_uint(&body, offset, 2);
        tkl_buffer_put_uint(&body, type->fields[i].family ? type->fields[i].refers_to : size, 2);
        tkl_buffer_put_u8(&body, is_id ? 0xcc : type->fields[i].format);
        tkl_buffer_put_uint(&body, is_id ? type->fields[i].format : strlen(type->fields[i].name),
                            1);
        tkl_buffer_put_str(&names, tkl_str_of(is_id ? "" : type->fields[i].name));
        offset += size;
    }
    tkl_buffer_put_uint(out, 0, w->protocol == 4 ? 1 : 2);
    tkl_buffer_put_uint(out, body.size + names.size, 2);
    if (w->protocol == 1 || w->protocol == 2)
        utrace_put_serial(w, out);
    tkl_buffer_put_str(out, tkl_buffer_str(&body));
    tkl_buffer_put_str(out, tkl_buffer_str(&names));
    tkl_buffer_deinit(&body);
    tkl_buffer_deinit(&names);
    utrace_flush(w, 0);
}

static inline bool utrace_is_record(const struct utrace_writer *w, unsigned thread)
{
    return w->protocol >= 5 && thread == 1;
}

static inline void utrace_aux(struct utrace_writer *w, unsigned thread, size_t field,
                              struct tkl_str bytes)
{
    uint64_t uid = utrace_is_record(w, thread) ? 1 : 2;
    tkl_buffer_put_uint(
        &w->threads[thread],
        w->protocol < 5 ? field | 0x80 | bytes.size << 8 : uid | field << 8 | bytes.size << 13, 4);
    tkl_buffer_put_str(&w->threads[thread], bytes);
}

static inline void utrace_terminate(struct utrace_writer *w, unsigned thread)
{
    tkl_buffer_put_u8(&w->threads[thread], w->protocol < 5 ? 0 : thread == 1 ? 3 : 6);
}

// Writes an event up to its terminator. Important events go on thread 1. Where there is no aux
// data, in protocol 0, or no such field, the value after the last field is the attachment.
static inline void utrace_open_event(struct utrace_writer *w, unsigned thread,
                                     const struct utrace_type *type,
                                     const struct utrace_value *values)
{
    struct tkl_buffer *out = &w->threads[thread];
    size_t count = utrace_field_count(type), size = values[count].bytes.size;
    bool is_record = utrace_is_record(w, thread);
    for (size_t i = 0; i < count; i++)
        size += utrace_fixed_size(type->fields[i].format) +
                (is_record && values[i].bytes.size ? 4 + values[i].bytes.size : 0);
    tkl_buffer_put_uint(out, is_record || w->protocol < 4 ? type->uid : type->uid << 1 | 1, 2);
    if (is_record || w->protocol < 5)
        tkl_buffer_put_uint(out, size + (is_record && (type->flags & TKL_UTRACE_HAS_AUX)), 2);
    if (w->protocol && !(type->flags & TKL_UTRACE_NO_SYNC))
        utrace_put_serial(w, out);
    for (size_t i = 0; i < count; i++)
        tkl_buffer_put_uint(out, values[i].number, utrace_fixed_size(type->fields[i].format));
    tkl_buffer_put_str(out, values[count].bytes);
    for (size_t i = 0; i < count; i++)
        if (values[i].bytes.size)
            utrace_aux(w, thread, i, values[i].bytes);
}

static inline void utrace_event(struct utrace_writer *w, unsigned thread,
                                const struct utrace_type *type, const struct utrace_value *values)
{
    utrace_open_event(w, thread, type, values);
    if (w->protocol && (type->flags & TKL_UTRACE_HAS_AUX))
        utrace_terminate(w, thread);
}

#define UTRACE_VALUES(...) ((const struct utrace_value[7]){__VA_ARGS__})
#define UTRACE_EVENT(w, thread, type, ...) utrace_event(w, thread, type, UTRACE_VALUES(__VA_ARGS__))

// A marker of protocol 7, with cycles since the start.
static inline void utrace_scope(struct utrace_writer *w, unsigned thread, bool enter, uint64_t time)
{
    tkl_buffer_put_uint(&w->threads[thread], time << 8 | (enter ? 0x10 : 0x12), 8);
}

// The header, the types above, and the clock.
static inline void utrace_start(struct utrace_writer *w, unsigned protocol, uint64_t frequency)
{
    *w = (struct utrace_writer){.protocol = protocol};
    tkl_buffer_put_str(&w->file, protocol < 5 ? TKL_STR("ECRT") : TKL_STR("2CRT\4\0\2\0\xc1\7"));
    tkl_buffer_put_u8(&w->file, protocol == 0 ? 1 : protocol < 5 ? 3 : 4);
    tkl_buffer_put_uint(&w->file, protocol, 1);
    const struct utrace_type *types[] = {
        &utrace_new_trace,   &utrace_thread_info, &utrace_spec,  &utrace_batch,
        &utrace_begin_frame, &utrace_end_frame,   &utrace_order,
    };
    for (size_t i = 0; i < TKL_COUNT_OF(types); i++)
        utrace_declare(w, types[i]);
    UTRACE_EVENT(w, 1, &utrace_new_trace, {UTRACE_START_CYCLE}, {frequency}, {5});
    utrace_flush(w, 1);
}

static inline void utrace_writer_deinit(struct utrace_writer *w)
{
    tkl_buffer_deinit(&w->file);
    for (unsigned thread = 0; thread < UTRACE_THREADS; thread++)
        tkl_buffer_deinit(&w->threads[thread]);
}

// A batch of CPU scopes in the making. Times are cycles since the start.
struct utrace_records {
    struct tkl_buffer bytes;
    uint64_t latest;
};

static inline void utrace_record(struct utrace_records *records, uint64_t time, unsigned low_bits)
{
    uint64_t number = records->bytes.size ? time - records->latest : UTRACE_START_CYCLE + time;
    tkl_buffer_put_varint(&records->bytes, number << 2 | low_bits);
    records->latest = time;
}

static inline void utrace_begin(struct utrace_records *records, uint64_t time, uint64_t spec)
{
    utrace_record(records, time, 1);
    tkl_buffer_put_varint(&records->bytes, spec << 1);
}

static inline void utrace_end(struct utrace_records *records, uint64_t time)
{
    utrace_record(records, time, 0);
}

static inline void utrace_send(struct utrace_writer *w, unsigned thread,
                               struct utrace_records *records)
{
    if (records->bytes.size)
        UTRACE_EVENT(w, thread, &utrace_batch, {.bytes = tkl_buffer_str(&records->bytes)});
    records->bytes.size = 0;
}
