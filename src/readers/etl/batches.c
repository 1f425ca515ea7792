#include "readers/etl/batches.h"

enum {
    THREADS = 16, // in a batch's table
    TIDS_AT = 8,
    PRIORITIES_AT = TIDS_AT + 4 * THREADS,
    PACKETS_AT = PRIORITIES_AT + THREADS,
    WAIT_REASON_CODES = 39, // a code past these is a state
    STATE_READY = 1,
    STATE_WAITING = 5,
};

enum packet_form {
    IDLE_SHORT,
    IDLE_LONG,
    THREAD_SHORT,
    THREAD_LONG,
};

// A packet tells only of the thread that leaves.
struct departure {
    int64_t ts, tid; // TKL_NONE past the last
    uint32_t cpu;
    int32_t priority;
    unsigned code;
    bool follows_gap;
};

struct tkl_etl_batch_reader {
    const uint8_t *table;
    struct tkl_cursor packets;
    int64_t ticks;
    uint32_t cpu;
    struct departure next;
};

static uint32_t take_bits(uint64_t *bits, unsigned count)
{
    uint32_t value = (uint32_t)(*bits & ((UINT64_C(1) << count) - 1));
    *bits >>= count;
    return value;
}

// False at the end of the batch.
static bool read_packet(struct tkl_etl_batch_reader *reader, struct departure *departure)
{
    static const uint8_t sizes[] = {2, 4, 4, 8};
    if (!tkl_cursor_left(&reader->packets))
        return false;
    enum packet_form form = reader->packets.at[0] & 3;
    uint64_t bits = tkl_cursor_uint(&reader->packets, sizes[form]) >> 2;
    if (reader->packets.failed)
        return false;
    if (form == IDLE_SHORT || form == IDLE_LONG) {
        reader->ticks += (int64_t)bits;
        departure->tid = departure->priority = 0;
        departure->code = WAIT_REASON_CODES + STATE_READY;
        return true;
    }
    reader->ticks += form == THREAD_LONG ? take_bits(&bits, 30) : 0;
    size_t index = take_bits(&bits, 4);
    departure->tid = (int64_t)tkl_load(reader->table + TIDS_AT + 4 * index, 4);
    if (form == THREAD_LONG) {
        departure->code = take_bits(&bits, 6);
        departure->priority = (int32_t)take_bits(&bits, 5);
    } else {
        departure->priority = reader->table[PRIORITIES_AT + index] + (int32_t)take_bits(&bits, 3);
        departure->code = take_bits(&bits, 6);
        reader->ticks += (int64_t)bits;
    }
    return true;
}

static struct departure read_departure(struct tkl_etl_batches *batches, size_t index)
{
    struct tkl_etl_batch_reader *reader = &batches->readers[index];
    struct departure departure = {0};
    while (!read_packet(reader, &departure)) {
        const struct tkl_etl_record *record =
            tkl_etl_stream_next(&batches->streams, &batches->streams.cpus.items[index]);
        if (!record)
            return (struct departure){.tid = TKL_NONE};
        departure.follows_gap |= record->form == TKL_ETL_GAP;
        if (record->form != TKL_ETL_KERNEL || record->id != TKL_ETL_SWITCH_BATCH)
            continue;
        reader->packets = tkl_etl_payload(record);
        reader->table = tkl_cursor_bytes(&reader->packets, PACKETS_AT);
        reader->ticks = reader->table ? (int64_t)tkl_load(reader->table, 8) : 0;
        reader->cpu = record->cpu;
    }
    departure.ts = tkl_etl_time(&batches->streams.file->clock, reader->ticks);
    departure.cpu = reader->cpu;
    return departure;
}

void tkl_etl_batches_start(struct tkl_etl_batches *batches, const struct tkl_etl_streams *records,
                           struct tkl_windows *kernel)
{
    if (batches->kernel)
        return;
    *batches = (struct tkl_etl_batches){kernel, {records->file, records->builder, true}};
    tkl_etl_streams_start(&batches->streams);
    batches->readers = calloc(batches->streams.cpus.count + 1, sizeof *batches->readers);
    bool ok = batches->readers != NULL;
    for (size_t i = 0; ok && i < batches->streams.cpus.count; i++) {
        batches->readers[i].packets = tkl_cursor_of(TKL_STR(""));
        struct departure first = batches->readers[i].next = read_departure(batches, i);
        ok = first.tid == TKL_NONE || tkl_heap_push(&batches->heap, first.ts, i);
    }
    tkl_builder_allocated(records->builder, ok);
}

void tkl_etl_batches_deinit(struct tkl_etl_batches *batches)
{
    tkl_etl_streams_deinit(&batches->streams);
    free(batches->readers);
    free(batches->heap.items);
}

// The thread that arrives is the next to leave.
void tkl_etl_batches_play(struct tkl_etl_batches *batches, int64_t ts)
{
    while (batches->heap.count && batches->heap.items[0].key <= ts) {
        size_t index = batches->heap.items[0].source;
        struct departure now = batches->readers[index].next;
        struct departure next = batches->readers[index].next = read_departure(batches, index);
        bool waits = now.code < WAIT_REASON_CODES;
        struct tkl_windows_switch event = {now.ts,
                                           now.cpu,
                                           now.tid,
                                           next.follows_gap ? TKL_NONE : next.tid,
                                           next.priority,
                                           waits ? STATE_WAITING : now.code - WAIT_REASON_CODES,
                                           waits ? now.code : 0};
        tkl_windows_switch(batches->kernel, &event);
        if (next.tid == TKL_NONE)
            tkl_heap_pop(&batches->heap);
        else
            tkl_heap_update(&batches->heap, next.ts);
    }
}
