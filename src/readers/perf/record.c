#include "readers/perf/record.h"

#include "model/schema.h"

enum {
    READ_TIMES = 3, // two bits, each for one number
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,

    BEFORE_ID = TKL_PERF_HAS_IP | TKL_PERF_HAS_TID | TKL_PERF_HAS_TIME | TKL_PERF_HAS_ADDR,
    AFTER_ID = TKL_PERF_HAS_STREAM_ID | TKL_PERF_HAS_CPU,
    ANY_ID = TKL_PERF_HAS_ID | TKL_PERF_HAS_IDENTIFIER,
    IN_TRAILER = TKL_PERF_HAS_TID | TKL_PERF_HAS_TIME | ANY_ID | AFTER_ID,
};

const char *tkl_perf_type_name(uint32_t type)
{
#define NAME_OF_TYPE(number, NAME, fields) [number] = #NAME,
    static const char *const names[] = {TKL_PERF_RECORD_TYPES(NAME_OF_TYPE)};
    return type < TKL_COUNT_OF(names) && names[type] ? names[type] : "UNKNOWN";
}

// However events differ, perf sees to it that they have their ids in the same place.
static const struct tkl_perf_event *find_event(const struct tkl_perf_events *events,
                                               const struct tkl_perf_record *record)
{
    const struct tkl_perf_event *first = events->list.items;
    if (events->list.count < 2 || !(first->sample_type & ANY_ID))
        return first;
    uint64_t others = first->sample_type & TKL_PERF_HAS_IDENTIFIER ? 0 : first->sample_type;
    bool is_sample = record->type == TKL_PERF_SAMPLE;
    struct tkl_cursor in = record->body;
    size_t fields = tkl_count_bits(others & (is_sample ? BEFORE_ID : AFTER_ID));
    tkl_cursor_bytes(&in, is_sample ? 8 * fields : tkl_cursor_left(&in) - 8 * (fields + 1));
    uint64_t id = tkl_cursor_u64le(&in), place = tkl_map_get(&events->index_of_id, id, 0);
    return place ? &first[place - 1] : is_sample && id ? NULL : first;
}

static TKL_INLINE uint64_t read_if(struct tkl_cursor *in, uint64_t present, uint64_t otherwise)
{
    return present ? tkl_cursor_u64le(in) : otherwise;
}

// The fields that samples and trailers have in common, in the order that both keep.
static TKL_INLINE void read_origin(struct tkl_cursor *in, uint64_t fields,
                                   struct tkl_perf_record *record)
{
    if (fields & TKL_PERF_HAS_TID) {
        record->pid = tkl_perf_read_id(in);
        record->tid = tkl_perf_read_id(in);
    }
    int64_t ts = (int64_t)read_if(in, fields & TKL_PERF_HAS_TIME, 0);
    record->ts = TKL_MAX(ts, 0);
    record->address = read_if(in, fields & TKL_PERF_HAS_ADDR, 0);
    record->id = read_if(in, fields & TKL_PERF_HAS_ID, record->id);
    record->stream_id = read_if(in, fields & TKL_PERF_HAS_STREAM_ID, 0);
    if (fields & TKL_PERF_HAS_CPU) {
        record->cpu = tkl_perf_read_id(in);
        tkl_cursor_u32le(in);
    }
}

static struct tkl_str read_counts(struct tkl_cursor *in, uint64_t format)
{
    bool is_group = format & READ_GROUP;
    struct tkl_cursor ahead = *in;
    uint64_t counters = read_if(&ahead, is_group, 1);
    uint64_t each = 1 + tkl_count_bits(format & (READ_ID | READ_LOST));
    return tkl_perf_read_numbers(in, is_group + tkl_count_bits(format & READ_TIMES) +
                                         TKL_MIN(counters, UINT32_MAX) * each);
}

static bool decode_sample(struct tkl_perf_record *record)
{
    struct tkl_cursor in = record->body;
    uint64_t fields = record->event->sample_type;
    record->id = read_if(&in, fields & TKL_PERF_HAS_IDENTIFIER, 0);
    record->ip = read_if(&in, fields & TKL_PERF_HAS_IP, 0);
    read_origin(&in, fields, record);
    record->period = read_if(&in, fields & TKL_PERF_HAS_PERIOD, record->event->period);
    if (fields & TKL_PERF_HAS_READ)
        record->counts = read_counts(&in, record->event->read_format);
    if (fields & TKL_PERF_HAS_CALLCHAIN)
        record->chain = tkl_perf_read_numbers(&in, tkl_cursor_u64le(&in));
    if (fields & TKL_PERF_HAS_RAW)
        record->raw = tkl_cursor_str(&in, tkl_cursor_u32le(&in));
    record->body = in;
    return !in.failed;
}

static bool decode_trailer(struct tkl_perf_record *record)
{
    const struct tkl_perf_event *event = record->event;
    uint64_t fields = event->flags & TKL_PERF_HAS_TRAILERS ? event->sample_type & IN_TRAILER : 0;
    struct tkl_cursor in = record->body;
    record->body = tkl_cursor_take(&in, tkl_cursor_left(&in) - (size_t)8 * tkl_count_bits(fields));
    read_origin(&in, fields, record);
    record->id = read_if(&in, fields & TKL_PERF_HAS_IDENTIFIER, record->id);
    return !in.failed;
}

bool tkl_perf_decode(const struct tkl_perf_events *events, struct tkl_str bytes,
                     struct tkl_perf_record *record)
{
    struct tkl_cursor in = tkl_cursor_of(bytes);
    record->type = tkl_cursor_u32le(&in);
    record->misc = tkl_cursor_u16le(&in);
    tkl_cursor_u16le(&in);
    record->bytes = bytes;
    record->body = in;
    record->pid = record->tid = record->cpu = TKL_NONE;
    record->ts = 0;
    record->id = 0;
    record->counts = record->chain = record->raw = TKL_STR("");
    record->event = NULL;
    if (record->type >= TKL_PERF_FIRST_TOOL_TYPE)
        return true;
    record->event = find_event(events, record);
    if (!record->event ||
        !(record->type == TKL_PERF_SAMPLE ? decode_sample(record) : decode_trailer(record)))
        return false;
    if (record->cpu == TKL_NONE && record->id) // each CPU's buffer has ids of its own
        record->cpu = (int64_t)tkl_map_get(&events->cpu_of_id, record->id, 0) - 1;
    return true;
}

struct tkl_perf_mapped_file tkl_perf_read_mapped_file(struct tkl_cursor *in, uint16_t misc)
{
    struct tkl_perf_mapped_file file = {0};
    if (misc & TKL_PERF_MMAP_HAS_BUILD_ID) {
        size_t size = (uint8_t)tkl_cursor_u32le(in);
        file.build_id = tkl_perf_build_id(tkl_cursor_str(in, 20), size);
        return file;
    }
    file.device_major = tkl_cursor_u32le(in);
    file.device_minor = tkl_cursor_u32le(in);
    file.inode = tkl_cursor_u64le(in);
    file.generation = tkl_cursor_u64le(in);
    return file;
}

bool tkl_perf_read_mmap(const struct tkl_perf_record *record, struct tkl_perf_mmap *mmap)
{
    struct tkl_cursor in = record->body;
    *mmap = (struct tkl_perf_mmap){tkl_perf_read_id(&in)};
    mmap->tid = tkl_perf_read_id(&in);
    mmap->start = tkl_cursor_u64le(&in);
    mmap->length = tkl_cursor_u64le(&in);
    mmap->offset = tkl_cursor_u64le(&in);
    if (record->type == TKL_PERF_MMAP2) {
        mmap->file = tkl_perf_read_mapped_file(&in, record->misc);
        tkl_cursor_u64le(&in); // protection and flags
    }
    mmap->path = tkl_perf_read_text(&in);
    return !in.failed;
}

bool tkl_perf_read_family(const struct tkl_perf_record *record, struct tkl_perf_family *family)
{
    struct tkl_cursor in = record->body;
    family->pid = tkl_perf_read_id(&in);
    family->parent_pid = tkl_perf_read_id(&in);
    family->tid = tkl_perf_read_id(&in);
    family->parent_tid = tkl_perf_read_id(&in);
    return !in.failed;
}
