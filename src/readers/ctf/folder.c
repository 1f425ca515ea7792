#include "readers/ctf/folder.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/origin.h"
#include "os/path.h"
#include "readers/ctf/packet.h"

#define MAX_METADATA_BYTES ((size_t)256 << 20)
#define HEAD_BYTES 4096
#define OFFSET_NOISE_NS 1000

static const struct tkl_stat damaged_metadata = {
    "ctf_metadata_damaged", TKL_DATA_LOSS, "metadata files of which some part could not be used"};

void tkl_ctf_report(const struct tkl_ctf_folder *folder, const struct tkl_member *member,
                    const struct tkl_stat *stat, int64_t count, const struct tkl_error *cause)
{
    // The message that shows this has named the folder already.
    struct tkl_str path = tkl_str_of(member->path),
                   root = tkl_str_of(tkl_input_name(folder->input));
    if (path.size > root.size && tkl_str_starts(path, root))
        path = tkl_str_skip(
            path, root.size + (strchr(TKL_PATH_SEPARATORS ":", path.data[root.size]) != NULL));
    tkl_builder_report(folder->builder, stat, count, cause->offset, "in %.*s, %s",
                       TKL_STR_ARGS(path), cause->message);
}

// Traces.

static bool read_metadata(struct tkl_ctf_folder *folder, struct tkl_ctf_trace *trace,
                          struct tkl_error *err)
{
    struct tkl_member_read read = {0};
    if (!tkl_member_read(folder->members, trace->member, &read, err))
        return false;
    read.size = (size_t)read.total_bytes;
    struct tkl_error *fault = &trace->metadata.fault;
    if (read.size > MAX_METADATA_BYTES) {
        tkl_ctf_fail(&trace->metadata, "the metadata is larger than 256 MiB");
    } else {
        read.data = malloc(read.size + 1);
        bool ok = read.data ? tkl_member_read(folder->members, trace->member, &read, err)
                            : tkl_fail_memory(err);
        if (ok)
            tkl_ctf_metadata_parse(&trace->metadata, (struct tkl_str){read.data, read.got});
        free(read.data);
        if (!ok)
            return false;
    }
    if (!fault->kind)
        return true;
    tkl_error_name_file(fault, trace->member->path);
    tkl_ctf_report(folder, trace->member, &damaged_metadata, 1, fault);
    if (!folder->first_fault.kind)
        folder->first_fault = *fault;
    return fault->kind != TKL_ERROR_NO_MEMORY || tkl_fail_memory(err);
}

static bool read_traces(struct tkl_ctf_folder *folder, struct tkl_error *err)
{
    folder->sessions = calloc(folder->traces.count, sizeof *folder->sessions);
    struct tkl_map session_of = {0};
    bool ok = folder->sessions || tkl_fail_memory(err);
    for (size_t i = 0; ok && i < folder->traces.count; i++) {
        struct tkl_ctf_trace *trace = &folder->traces.items[i];
        const struct tkl_ctf_metadata *metadata = &trace->metadata;
        ok = read_metadata(folder, trace, err);
        trace->is_lttng =
            tkl_str_starts(tkl_ctf_setting(metadata, "tracer_name"), TKL_STR("lttng"));
        struct tkl_str pid = tkl_ctf_setting(metadata, "vpid");
        trace->pid = pid.size ? (int32_t)strtol(pid.data, NULL, 10) : TKL_NONE;
        uint64_t hash = tkl_str_hash(metadata->uuid);
        uint64_t earlier = metadata->uuid.size ? tkl_map_get(&session_of, hash, 0) : 0;
        trace->session = &folder->sessions[earlier ? earlier - 1 : i];
        ok = ok && (earlier || tkl_map_set(&session_of, hash, 0, i + 1) || tkl_fail_memory(err));
    }
    tkl_map_deinit(&session_of);
    return ok;
}

// Clocks.

static int64_t offset_ns(const struct tkl_ctf_clock *clock)
{
    return tkl_add_clamped(tkl_mul_clamped(clock->offset_seconds, 1000000000),
                           tkl_scale(clock->offset_ticks, 1000000000, clock->frequency));
}

// Traces line up by their offsets from 1970, as the specification says. But where those of one
// clock differ by more than their measuring explains, the date was set between them or the machine
// slept.
static void align_clocks(struct tkl_ctf_folder *folder)
{
    const struct tkl_ctf_clock *first = NULL;
    for (size_t i = 0; i < folder->traces.count; i++) {
        struct tkl_ctf_metadata *metadata = &folder->traces.items[i].metadata;
        for (size_t j = 0; j < metadata->stream_classes.count; j++) {
            struct tkl_ctf_clock *clock = &metadata->stream_classes.items[j].clock;
            if (!clock->frequency)
                continue;
            first = first ? first : clock;
            int64_t shift = tkl_sub_clamped(offset_ns(clock), offset_ns(first));
            bool is_same = clock->uid.size && tkl_str_equal(clock->uid, first->uid);
            if (!is_same || (shift > -OFFSET_NOISE_NS && shift < OFFSET_NOISE_NS))
                clock->shift_ns = shift;
        }
    }
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, first ? offset_ns(first) : 0);
    tkl_builder_set_metadata(folder->builder, "clock_offset_ns", tkl_str_of(digits));
    if (first && offset_ns(first))
        tkl_origin_add_snapshot(folder->builder, TKL_ON_REALTIME, 0, offset_ns(first));
    if (first && tkl_str_is(first->name, "monotonic")) { // LTTng's, which it tells by the boot's id
        tkl_origin_set_clock(folder->builder, TKL_ON_MONOTONIC);
        tkl_origin_set_boot(folder->builder, first->uid);
    }
}

// Stream files.

// A file whose first packet does not say which stream it is of stands alone.
static bool identify_file(struct tkl_ctf_folder *folder, struct tkl_ctf_file *file,
                          struct tkl_error *err)
{
    const struct tkl_ctf_metadata *metadata = &file->trace->metadata;
    uint8_t head[HEAD_BYTES + TKL_CTF_PADDING] = {0};
    struct tkl_member_read read = {0, head, HEAD_BYTES};
    if (!tkl_member_read(folder->members, file->member, &read, err))
        return false;
    folder->total_bytes += read.total_bytes;
    struct tkl_ctf_values values = {0};
    struct tkl_ctf_decoder in = {head, .end = 8 * read.got, .values = &values};
    in.slots = calloc(metadata->slot_count + 1, sizeof *in.slots);
    if (!in.slots)
        return tkl_fail_memory(err);
    const struct tkl_ctf_stream_class *stream =
        tkl_ctf_read_packet_head(&in, metadata, (uint64_t)read.total_bytes, err);
    free(in.slots);
    free(values.items);
    uint64_t id = in.roles[TKL_CTF_STREAM_ID];
    if (id == UINT64_MAX && file->trace->is_lttng) // before 2.8
        id = in.roles[TKL_CTF_CPU];
    bool is_known = stream && id != UINT64_MAX;
    file->key[0] = 2 * (uint64_t)(file->trace->session - folder->sessions) + !is_known;
    file->key[1] = is_known ? stream->id : 0;
    file->key[2] = is_known ? id : folder->files.count;
    file->first_ticks = in.roles[TKL_CTF_TIME];
    return true;
}

static int compare_files(const void *first, const void *second)
{
    const struct tkl_ctf_file *a = first, *b = second;
    for (size_t i = 0; i < TKL_COUNT_OF(a->key); i++) {
        if (a->key[i] != b->key[i])
            return TKL_ORDER(a->key[i], b->key[i]);
    }
    return a->first_ticks != b->first_ticks ? TKL_ORDER(a->first_ticks, b->first_ticks)
                                            : TKL_ORDER(a->member, b->member);
}

static bool find_files(struct tkl_ctf_folder *folder, struct tkl_error *err)
{
    struct tkl_map trace_in = {0}; // by the hash of its folder: the index + 1
    bool ok = true;
    for (size_t i = 0; ok && i < folder->traces.count; i++) {
        uint64_t hash = tkl_str_hash(tkl_member_folder(folder->traces.items[i].member));
        ok = tkl_map_set(&trace_in, hash, 0, i + 1) || tkl_fail_memory(err);
    }
    for (size_t i = 0; ok && i < folder->members->files.count; i++) {
        const struct tkl_member *member = &folder->members->files.items[i];
        uint64_t found = tkl_map_get(&trace_in, tkl_str_hash(tkl_member_folder(member)), 0);
        struct tkl_ctf_file file = {member, found ? &folder->traces.items[found - 1] : NULL};
        if (file.trace && member != file.trace->member && member->name[0] != '.')
            ok = identify_file(folder, &file, err) &&
                 (tkl_array_push(&folder->files, file) || tkl_fail_memory(err));
    }
    tkl_map_deinit(&trace_in);
    tkl_array_sort(&folder->files, compare_files);
    return ok;
}

static bool find_siblings(struct tkl_ctf_folder *folder, struct tkl_error *err)
{
    const char *path = tkl_input_name(folder->input), *name = tkl_path_name(path);
    if (strcmp(name, "metadata") != 0)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "is only the metadata of a CTF trace; name the trace's folder");
    folder->members = &folder->siblings;
    struct tkl_str parent =
        name > path ? (struct tkl_str){path, (size_t)(name - path)} : TKL_STR(".");
    const char *terminated = tkl_arena_copy(&folder->siblings.paths, parent);
    return terminated ? tkl_members_add_folder(&folder->siblings, terminated, err)
                      : tkl_fail_memory(err);
}

bool tkl_ctf_folder_open(struct tkl_ctf_folder *folder, struct tkl_input *input,
                         struct tkl_builder *builder, struct tkl_error *err)
{
    *folder = (struct tkl_ctf_folder){input, builder, tkl_input_members(input)};
    if (!folder->members && !find_siblings(folder, err))
        return false;
    for (size_t i = 0; i < folder->members->files.count; i++) {
        struct tkl_ctf_trace trace = {.member = &folder->members->files.items[i]};
        if (strcmp(trace.member->name, "metadata") == 0 && !tkl_array_push(&folder->traces, trace))
            return tkl_fail_memory(err);
    }
    if (!folder->traces.count)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "the folder holds no CTF trace: no file in it is named `metadata`");
    if (!read_traces(folder, err))
        return false;
    align_clocks(folder);
    return find_files(folder, err);
}

void tkl_ctf_folder_close(struct tkl_ctf_folder *folder)
{
    for (size_t i = 0; i < folder->traces.count; i++)
        tkl_ctf_metadata_deinit(&folder->traces.items[i].metadata);
    free(folder->traces.items);
    free(folder->sessions);
    free(folder->files.items);
    tkl_members_deinit(&folder->siblings);
}
