#include "readers/etl/file.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/origin.h"
#include "readers/etl/layouts.h"
#include "readers/expansion.h"
#include "readers/reader.h"

#define HEADER_BYTES TKL_ETL_BUFFER_HEADER_BYTES
#define MAX_BUFFER_BYTES (16 << 20)           // Windows' own limit
#define MAX_BYTES_AT_ONCE (UINT64_C(1) << 30) // in the largest buffer of every CPU together
#define SEARCH_BYTES (64 << 10)

enum {
    FLAG_LOST = 0x02 | 0x04,
    FLAG_WIDE_CPU = 0x20,
    FLAG_COMPRESSED = 0x40,
    TYPE_FIRST = 4,
    TYPE_COUNT = 8,
    MODE_CIRCULAR = 2,
    CLOCK_SYSTEM_TIME = 2,
    CLOCK_CYCLES = 3,
};

const struct tkl_stat tkl_stat_etl_damaged_buffers = {
    "etl_damaged_buffers", TKL_DATA_LOSS, "damaged buffers, of which all or the rest was skipped"};
static const struct tkl_stat events_lost = {"etl_events_lost", TKL_DATA_LOSS,
                                            "events that Windows had no room to record"};
static const struct tkl_stat buffers_lost = {"etl_buffers_lost", TKL_DATA_LOSS,
                                             "buffers that Windows could not write"};
const struct tkl_stat tkl_stat_etl_after_loss = {
    "etl_buffers_after_loss", TKL_DATA_LOSS,
    "buffers that Windows marked as following lost events"};
static const struct tkl_stat buffers_missing = {
    "etl_buffers_missing", TKL_DATA_LOSS,
    "buffers that the header counts but the file ends before"};
static const struct tkl_stat never_stopped = {
    "etl_never_stopped", TKL_INFO, "recordings that were not stopped, and so may lack names"};

static bool read_first_record(struct tkl_str head, struct tkl_etl_record *record)
{
    return head.size > HEADER_BYTES &&
           tkl_etl_record_read(record, (const uint8_t *)head.data + HEADER_BYTES,
                               head.size - HEADER_BYTES);
}

// By the start of the first record alone, so that a file cut inside it is still named for what it
// is.
bool tkl_etl_recognize(struct tkl_str head)
{
    if (head.size < HEADER_BYTES + 8 || tkl_load(head.data + 54, 2) != TYPE_FIRST)
        return false;
    const uint8_t *record = (const uint8_t *)head.data + HEADER_BYTES;
    return (record[2] == 1 || record[2] == 2) && record[3] >= 0xc0 && !tkl_load(record + 6, 2);
}

static struct tkl_etl_clock clock_of(uint64_t ticks_per_second, int64_t origin_ticks)
{
    bool is_whole = ticks_per_second && 1000000000 % ticks_per_second == 0;
    return (struct tkl_etl_clock){origin_ticks, ticks_per_second,
                                  is_whole ? (int64_t)(1000000000 / ticks_per_second) : 0};
}

static bool set_clocks(struct tkl_etl_file *file, const struct tkl_etl_fields *header,
                       struct tkl_error *err)
{
    uint64_t type = TKL_ETL_NUMBER(header, ClockType);
    if (type > CLOCK_CYCLES)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, HEADER_BYTES,
                        "clock type is %" PRIu64 ", not 1, 2 or 3", type);
    file->clock = file->counter = clock_of(TKL_ETL_NUMBER(header, PerfFreq), 0);
    file->is_on_counter = type < CLOCK_SYSTEM_TIME;
    if (type == CLOCK_SYSTEM_TIME) // whose nanoseconds since 1601 would not fit
        file->clock = clock_of(10000000, TKL_ETL_UNIX_EPOCH);
    if (type == CLOCK_CYCLES)
        file->clock = clock_of(TKL_ETL_NUMBER(header, CpuSpeedInMHz) * 1000000, 0);
    if (!file->counter.ticks_per_second)
        file->counter = file->clock;
    return file->clock.ticks_per_second ||
           tkl_fail(err, TKL_ERROR_MALFORMED, HEADER_BYTES, "the clock's frequency is 0");
}

static void describe(struct tkl_builder *builder, const struct tkl_etl_fields *header)
{
    static const struct {
        const char *name;
        enum tkl_etl_field field;
    } rows[] = {
        {"os_build", TKL_ETL_ProviderVersion}, {"cpus", TKL_ETL_NumberOfProcessors},
        {"pointer_size", TKL_ETL_PointerSize}, {"buffers", TKL_ETL_BuffersWritten},
        {"clock_type", TKL_ETL_ClockType},     {"perf_freq", TKL_ETL_PerfFreq},
        {"start_filetime", TKL_ETL_StartTime},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(rows); i++) {
        char text[24];
        snprintf(text, sizeof text, "%" PRIu64, tkl_etl_field(header, rows[i].field)->number);
        tkl_builder_set_metadata(builder, rows[i].name, tkl_str_of(text));
    }
    tkl_builder_count(builder, &events_lost, (int64_t)TKL_ETL_NUMBER(header, EventsLost));
    tkl_builder_count(builder, &buffers_lost, (int64_t)TKL_ETL_NUMBER(header, BuffersLost));
    tkl_builder_count(builder, &never_stopped, !TKL_ETL_NUMBER(header, EndTime));
}

// The first record was written at the start time.
static void tell_origin(struct tkl_builder *builder, const struct tkl_etl_file *file,
                        const struct tkl_etl_fields *header, int64_t first_ticks)
{
    int64_t start = (int64_t)TKL_ETL_NUMBER(header, StartTime);
    if (file->clock.origin_ticks)
        tkl_origin_set_clock(builder, TKL_ON_REALTIME);
    else if (start > TKL_ETL_UNIX_EPOCH)
        tkl_origin_add_snapshot(builder, TKL_ON_REALTIME, tkl_etl_time(&file->clock, first_ticks),
                                tkl_mul_clamped(start - TKL_ETL_UNIX_EPOCH, 100));
    if (file->is_on_counter)
        tkl_origin_set_clock(builder, TKL_ON_QPC);
    char boot[24];
    snprintf(boot, sizeof boot, "%" PRIu64, TKL_ETL_NUMBER(header, BootTime));
    if (TKL_ETL_NUMBER(header, BootTime))
        tkl_origin_set_boot(builder, tkl_str_of(boot));
}

// False unless these bytes could be a buffer's header.
static bool parse_buffer(const struct tkl_etl_file *file, const uint8_t *bytes, int64_t offset,
                         struct tkl_etl_buffer *buffer)
{
    uint32_t size = (uint32_t)tkl_load(bytes, 4), used = (uint32_t)tkl_load(bytes + 48, 4);
    uint8_t flags = bytes[52];
    *buffer = (struct tkl_etl_buffer){offset,
                                      (int64_t)tkl_load(bytes + 24, 8),
                                      size - HEADER_BYTES,
                                      used - HEADER_BYTES,
                                      file->ruin_count,
                                      (uint16_t)tkl_load(bytes + 40, flags & FLAG_WIDE_CPU ? 2 : 1),
                                      flags & FLAG_COMPRESSED,
                                      offset + size > file->file.size_bytes,
                                      flags & FLAG_LOST};
    uint32_t most = file->buffer_bytes;
    return size >= HEADER_BYTES && used >= HEADER_BYTES && buffer->cpu < TKL_ETL_MAX_CPUS &&
           tkl_load(bytes + 54, 2) < TYPE_COUNT &&
           (buffer->is_compressed ? used <= most && size <= 2 * most
                                  : used <= size && size <= most);
}

static int64_t end_of(const struct tkl_etl_buffer *buffer)
{
    return buffer->offset + HEADER_BYTES + buffer->stored_bytes;
}

struct walk {
    struct tkl_etl_file *file;
    struct tkl_builder *builder;
    bool is_whole; // so far, nothing was damaged or cut
};

// Bytes past the end of the file read as zero.
static void read_bytes(struct walk *walk, int64_t offset, uint8_t *bytes, size_t size)
{
    struct tkl_error err;
    size_t got = 0;
    if (!tkl_file_read_at(&walk->file->file, offset, bytes, size, &got, &err))
        tkl_builder_fail(walk->builder, &err);
    memset(bytes + got, 0, size - got);
}

static bool read_buffer(struct walk *walk, int64_t offset, struct tkl_etl_buffer *buffer)
{
    uint8_t bytes[HEADER_BYTES];
    read_bytes(walk, offset, bytes, sizeof bytes);
    return offset + HEADER_BYTES <= walk->file->file.size_bytes &&
           parse_buffer(walk->file, bytes, offset, buffer);
}

// Records can pass for one header, so the next buffer must be where that one says.
static bool starts_chain(struct walk *walk, const uint8_t *bytes, int64_t offset)
{
    struct tkl_etl_buffer buffer;
    return parse_buffer(walk->file, bytes, offset, &buffer) &&
           (end_of(&buffer) == walk->file->file.size_bytes ||
            read_buffer(walk, end_of(&buffer), &buffer));
}

// Finds the buffer after one at `bad` that makes no sense. The fault may be in the size of the one
// before, so the search starts inside that. Space that was reserved and never written is no loss.
static int64_t skip_damage(struct walk *walk, int64_t from, int64_t bad)
{
    int64_t size = walk->file->file.size_bytes, at = from;
    uint8_t bytes[SEARCH_BYTES + HEADER_BYTES], seen = 0;
    for (; at < size; at++) {
        size_t i = (size_t)(at - from) % SEARCH_BYTES;
        if (!i)
            read_bytes(walk, at, bytes, sizeof bytes);
        if (tkl_load(bytes + i, 4) && at != bad && starts_chain(walk, bytes + i, at))
            break;
        seen |= at >= bad ? bytes[i] : 0;
    }
    if (at == size && bad < size && size - bad < HEADER_BYTES) {
        tkl_builder_report(walk->builder, &tkl_stat_truncated, size - bad, bad,
                           "the file ends inside a buffer's header");
    } else if (seen || at < size) {
        tkl_builder_report(walk->builder, &tkl_stat_etl_damaged_buffers, 1, TKL_MIN(bad, at),
                           "no sound buffer header until byte %" PRId64, at);
        walk->file->ruin_count++;
    } else {
        return at;
    }
    walk->is_whole = false;
    return at;
}

static void list_buffers(struct walk *walk)
{
    struct tkl_etl_file *file = walk->file;
    for (int64_t at = 0, inside_last = 1; at != file->file.size_bytes;) {
        struct tkl_etl_buffer buffer;
        if (!read_buffer(walk, at, &buffer)) {
            at = skip_damage(walk, inside_last, at);
            inside_last = at + 1;
            if (file->buffers.count &&
                at < file->file.size_bytes) // its size was wrong, if anything
                file->buffers.items[file->buffers.count - 1].is_cut = false;
            continue;
        }
        if (!tkl_builder_allocated(walk->builder, tkl_array_push(&file->buffers, buffer)))
            return;
        if (buffer.follows_gap)
            tkl_builder_report(walk->builder, &tkl_stat_etl_after_loss, 1, at, "on CPU %u",
                               buffer.cpu);
        walk->is_whole &= !buffer.is_cut;
        inside_last = at + HEADER_BYTES;
        at = end_of(&buffer);
    }
}

static int compare_places(const void *first, const void *second)
{
    const struct tkl_etl_buffer *a = first, *b = second;
    return a->cpu != b->cpu ? TKL_ORDER(a->cpu, b->cpu) : TKL_ORDER(a->offset, b->offset);
}

// A circular file that has wrapped has its newest buffers first.
static int compare_sequences(const void *first, const void *second)
{
    const struct tkl_etl_buffer *a = first, *b = second;
    return a->cpu == b->cpu && a->offset && b->offset && a->sequence != b->sequence
               ? TKL_ORDER(a->sequence, b->sequence)
               : compare_places(a, b);
}

static bool check_support(const struct tkl_etl_file *file, uint64_t algorithm,
                          struct tkl_error *err)
{
    const char *other = algorithm == 2 ? "LZNT1" : algorithm == 4 ? "XPRESS Huffman" : NULL;
    uint32_t largest[TKL_ETL_MAX_CPUS] = {0};
    uint64_t at_once = 0;
    int64_t expanded_bytes = 0;
    for (size_t i = 0; i < file->buffers.count; i++) {
        const struct tkl_etl_buffer *buffer = &file->buffers.items[i];
        if (buffer->is_compressed && other)
            return tkl_fail(err, TKL_ERROR_UNSUPPORTED, buffer->offset,
                            "buffers are compressed with %s; only plain XPRESS is supported",
                            other);
        if (!tkl_expansion_check(expanded_bytes += buffer->used_bytes, file->file.size_bytes, err))
            return false;
        if (buffer->used_bytes > largest[buffer->cpu]) {
            at_once += buffer->used_bytes - largest[buffer->cpu];
            largest[buffer->cpu] = buffer->used_bytes;
        }
    }
    return at_once <= MAX_BYTES_AT_ONCE ||
           tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                    "one buffer for each CPU comes to %" PRIu64 " bytes, over the limit of 1 GiB",
                    at_once);
}

bool tkl_etl_file_open(struct tkl_etl_file *file, struct tkl_input *input,
                       struct tkl_builder *builder, struct tkl_error *err)
{
    *file = (struct tkl_etl_file){0};
    struct tkl_str head = tkl_input_head(input);
    struct tkl_etl_record first = {0};
    struct tkl_etl_fields header;
    if (!read_first_record(head, &first) ||
        !tkl_etl_fields_read(&header, tkl_etl_layout_of(&first), &first, tkl_etl_payload(&first)))
        return tkl_fail(err, TKL_ERROR_TRUNCATED, HEADER_BYTES, "the logfile header is incomplete");
    if (!set_clocks(file, &header, err) || !tkl_input_take_file(input, &file->file, err))
        return false;
    describe(builder, &header);
    tell_origin(builder, file, &header, first.ts);
    uint64_t stated = TKL_ETL_NUMBER(&header, BufferSize);
    stated = stated ? TKL_MAX(stated, tkl_load(head.data, 4)) : MAX_BUFFER_BYTES;
    file->buffer_bytes = (uint32_t)TKL_MIN(stated, MAX_BUFFER_BYTES);

    struct walk walk = {file, builder, true};
    list_buffers(&walk);
    bool is_circular = TKL_ETL_NUMBER(&header, LogFileMode) & MODE_CIRCULAR;
    int64_t missing = (int64_t)(TKL_ETL_NUMBER(&header, BuffersWritten) - file->buffers.count);
    if (walk.is_whole && !is_circular && missing > 0 && TKL_ETL_NUMBER(&header, EndTime))
        tkl_builder_report(builder, &buffers_missing, missing, file->file.size_bytes,
                           "the file has only %zu", file->buffers.count);
    tkl_array_sort(&file->buffers, is_circular ? compare_sequences : compare_places);
    return tkl_builder_check(builder, err) && check_support(file, tkl_load(head.data + 44, 2), err);
}

bool tkl_etl_file_open_path(struct tkl_etl_file *file, const char *path,
                            struct tkl_builder *builder, struct tkl_error *err)
{
    *file = (struct tkl_etl_file){0};
    struct tkl_input *input = tkl_input_open(path, NULL, NULL, err);
    bool ok = input &&
              (tkl_etl_recognize(tkl_input_head(input)) ||
               tkl_fail(err, TKL_ERROR_MALFORMED, 0, "it is not an .etl file")) &&
              tkl_etl_file_open(file, input, builder, err);
    tkl_input_close(input);
    return ok;
}

void tkl_etl_file_close(struct tkl_etl_file *file)
{
    free(file->buffers.items);
    tkl_file_close(&file->file);
}
