#include "readers/perfetto/samples.h"

#include "model/identity.h"
#include "model/losses.h"
#include "model/stacks.h"

enum {
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_CALLSTACK_IID = 4,
    SAMPLE_CPU_MODE = 5,
    SAMPLE_UNWIND_ERROR = 16,
    SAMPLE_RECORDS_LOST = 17,
    SAMPLE_SKIP_REASON = 18,
    SAMPLE_PRODUCER_EVENT = 19,
    SKIPPED_OUT_OF_SCOPE = 4,
};

enum {
    CALLSTACK_FRAME_IIDS = 2,
    FRAME_NAME_IID = 2,
    FRAME_MAPPING_IID = 3,
    FRAME_REL_PC = 4,
    MAPPING_BUILD_ID_IID = 2,
    MAPPING_START = 4,
    MAPPING_END = 5,
    MAPPING_LOAD_BIAS = 6,
    MAPPING_PATH_IIDS = 7,
    MAPPING_EXACT_OFFSET = 8,
    BUILD_ID_BYTES = 2,
    MAX_PATH_BYTES = 4096,
    MAX_BUILD_ID_BYTES = 64,
};

static const struct tkl_stat records_lost = {"perf_cpu_lost_records", TKL_DATA_LOSS,
                                             "samples that the kernel had no room for"};
static const struct tkl_stat skipped = {"perf_samples_skipped", TKL_DATA_LOSS,
                                        "samples whose stack the profiler could not take"};
static const struct tkl_stat stopped = {
    "perf_guardrail_stops", TKL_DATA_LOSS,
    "times that the profiler stopped early, for using too much memory"};

static const char *const cpu_modes[] = {"unknown",    "kernel",       "user",
                                        "hypervisor", "guest_kernel", "guest_user"};
static const char *const unwind_errors[] = {
    "unknown",     "none",        "memory_invalid",      "unwind_info",
    "unsupported", "invalid_map", "max_frames_exceeded", "repeated_frame",
    "invalid_elf", "system_call", "thread_timeout",      "thread_does_not_exist",
    "bad_arch",    "maps_parse",  "invalid_parameter",   "ptrace_call"};

#define NAME_OF(builder, names, value) \
    tkl_builder_intern_text(builder, (names)[(value) < TKL_COUNT_OF(names) ? (value) : 0])

typedef int64_t build_fn(struct tkl_sequence *sequence, struct tkl_cursor in);

// The row for an interned message, built on first use; or TKL_NONE.
static int64_t row_of(struct tkl_sequence *sequence, enum tkl_interned field, uint64_t iid,
                      build_fn *build)
{
    int64_t row = (int64_t)tkl_map_get(&sequence->derived, iid, field) - 1;
    struct tkl_cursor message;
    if (row != TKL_NONE || !tkl_sequence_message(sequence, field, iid, &message))
        return row;
    row = build(sequence, message);
    tkl_builder_allocated(sequence->system->builder,
                          tkl_map_set(&sequence->derived, iid, field, (uint64_t)row + 1));
    return row;
}

// Writers give a build id as bytes, or as hex digits already.
static tkl_name_id build_id_of(struct tkl_sequence *sequence, uint64_t iid)
{
    static const char digits[] = "0123456789abcdef";
    struct tkl_cursor message;
    if (!tkl_sequence_message(sequence, TKL_INTERNED_BUILD_ID, iid, &message))
        return 0;
    struct tkl_str id = tkl_message_text(message, BUILD_ID_BYTES);
    char hex[2 * MAX_BUILD_ID_BYTES];
    size_t size = TKL_MIN(id.size, MAX_BUILD_ID_BYTES);
    bool is_hex = true;
    for (size_t i = 0; i < size; i++) {
        is_hex &= id.data[i] && strchr("0123456789abcdefABCDEF", id.data[i]);
        hex[2 * i] = digits[(uint8_t)id.data[i] >> 4];
        hex[2 * i + 1] = digits[id.data[i] & 15];
    }
    return tkl_builder_intern(sequence->system->builder,
                              is_hex ? id : (struct tkl_str){hex, 2 * size});
}

static int64_t build_mapping(struct tkl_sequence *sequence, struct tkl_cursor in)
{
    struct tkl_builder *builder = sequence->system->builder;
    struct tkl_mapping mapping = {
        .build_id = build_id_of(sequence, tkl_message_number(in, MAPPING_BUILD_ID_IID)),
        .start = (int64_t)tkl_message_number(in, MAPPING_START),
        .end = (int64_t)tkl_message_number(in, MAPPING_END),
        .load_bias = (int64_t)tkl_message_number(in, MAPPING_LOAD_BIAS),
        .exact_offset = (int64_t)tkl_message_number(in, MAPPING_EXACT_OFFSET)};
    struct tkl_buffer path = {0};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        for (uint64_t iid; field.number == MAPPING_PATH_IIDS && path.size < MAX_PATH_BYTES &&
                           tkl_field_take(&field, TKL_WIRE_VARINT, &iid);) {
            struct tkl_str part = tkl_builder_text(
                builder, tkl_sequence_name(sequence, TKL_INTERNED_MAPPING_PATH, iid));
            if (!tkl_str_starts(part, TKL_STR("/")))
                tkl_buffer_put_u8(&path, '/');
            tkl_buffer_put_str(&path, part);
        }
    }
    if (tkl_builder_allocated(builder, !path.failed))
        mapping.name = tkl_builder_intern(builder, tkl_buffer_str(&path));
    tkl_buffer_deinit(&path);
    return tkl_builder_mapping(builder, &mapping);
}

static int64_t build_frame(struct tkl_sequence *sequence, struct tkl_cursor in)
{
    struct tkl_builder *builder = sequence->system->builder;
    int64_t mapping = row_of(sequence, TKL_INTERNED_MAPPING,
                             tkl_message_number(in, FRAME_MAPPING_IID), build_mapping);
    tkl_name_id name = tkl_sequence_name(sequence, TKL_INTERNED_FUNCTION_NAME,
                                         tkl_message_number(in, FRAME_NAME_IID));
    return tkl_builder_stack_frame(builder, mapping, tkl_message_number(in, FRAME_REL_PC),
                                   tkl_builder_text(builder, name).size ? name : 0);
}

static int64_t build_callsite(struct tkl_sequence *sequence, struct tkl_cursor in)
{
    int64_t callsite = TKL_NONE;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        for (uint64_t iid; field.number == CALLSTACK_FRAME_IIDS &&
                           tkl_field_take(&field, TKL_WIRE_VARINT, &iid);) {
            int64_t frame = row_of(sequence, TKL_INTERNED_FRAME, iid, build_frame);
            if (frame != TKL_NONE)
                callsite = tkl_builder_callsite(sequence->system->builder, callsite, frame);
        }
    }
    return callsite;
}

void tkl_read_perf_sample(struct tkl_sequence *sequence, struct tkl_cursor in, int64_t ts)
{
    struct tkl_builder *builder = sequence->system->builder;
    struct tkl_sample sample = {.ts = ts, .cpu = TKL_NONE, .callsite_id = TKL_NONE};
    int64_t pid = TKL_NONE, tid = 0;
    uint64_t mode = 0;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        switch (field.number) {
        case SAMPLE_CPU:
            sample.cpu = (uint32_t)field.value;
            break;
        case SAMPLE_PID:
            pid = field.value ? (int64_t)(uint32_t)field.value : TKL_NONE;
            break;
        case SAMPLE_TID:
            tid = (uint32_t)field.value;
            break;
        case SAMPLE_CALLSTACK_IID:
            sample.callsite_id =
                row_of(sequence, TKL_INTERNED_CALLSTACK, field.value, build_callsite);
            break;
        case SAMPLE_CPU_MODE:
            mode = field.value;
            break;
        case SAMPLE_UNWIND_ERROR:
            sample.unwind_error = NAME_OF(builder, unwind_errors, field.value);
            break;
        case SAMPLE_SKIP_REASON:
            if (field.value != SKIPPED_OUT_OF_SCOPE)
                tkl_builder_lose(builder, &skipped, 1, tkl_gap_of_cpu(sample.cpu, ts, ts));
            break;
        case SAMPLE_RECORDS_LOST:
            if (!field.value)
                break;
            tkl_builder_lose(builder, &records_lost, (uint32_t)field.value,
                             tkl_gap_of_cpu(sample.cpu, ts, ts));
            return;
        case SAMPLE_PRODUCER_EVENT:
            tkl_builder_lose(builder, &stopped, 1, tkl_gap_at(ts));
            return;
        default:
            break;
        }
    }
    if (in.failed) {
        tkl_perfetto_malformed(sequence->system, sequence->offset, "PerfSample");
        return;
    }
    sample.utid = tkl_identify_thread(builder, pid, tid);
    sample.cpu_mode = NAME_OF(builder, cpu_modes, mode);
    tkl_builder_sample(builder, &sample);
}
