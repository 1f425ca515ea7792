#include "readers/perf/header.h"

#include <inttypes.h>

#include "model/origin.h"
#include "model/stacks.h"

enum {
    FILE_HEADER_BYTES = 104,
    SHORTEST_ATTRIBUTES = 64,
    SECTION_BYTES = 16,
    MAX_EVENTS = 1 << 16,
    UPDATE_NAME = 2,
    USES_CLOCK_ID = 1 << 25, // among an event's flags
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS,
    FEATURE_HOST_NAME,
    FEATURE_RELEASE,
    FEATURE_VERSION,
    FEATURE_MACHINE,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES,
    FEATURE_FOLDER = 24,
    FEATURE_CLOCK_DATA = 29,
};

static const struct tkl_stat unfinished = {
    "perf_unfinished", TKL_DATA_LOSS,
    "recordings without their end, where build ids, event names and tracepoint formats are kept"};
static const struct tkl_stat features_damaged = {
    "perf_features_damaged", TKL_DATA_LOSS,
    "sections of build ids, event names and the like that could not be read"};

struct section {
    uint64_t offset, size;
};

void tkl_perf_header_deinit(struct tkl_perf_header *header)
{
    free(header->events.list.items);
    tkl_map_deinit(&header->events.index_of_id);
    tkl_map_deinit(&header->events.cpu_of_id);
    tkl_map_deinit(&header->build_id_of_path);
    tkl_buffer_deinit(&header->tracing_data);
}

static void remember(struct tkl_perf_header *header, struct tkl_map *map, uint64_t key,
                     uint64_t value)
{
    tkl_builder_allocated(header->builder, tkl_map_set(map, key, 0, value));
}

// Until the recording gives a better one, which an unfinished one never does.
static tkl_name_id plain_name(struct tkl_builder *builder, const struct tkl_perf_event *event)
{
    static const char *const names[][4] = {
        [TKL_PERF_HARDWARE] = {"cycles", "instructions", "cache-references", "cache-misses"},
        [TKL_PERF_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults", "context-switches"}};
    if (event->type < TKL_COUNT_OF(names) && event->config < TKL_COUNT_OF(*names))
        return tkl_builder_intern_text(builder, names[event->type][event->config]);
    return tkl_builder_intern_printf(builder, "event-%" PRIu32 "-%" PRIu64, event->type,
                                     event->config);
}

static enum tkl_system_clock clock_of(uint64_t clock_id)
{
    static const enum tkl_system_clock clocks[] = {
        TKL_ON_REALTIME, TKL_ON_MONOTONIC, [4] = TKL_ON_MONOTONIC_RAW, [7] = TKL_ON_BOOT};
    return clock_id < TKL_COUNT_OF(clocks) ? clocks[clock_id] : TKL_ON_UNKNOWN;
}

// A perf_event_attr has grown over the years, and what an older one lacks reads as zero.
static bool add_event(struct tkl_perf_header *header, struct tkl_cursor in, struct tkl_cursor ids)
{
    if (tkl_cursor_left(&in) < SHORTEST_ATTRIBUTES || header->events.list.count == MAX_EVENTS)
        return false;
    struct tkl_perf_event event = {.type = (uint32_t)tkl_cursor_u64le(&in)};
    event.config = tkl_cursor_u64le(&in);
    event.period = tkl_cursor_u64le(&in);
    event.sample_type = tkl_cursor_u64le(&in);
    event.read_format = tkl_cursor_u64le(&in);
    event.flags = tkl_cursor_u64le(&in);
    tkl_perf_read_numbers(&in, 3); // wake-ups and breakpoints
    event.branch_sample_type = tkl_cursor_u64le(&in);
    event.user_registers = tkl_cursor_u64le(&in);
    uint64_t clock_id = tkl_cursor_u64le(&in) >> 32; // after the size of stack copies
    tkl_origin_set_clock(header->builder,
                         event.flags & USES_CLOCK_ID ? clock_of(clock_id) : TKL_ON_LOCAL);
    event.interrupt_registers = tkl_cursor_u64le(&in);
    event.name = plain_name(header->builder, &event);
    struct tkl_perf_events *events = &header->events;
    if (tkl_builder_allocated(header->builder, tkl_array_push(&events->list, event))) {
        while (tkl_cursor_left(&ids) >= sizeof(uint64_t))
            remember(header, &events->index_of_id, tkl_cursor_u64le(&ids), events->list.count);
    }
    return true;
}

static void name_event(struct tkl_perf_header *header, uint64_t index, struct tkl_str name)
{
    if (index < header->events.list.count && name.size)
        header->events.list.items[index].name = tkl_builder_intern(header->builder, name);
}

static struct tkl_str read_string(struct tkl_cursor *in)
{
    return tkl_str_until(tkl_cursor_str(in, tkl_cursor_u32le(in)), '\0');
}

static void read_event_names(struct tkl_perf_header *header, struct tkl_cursor *in)
{
    uint32_t count = tkl_cursor_u32le(in);
    uint32_t attribute_bytes = tkl_cursor_u32le(in);
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        tkl_cursor_bytes(in, attribute_bytes);
        uint32_t id_count = tkl_cursor_u32le(in);
        name_event(header, i, read_string(in));
        tkl_perf_read_numbers(in, id_count);
    }
}

static void read_command(struct tkl_builder *builder, struct tkl_cursor *in)
{
    struct tkl_buffer command = {0};
    for (uint32_t left = tkl_cursor_u32le(in); left-- && !in->failed;) {
        tkl_buffer_put_str(&command, read_string(in));
        tkl_buffer_put(&command, " ", left > 0);
    }
    tkl_builder_allocated(builder, !command.failed);
    tkl_builder_set_metadata(builder, "perf_command", tkl_buffer_str(&command));
    tkl_buffer_deinit(&command);
}

static bool read_build_id(struct tkl_perf_header *header, uint16_t misc, struct tkl_cursor in)
{
    tkl_perf_read_id(&in); // of a virtual machine
    struct tkl_str field = tkl_cursor_str(&in, 20);
    size_t size = (uint8_t)tkl_cursor_u32le(&in);
    struct tkl_str id = misc & TKL_PERF_BUILD_ID_HAS_SIZE ? tkl_perf_build_id(field, size) : field;
    struct tkl_str path = tkl_perf_read_text(&in);
    if (!in.failed && (misc & TKL_PERF_MODE_MASK) <= TKL_PERF_MODE_USER)
        remember(header, &header->build_id_of_path, tkl_builder_intern(header->builder, path),
                 tkl_builder_build_id(header->builder, id));
    return !in.failed;
}

static void read_build_ids(struct tkl_perf_header *header, struct tkl_cursor *in)
{
    while (tkl_cursor_left(in)) {
        tkl_cursor_u32le(in);
        uint16_t misc = tkl_cursor_u16le(in);
        uint64_t size = tkl_cursor_u16le(in);
        if (!read_build_id(header, misc, tkl_cursor_take(in, size - TKL_PERF_HEADER_BYTES)))
            tkl_cursor_fail(in);
    }
}

static void read_clock_data(struct tkl_builder *builder, struct tkl_cursor *in)
{
    tkl_perf_read_numbers(in, 1); // a version, and the events' clock
    int64_t wall_ns = (int64_t)tkl_cursor_u64le(in);
    int64_t ts = (int64_t)tkl_cursor_u64le(in);
    if (!in->failed)
        tkl_origin_add_snapshot(builder, TKL_ON_REALTIME, ts, wall_ns);
}

static bool read_feature(struct tkl_perf_header *header, uint64_t feature, struct tkl_cursor in)
{
    static const char *const metadata[] = {[FEATURE_HOST_NAME] = "host_name",
                                           [FEATURE_RELEASE] = "system_release",
                                           [FEATURE_VERSION] = "perf_version",
                                           [FEATURE_MACHINE] = "system_machine"};
    if (feature == FEATURE_TRACING_DATA) {
        tkl_buffer_put_str(&header->tracing_data, tkl_cursor_rest(&in));
    } else if (feature == FEATURE_BUILD_IDS) {
        read_build_ids(header, &in);
    } else if (feature == FEATURE_COMMAND) {
        read_command(header->builder, &in);
    } else if (feature == FEATURE_EVENT_NAMES) {
        read_event_names(header, &in);
    } else if (feature == FEATURE_CLOCK_DATA) {
        read_clock_data(header->builder, &in);
    } else if (feature < TKL_COUNT_OF(metadata) && metadata[feature]) {
        struct tkl_str text = read_string(&in);
        tkl_builder_set_metadata(header->builder, metadata[feature], text);
        if (feature == FEATURE_RELEASE)
            header->release = tkl_builder_intern(header->builder, text);
    }
    return !in.failed;
}

static bool read_id_index(struct tkl_perf_header *header, struct tkl_cursor in)
{
    for (uint64_t left = tkl_cursor_u64le(&in); left && !in.failed; left--) {
        uint64_t id = tkl_cursor_u64le(&in);
        tkl_perf_read_numbers(&in, 1); // its buffer
        int64_t cpu = tkl_perf_read_id(&in);
        if (tkl_cursor_bytes(&in, 12)) // the rest of that number, and a tid
            remember(header, &header->events.cpu_of_id, id, (uint64_t)(cpu + 1));
    }
    return !in.failed;
}

static bool read_attribute_record(struct tkl_perf_header *header, struct tkl_cursor in)
{
    struct tkl_cursor ahead = in;
    struct tkl_cursor attributes = tkl_cursor_take(&in, tkl_cursor_u64le(&ahead) >> 32);
    return add_event(header, attributes, in);
}

static bool read_event_update(struct tkl_perf_header *header, struct tkl_cursor in)
{
    uint64_t what = tkl_cursor_u64le(&in);
    uint64_t place = tkl_map_get(&header->events.index_of_id, tkl_cursor_u64le(&in), 0);
    if (what == UPDATE_NAME)
        name_event(header, place - 1, tkl_perf_read_text(&in));
    return !in.failed;
}

bool tkl_perf_header_learn(struct tkl_perf_header *header, const struct tkl_perf_record *record)
{
    struct tkl_cursor in = record->body;
    switch (record->type) {
    case TKL_PERF_ATTR:
        return read_attribute_record(header, in);
    case TKL_PERF_BUILD_ID:
        return read_build_id(header, record->misc, in);
    case TKL_PERF_ID_INDEX:
        return read_id_index(header, in);
    case TKL_PERF_EVENT_UPDATE:
        return read_event_update(header, in);
    case TKL_PERF_FEATURE: {
        uint64_t feature = tkl_cursor_u64le(&in);
        return read_feature(header, feature, in);
    }
    default:
        return true;
    }
}

static struct section read_section(struct tkl_cursor *in)
{
    struct section section = {tkl_cursor_u64le(in)};
    section.size = tkl_cursor_u64le(in);
    return section;
}

// The cursor is a failed one if the file does not have all of the section.
static struct tkl_cursor load(struct tkl_perf_header *header, const struct tkl_file *file,
                              struct section section, struct tkl_buffer *into)
{
    struct tkl_cursor nothing = tkl_cursor_of(TKL_STR(""));
    tkl_cursor_fail(&nothing);
    uint64_t file_bytes = (uint64_t)file->size_bytes;
    if (section.offset > file_bytes ||
        section.size > TKL_MIN(file_bytes - section.offset, TKL_PERF_MAX_SECTION_BYTES))
        return nothing;
    uint8_t *room = tkl_buffer_reserve(into, section.size);
    if (!tkl_builder_allocated(header->builder, room != NULL))
        return nothing;
    size_t got = 0;
    struct tkl_error err;
    if (!tkl_file_read_at(file, (int64_t)section.offset, room, section.size, &got, &err))
        tkl_builder_fail(header->builder, &err);
    return got == section.size ? tkl_cursor_over(room, got, (int64_t)section.offset) : nothing;
}

static bool read_events(struct tkl_perf_header *header, const struct tkl_file *file,
                        struct section section, uint64_t entry_bytes, struct tkl_error *err)
{
    struct tkl_buffer entries = {0}, ids = {0};
    struct tkl_cursor in = load(header, file, section, &entries);
    uint64_t id_bytes_left = (uint64_t)file->size_bytes; // so that none are read over and over
    bool ok = tkl_cursor_left(&in);
    while (ok && tkl_cursor_left(&in)) {
        struct tkl_cursor attributes = tkl_cursor_take(&in, entry_bytes - SECTION_BYTES);
        struct section id_section = read_section(&in);
        ok = !in.failed && id_section.size <= id_bytes_left &&
             add_event(header, attributes, load(header, file, id_section, &ids));
        id_bytes_left -= id_section.size;
    }
    tkl_buffer_deinit(&entries);
    tkl_buffer_deinit(&ids);
    if (!ok && header->events.list.count == MAX_EVENTS)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, (int64_t)section.offset,
                        "records more than 65,536 events");
    return ok || tkl_fail(err, TKL_ERROR_MALFORMED, (int64_t)TKL_MIN(section.offset, INT64_MAX),
                          "the list of recorded events is missing or damaged");
}

// After the records comes a section for each bit that is set. None past these is of use.
static void read_features(struct tkl_perf_header *header, const struct tkl_file *file,
                          uint64_t features)
{
    features &= (UINT64_C(2) << FEATURE_CLOCK_DATA) - 1;
    struct tkl_buffer sections = {0}, contents = {0};
    struct section table = {(uint64_t)header->data_end,
                            (uint64_t)SECTION_BYTES * tkl_count_bits(features)};
    for (struct tkl_cursor in = load(header, file, table, &sections); features;
         features &= features - 1) {
        unsigned feature = tkl_lowest_bit(features);
        int64_t offset = tkl_cursor_offset(&in);
        struct section place = read_section(&in);
        if (feature > FEATURE_EVENT_NAMES && feature != FEATURE_CLOCK_DATA)
            continue;
        struct tkl_cursor section = load(header, file, place, &contents);
        if (in.failed || section.failed || !read_feature(header, feature, section))
            tkl_builder_report(header->builder, &features_damaged, 1,
                               TKL_MAX(offset, header->data_end), "feature %u", feature);
    }
    tkl_buffer_deinit(&sections);
    tkl_buffer_deinit(&contents);
}

bool tkl_perf_header_read(struct tkl_perf_header *header, const struct tkl_file *file,
                          struct tkl_error *err)
{
    uint8_t bytes[FILE_HEADER_BYTES];
    size_t got;
    if (!tkl_file_read_at(file, 0, bytes, sizeof bytes, &got, err))
        return false;
    struct tkl_cursor in = tkl_cursor_over(bytes, got, 0);
    tkl_perf_read_numbers(&in, 2); // the magic number, and the size of all this
    uint64_t entry_bytes = tkl_cursor_u64le(&in);
    struct section events = read_section(&in);
    struct section data = read_section(&in);
    read_section(&in); // no longer used
    uint64_t features = tkl_cursor_u64le(&in);
    if (!tkl_cursor_check(&in, "the header", err))
        return false;
    if (features >> FEATURE_FOLDER & 1)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "is one of several files from `perf record --threads`: record without it");
    if (!read_events(header, file, events, entry_bytes, err))
        return false;
    header->data_start = (int64_t)TKL_MIN(data.offset, (uint64_t)file->size_bytes);
    header->data_end = file->size_bytes;
    if (data.size && data.size <= (uint64_t)(header->data_end - header->data_start)) {
        header->data_end = header->data_start + (int64_t)data.size;
        read_features(header, file, features);
    } else {
        tkl_builder_report(header->builder, &unfinished, 1, file->size_bytes,
                           data.size ? "the file is cut short" : "perf did not finish the file");
    }
    return tkl_builder_check(header->builder, err);
}
