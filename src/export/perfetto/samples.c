// Samples, with their stacks.
#include "export/perfetto/tables.h"
#include "export/perfetto/tracks.h"

enum {
    PACKET_SAMPLE = 66,
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_STACK = 4,
    SAMPLE_CPU_MODE = 5,
    SAMPLE_UNWIND_ERROR = 16,
    UNWIND_ERROR_UNKNOWN = 0,
};

enum {
    INTERNED_FUNCTION = 5,
    INTERNED_FRAME = 6,
    INTERNED_STACK = 7,
    INTERNED_BUILD_ID = 16,
    INTERNED_PATH = 17,
    INTERNED_MAPPING = 19,
    BUILD_ID_BYTES = 2,
    STACK_FRAME = 2,
    FRAME_FUNCTION = 2,
    FRAME_MAPPING = 3,
    FRAME_REL_PC = 4,
    MAPPING_BUILD_ID = 2,
    MAPPING_START = 4,
    MAPPING_END = 5,
    MAPPING_LOAD_BIAS = 6,
    MAPPING_PATH = 7,
    MAPPING_EXACT_OFFSET = 8,
};

typedef TKL_ARRAY(uint64_t) frame_iids;

static void put_iid(struct tkl_buffer *out, uint32_t field, uint64_t iid)
{
    if (iid)
        tkl_pb_uint(out, field, iid);
}

// The model has hex digits, and the format bytes.
static uint64_t intern_build_id(struct tkl_pf_piece *piece, int64_t name)
{
    const struct tkl_name *hex = tkl_trace_name(piece->plan->trace, name);
    uint64_t iid = 0;
    if (!hex->size || !tkl_pf_is_new(piece, INTERNED_BUILD_ID, (uint64_t)name, &iid))
        return iid;
    struct tkl_pf_entry entry = tkl_pf_open_entry(piece, INTERNED_BUILD_ID, iid);
    size_t start = tkl_pb_open(&piece->out, BUILD_ID_BYTES);
    bool is_bytes = hex->size % 2 == 0 && strspn(hex->text, "0123456789abcdef") == hex->size;
    for (size_t i = 0; is_bytes && i < hex->size; i += 2) {
        char digits[] = {hex->text[i], hex->text[i + 1], 0};
        tkl_buffer_put_u8(&piece->out, (uint8_t)strtoul(digits, NULL, 16));
    }
    if (!is_bytes)
        tkl_buffer_put_str(&piece->out, tkl_name_text(hex));
    tkl_pb_close(&piece->out, start);
    tkl_pf_close_entry(piece, entry);
    return iid;
}

static uint64_t intern_mapping(struct tkl_pf_piece *piece, int64_t id)
{
    const struct tkl_mapping *mapping = tkl_trace_row(piece->plan->trace, TKL_KIND_MAPPING, id);
    uint64_t iid = 0, path = 0;
    if (!mapping || !tkl_pf_is_new(piece, INTERNED_MAPPING, (uint64_t)id, &iid))
        return iid;
    uint64_t build_id = intern_build_id(piece, mapping->build_id);
    // Perfetto puts a slash before each part of a path.
    struct tkl_str name = tkl_name_text(tkl_trace_name(piece->plan->trace, mapping->name));
    if (name.size && tkl_pf_is_new(piece, INTERNED_PATH, (uint64_t)mapping->name, &path))
        tkl_pf_define_text(piece, INTERNED_PATH, path, tkl_str_skip(name, name.data[0] == '/'));
    struct tkl_pf_entry entry = tkl_pf_open_entry(piece, INTERNED_MAPPING, iid);
    put_iid(&piece->out, MAPPING_BUILD_ID, build_id);
    put_iid(&piece->out, MAPPING_PATH, path);
    tkl_pb_int(&piece->out, MAPPING_START, mapping->start);
    tkl_pb_int(&piece->out, MAPPING_END, mapping->end);
    tkl_pb_int(&piece->out, MAPPING_LOAD_BIAS, mapping->load_bias);
    tkl_pb_int(&piece->out, MAPPING_EXACT_OFFSET, mapping->exact_offset);
    tkl_pf_close_entry(piece, entry);
    return iid;
}

static uint64_t intern_frame(struct tkl_pf_piece *piece, int64_t id)
{
    const struct tkl_stack_frame *frame =
        tkl_trace_row(piece->plan->trace, TKL_KIND_STACK_FRAME, id);
    uint64_t iid = 0;
    if (!frame || !tkl_pf_is_new(piece, INTERNED_FRAME, (uint64_t)id, &iid))
        return iid;
    uint64_t function = tkl_pf_intern(piece, INTERNED_FUNCTION, frame->name);
    uint64_t mapping = intern_mapping(piece, frame->mapping);
    struct tkl_pf_entry entry = tkl_pf_open_entry(piece, INTERNED_FRAME, iid);
    put_iid(&piece->out, FRAME_FUNCTION, function);
    put_iid(&piece->out, FRAME_MAPPING, mapping);
    tkl_pb_int(&piece->out, FRAME_REL_PC, frame->rel_pc);
    tkl_pf_close_entry(piece, entry);
    return iid;
}

static uint64_t intern_stack(struct tkl_pf_piece *piece, frame_iids *frames, int64_t id)
{
    struct tkl_trace *trace = piece->plan->trace;
    const struct tkl_callsite *call = tkl_trace_row(trace, TKL_KIND_CALLSITE, id);
    uint64_t iid = 0;
    if (!call || !tkl_pf_is_new(piece, INTERNED_STACK, (uint64_t)id, &iid))
        return iid;
    while (call) {
        uint64_t frame = intern_frame(piece, call->frame_id);
        tkl_pf_allocated(piece, tkl_array_push(frames, frame));
        id = call->parent_id < id ? call->parent_id : TKL_NONE; // a caller's row comes first
        call = tkl_trace_row(trace, TKL_KIND_CALLSITE, id);
    }
    struct tkl_pf_entry entry = tkl_pf_open_entry(piece, INTERNED_STACK, iid);
    while (frames->count)
        put_iid(&piece->out, STACK_FRAME, frames->items[--frames->count]);
    tkl_pf_close_entry(piece, entry);
    return iid;
}

static void put_sample(struct tkl_pf_piece *piece, const struct tkl_sample *sample, uint64_t stack)
{
    static const char *const modes[] = {
        [1] = "kernel", "user", "hypervisor", "guest_kernel", "guest_user"};
    struct tkl_buffer *out = &piece->out;
    struct tkl_pf_packet packet = tkl_pf_open_at(piece, PACKET_SAMPLE, sample->ts);
    if (sample->cpu != TKL_NONE)
        tkl_pb_int(out, SAMPLE_CPU, sample->cpu);
    tkl_pb_int(out, SAMPLE_PID, tkl_pf_pid_of_thread(piece->plan, sample->utid));
    tkl_pb_int(out, SAMPLE_TID, tkl_pf_tid(piece->plan, sample->utid));
    put_iid(out, SAMPLE_STACK, stack);
    struct tkl_str mode = tkl_name_text(tkl_trace_name(piece->plan->trace, sample->cpu_mode));
    for (size_t i = 1; i < TKL_COUNT_OF(modes); i++)
        if (tkl_str_is(mode, modes[i]))
            tkl_pb_uint(out, SAMPLE_CPU_MODE, i);
    if (sample->unwind_error)
        tkl_pb_uint(out, SAMPLE_UNWIND_ERROR, UNWIND_ERROR_UNKNOWN);
    tkl_pf_close(piece, packet);
}

void tkl_pf_write_samples(struct tkl_pf_piece *piece, const struct tkl_stream *stream, size_t first,
                          size_t end)
{
    frame_iids frames = {0};
    tkl_pf_restart(piece, 0);
    for (size_t index = first; index < end; index++) {
        tkl_rows_load(&piece->rows, piece->plan->trace, stream, index);
        for (size_t i = 0; i < piece->rows.count; i++) {
            const struct tkl_sample *sample = tkl_rows_at(&piece->rows, i);
            put_sample(piece, sample, intern_stack(piece, &frames, sample->callsite_id));
        }
    }
    free(frames.items);
}
