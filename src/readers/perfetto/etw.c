#include "readers/perfetto/etw.h"

#include "model/scheduler.h"
#include "readers/kernel/windows.h"
#include "readers/perfetto/event_fields.h"

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    EVENT_TS = 1,
    EVENT_CPU = 4,
    EVENT_TID = 5,
};

enum type {
    SWITCH = 2,
    READY_THREAD = 3,
    MEM_INFO = 6,
    FILE_CREATE,
    FILE_DIR_ENUM,
    FILE_INFO,
    FILE_READ_WRITE,
    FILE_SIMPLE_OP,
    FILE_OP_END,
    STACK_WALK,
    FILE_PATH_OPERATION,
    DISK_IO,
    TYPE_COUNT
};

// Of the first two, where a value comes as an enum or as an integer, the integer has a later field.
enum {
    SWITCH_NEW_TID = 1,
    SWITCH_OLD_TID = 2,
    SWITCH_NEW_PRIORITY = 3,
    SWITCH_REASON = 6,
    SWITCH_STATE = 8,
    SWITCH_REASON_INT = 11,
    SWITCH_STATE_INT = 13,
    READY_TID = 1,
    READY_FLAG = 4,
    READY_FLAG_INT = 6,
    MEM_INFO_FIRST_LIST = 2,
    DISK_RESPONSE_TIME = 7,
};

static const struct {
    const char *description;         // see event_fields.h
    uint8_t request, thread, opcode; // the numbers of those fields, for I/O
} types[TYPE_COUNT] = {
    [0] = {"etw_event"},
    [SWITCH] = {"c_switch new_thread_id old_thread_id ~new_thread_priority ~old_thread_priority "
                "previous_c_state old_thread_wait_reason old_thread_wait_mode old_thread_state "
                "~old_thread_wait_ideal_processor new_thread_wait_time old_thread_wait_reason_int "
                "old_thread_wait_mode_int ~old_thread_state_int"},
    [READY_THREAD] = {"ready_thread t_thread_id adjust_reason ~adjust_increment flag "
                      "adjust_reason_int flag_int"},
    [MEM_INFO] = {"mem_info priority_levels zero_page_count free_page_count modified_page_count "
                  "modified_no_write_page_count bad_page_count +standby_page_counts "
                  "+repurposed_page_counts modified_page_count_page_file paged_pool_page_count "
                  "non_paged_pool_page_count mdl_page_count commit_page_count"},
    [FILE_CREATE] = {"file_io_create *irp_ptr *file_object ttid create_options file_attributes "
                     "share_access open_path",
                     1, 3},
    [FILE_DIR_ENUM] = {"file_io_dir_enum *irp_ptr *file_object *file_key ttid length info_class "
                       "file_index file_name opcode",
                       1, 4, 9},
    [FILE_INFO] = {"file_io_info *irp_ptr *file_object *file_key extra_info ttid info_class opcode",
                   1, 5, 7},
    [FILE_READ_WRITE] = {"file_io_read_write offset *irp_ptr *file_object *file_key ttid io_size "
                         "io_flags opcode",
                         2, 5, 8},
    [FILE_SIMPLE_OP] = {"file_io_simple_op *irp_ptr *file_object *file_key ttid opcode", 1, 4, 5},
    [FILE_OP_END] = {"file_io_op_end *irp_ptr extra_info nt_status", 1},
    [STACK_WALK] = {"stack_walk trigger callstack_iid"},
    [FILE_PATH_OPERATION] = {"file_io_path_operation *irp_ptr *file_object *file_key extra_info "
                             "ttid info_class file_name opcode",
                             1, 5, 8},
    [DISK_IO] = {"disk_io disk_number irp_flags transfer_size byte_offset *file_object *irp_ptr "
                 "response_time issuing_thread_id opcode",
                 6, 8, 9},
};

static const struct tkl_stat dropped = {"etw_events_dropped", TKL_DATA_LOSS,
                                        "ETW events that have no time, or no CPU below 8,192"};

struct event {
    int64_t ts, cpu, tid; // or TKL_NONE
    enum type type;       // 0 if it is not known
    struct tkl_cursor fields;
};

struct replay {
    struct tkl_bundle_reader reader;
    struct tkl_perfetto_system *system;
    struct tkl_windows *kernel;
    struct tkl_event_args args;
};

static int64_t cpu_of(struct tkl_cursor bundle)
{
    struct tkl_field field = tkl_message_field(bundle, BUNDLE_CPU);
    return field.number ? (uint32_t)field.value : TKL_NONE;
}

// `cpu` is the bundle's. False if the event cannot be placed.
static bool decode_event(struct tkl_cursor message, int64_t cpu, struct event *event)
{
    *event = (struct event){TKL_NONE, cpu, TKL_NONE, .fields = tkl_cursor_of(TKL_STR(""))};
    for (struct tkl_field field; tkl_field_next(&message, &field);) {
        if (field.number == EVENT_TS) {
            event->ts = (int64_t)field.value;
        } else if (field.number == EVENT_CPU) {
            event->cpu = (uint32_t)field.value;
        } else if (field.number == EVENT_TID) {
            event->tid = (uint32_t)field.value;
        } else if (field.type == TKL_WIRE_BYTES) {
            event->type = field.number < TYPE_COUNT ? (enum type)field.number : 0;
            event->fields = field.bytes;
        }
    }
    return !message.failed && event->ts >= 0 && (uint64_t)event->cpu < TKL_MAX_CPUS;
}

void tkl_etw_add(struct tkl_bundle_merge *merge, const struct tkl_packet *packet)
{
    struct tkl_builder *builder = merge->system->builder;
    struct tkl_cursor in = tkl_packet_payload(packet);
    int64_t cpu = cpu_of(in), counts[TYPE_COUNT] = {0};
    struct tkl_bundle bundle = {packet->offset, (uint64_t)cpu < TKL_MAX_CPUS ? (uint32_t)cpu : 0,
                                .first_ts = INT64_MAX, .bytes = packet->payload};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        struct event event;
        if (field.number != BUNDLE_EVENT)
            continue;
        if (decode_event(field.bytes, cpu, &event))
            bundle.first_ts = TKL_MIN(bundle.first_ts, event.ts);
        else
            tkl_builder_report(builder, &dropped, 1, packet->offset, "it is in this bundle");
        counts[event.type]++;
    }
    if (in.failed)
        tkl_perfetto_malformed(merge->system, packet->offset, "EtwTraceEventBundle");
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        if (counts[type])
            tkl_builder_count_records(
                builder, tkl_builder_intern(builder, tkl_event_name(types[type].description)),
                counts[type]);
    }
    tkl_bundle_merge_add(merge, &bundle);
}

static bool decode(struct tkl_bundle_reader *reader, const struct tkl_bundle *bundle,
                   struct tkl_event_window *window)
{
    (void)reader;
    struct tkl_cursor in = tkl_cursor_of(bundle->bytes);
    int64_t cpu = cpu_of(in);
    bool ok = true;
    for (struct tkl_field field; ok && tkl_field_next(&in, &field);) {
        struct event event;
        if (field.number == BUNDLE_EVENT && decode_event(field.bytes, cpu, &event))
            ok = tkl_event_window_add(
                window, (struct tkl_bundled_event){event.ts, .cpu = (uint16_t)event.cpu},
                tkl_field_text(&field));
    }
    return ok;
}

// An id that is absent was erased.
static int64_t tid_in(const struct tkl_event_fields *fields, unsigned number)
{
    return fields->present >> number & 1 ? (uint32_t)fields->numbers[number] : TKL_ERASED_TID;
}

static void apply_switch(struct tkl_windows *kernel, const struct event *event,
                         const struct tkl_event_fields *fields)
{
    const uint64_t *number = fields->numbers;
    struct tkl_windows_switch change = {event->ts,
                                        (uint32_t)event->cpu,
                                        tid_in(fields, SWITCH_OLD_TID),
                                        tid_in(fields, SWITCH_NEW_TID),
                                        (int32_t)tkl_unzigzag(number[SWITCH_NEW_PRIORITY]),
                                        number[SWITCH_STATE] |
                                            (uint64_t)tkl_unzigzag(number[SWITCH_STATE_INT]),
                                        number[SWITCH_REASON] | number[SWITCH_REASON_INT]};
    tkl_windows_switch(kernel, &change);
}

static void apply_ready(struct tkl_windows *kernel, const struct event *event,
                        const struct tkl_event_fields *fields)
{
    bool has_flags = fields->present & (1 << READY_FLAG | 1 << READY_FLAG_INT);
    uint64_t flags = fields->numbers[READY_FLAG] | fields->numbers[READY_FLAG_INT];
    tkl_windows_ready(kernel, event->ts, (uint32_t)event->cpu, tid_in(fields, READY_TID),
                      event->tid != TKL_NONE ? event->tid : TKL_ERASED_TID,
                      has_flags ? tkl_windows_context(flags) : TKL_CONTEXT_UNKNOWN);
}

// A count that is absent is 0.
static void apply_mem_info(struct tkl_windows *kernel, const struct event *event,
                           const struct tkl_event_fields *fields)
{
    for (enum tkl_page_list list = 0; list < TKL_PAGE_LIST_COUNT; list++) {
        unsigned number = MEM_INFO_FIRST_LIST + list, priority = 0;
        if (list != TKL_PAGES_STANDBY && list != TKL_PAGES_REPURPOSED) {
            tkl_windows_pages(kernel, event->ts, list, 0, fields->numbers[number]);
            continue;
        }
        struct tkl_cursor in = event->fields;
        for (struct tkl_field field; tkl_field_next(&in, &field);) {
            for (uint64_t count; field.number == number && priority <= UINT8_MAX &&
                                 tkl_field_take(&field, TKL_WIRE_VARINT, &count);)
                tkl_windows_pages(kernel, event->ts, list, (uint8_t)priority++, count);
        }
    }
}

static void apply_other(struct replay *replay, const struct event *event,
                        const struct tkl_event_fields *fields)
{
    const char *description = types[event->type].description;
    struct tkl_windows_io io = {
        event->ts, event->tid != TKL_NONE ? event->tid : tid_in(fields, types[event->type].thread),
        event->type == FILE_CREATE ? TKL_FILE_CREATE : fields->numbers[types[event->type].opcode],
        fields->numbers[types[event->type].request],
        tkl_event_args_of(&replay->args, description, event->fields, 0)};
    if (event->type == DISK_IO) {
        tkl_windows_disk(replay->kernel, &io, (int64_t)fields->numbers[DISK_RESPONSE_TIME]);
    } else if (event->type == FILE_OP_END) {
        tkl_windows_file_end(replay->kernel, &io);
    } else if (types[event->type].request) {
        tkl_windows_file_begin(replay->kernel, &io);
    } else {
        struct tkl_builder *builder = replay->args.builder;
        struct tkl_event row = {event->ts, tkl_builder_intern(builder, tkl_event_name(description)),
                                event->cpu, tkl_windows_thread(replay->kernel, io.tid)};
        tkl_builder_append(builder, TKL_KIND_EVENT, 0, &row, io.args);
    }
}

static void apply(struct tkl_bundle_reader *reader, const struct tkl_event_window *window)
{
    struct replay *replay = (struct replay *)reader;
    for (size_t i = 0; i < window->events.count; i++) {
        const struct tkl_bundled_event *bundled = &window->events.items[i];
        struct event event;
        struct tkl_event_fields fields;
        decode_event(tkl_event_window_message(window, bundled), bundled->cpu, &event);
        tkl_perfetto_apply_trees(replay->system, event.ts);
        if (!tkl_event_fields_decode(event.fields, &fields))
            tkl_perfetto_malformed_event(replay->system, TKL_NO_OFFSET, "EtwTraceEvent",
                                         tkl_gap_of_cpu(bundled->cpu, event.ts, event.ts));
        else if (event.type == SWITCH)
            apply_switch(replay->kernel, &event, &fields);
        else if (event.type == READY_THREAD)
            apply_ready(replay->kernel, &event, &fields);
        else if (event.type == MEM_INFO)
            apply_mem_info(replay->kernel, &event, &fields);
        else
            apply_other(replay, &event, &fields);
    }
}

void tkl_etw_replay(struct tkl_bundle_merge *merge)
{
    if (!merge->queues.count)
        return;
    struct tkl_builder *builder = merge->system->builder;
    struct replay replay = {{decode, apply}, merge->system, tkl_windows_create(builder), {builder}};
    if (replay.kernel)
        tkl_bundle_merge_run(merge, &replay.reader);
    tkl_windows_finish(replay.kernel);
    tkl_event_args_deinit(&replay.args);
}

void tkl_etw_dump(struct tkl_record_sink *sink, const struct tkl_packet *packet)
{
    struct tkl_cursor in = tkl_packet_payload(packet);
    int64_t cpu = cpu_of(in);
    for (struct tkl_field field; !sink->stopped && tkl_field_next(&in, &field);) {
        if (field.number != BUNDLE_EVENT)
            continue;
        struct event event;
        decode_event(field.bytes, cpu, &event);
        const char *description = types[event.type].description;
        struct tkl_record record = {tkl_event_name(description),
                                    packet->offset,
                                    (int64_t)tkl_cursor_left(&field.bytes),
                                    event.tid,
                                    event.cpu,
                                    event.ts,
                                    event.ts >= 0};
        if (tkl_dump_begin(sink, &record)) {
            tkl_event_dump(sink, description, event.fields);
            tkl_dump_end(sink);
        }
    }
}
