#include "readers/ring/snapshot.h"

#include <inttypes.h>

#include "model/origin.h"
#include "os/file.h"
#include "readers/reader.h"

#define WORD_BYTES sizeof(uint64_t)
#define LABEL_BYTES (sizeof(struct tkl_wire_chunk) + sizeof(struct tkl_wire_ring))
#define MOST_WORDS_BEFORE (UINT64_C(1) << 56)

const struct tkl_stat tkl_stat_overwritten = {
    "probe_ring_bytes_overwritten", TKL_INFO,
    "bytes of older events that made way for newer ones; a zone takes 16"};
static const struct tkl_stat chunks_damaged = {"probe_ring_chunks_damaged", TKL_DATA_LOSS,
                                               "16 KiB chunks of a ring file that made no sense"};

static void read_origin(struct tkl_builder *builder, struct tkl_cursor *in, int64_t ts)
{
    struct tkl_wire_origin origin = {tkl_cursor_u64le(in)};
    tkl_origin_set_boot(builder, tkl_str_until(tkl_cursor_str(in, sizeof origin.boot_id), '\0'));
    uint8_t system = tkl_cursor_u8(in);
    tkl_origin_set_host(builder, tkl_str_until(tkl_cursor_str(in, sizeof origin.host_name), '\0'));
    if (!system)
        return;
    tkl_origin_set_clock(builder, system == 'W' ? TKL_ON_QPC : TKL_ON_MONOTONIC);
    tkl_origin_add_snapshot(builder, TKL_ON_REALTIME, ts,
                            tkl_add_clamped(ts, (int64_t)origin.wall_lead_ns));
}

static bool read_header(struct tkl_ring_snapshot *snapshot, const struct tkl_file *file,
                        struct tkl_builder *builder, uint32_t *chunk_count, struct tkl_error *err)
{
    uint8_t bytes[sizeof(struct tkl_wire_file)];
    size_t got;
    if (!tkl_file_read_at(file, 0, bytes, sizeof bytes, &got, err))
        return false;
    if (got < sizeof bytes)
        return tkl_fail(err, TKL_ERROR_TRUNCATED, (int64_t)got, "the ring file ends in its header");
    struct tkl_cursor in = tkl_cursor_over(bytes, got, 0);
    tkl_cursor_bytes(&in, strlen(TKL_WIRE_FILE_MAGIC));
    uint32_t version = tkl_cursor_u32le(&in);
    snapshot->pid = (int32_t)tkl_cursor_u32le(&in);
    size_t region_bytes = snapshot->region.size_bytes = tkl_cursor_u32le(&in);
    *chunk_count = tkl_cursor_u32le(&in);
    snapshot->first = tkl_ring_take_reading(&in);
    snapshot->second = tkl_ring_take_reading(&in);
    if (version != TKL_WIRE_FILE_VERSION)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, offsetof(struct tkl_wire_file, version),
                        "the ring file has version %" PRIu32 ", and this tickline reads %d",
                        version, TKL_WIRE_FILE_VERSION);
    read_origin(builder, &in, (int64_t)snapshot->second.ns);
    if (region_bytes < sizeof(struct tkl_wire_process) || region_bytes > TKL_WIRE_TABLE_BYTES ||
        *chunk_count > TKL_WIRE_FILE_MOST_BYTES / TKL_WIRE_CHUNK_BYTES)
        return tkl_fail(err, TKL_ERROR_MALFORMED, offsetof(struct tkl_wire_file, region_bytes),
                        "no ring file has %zu bytes for names and %" PRIu32 " chunks", region_bytes,
                        *chunk_count);
    if (snapshot->second.ticks <= snapshot->first.ticks ||
        snapshot->second.ns <= snapshot->first.ns)
        return tkl_fail(err, TKL_ERROR_MALFORMED, offsetof(struct tkl_wire_file, first),
                        "the ring file's clock does not advance");
    if (file->size_bytes < (int64_t)(sizeof bytes + region_bytes))
        return tkl_fail(err, TKL_ERROR_TRUNCATED, file->size_bytes,
                        "the ring file ends before its first event");
    return true;
}

// The order matters while the program runs: `head` vouches for words that are read after it, and
// an unchanged serial for both. `size` is 0 if the chunk holds nothing.
static bool copy_chunk(const struct tkl_file *file, int64_t offset, uint8_t *bytes, size_t *size,
                       struct tkl_error *err)
{
    uint64_t before = 0, after = 0;
    size_t got, label_bytes, body_bytes;
    *size = 0;
    if (!tkl_file_read_at(file, offset, &before, sizeof before, &got, err))
        return false;
    if (!before)
        return true;
    if (!tkl_file_read_at(file, offset, bytes, LABEL_BYTES, &label_bytes, err) ||
        !tkl_file_read_at(file, offset + (int64_t)LABEL_BYTES, bytes + LABEL_BYTES,
                          TKL_WIRE_CHUNK_WORDS * WORD_BYTES, &body_bytes, err) ||
        !tkl_file_read_at(file, offset, &after, sizeof after, &got, err))
        return false;
    if (before == after && label_bytes == LABEL_BYTES)
        *size = label_bytes + body_bytes;
    return true;
}

// The whole records of those that are left.
static struct tkl_cursor whole_records(struct tkl_cursor words)
{
    struct tkl_cursor rest = words;
    size_t left = tkl_cursor_left(&rest);
    for (struct tkl_ring_record record; tkl_ring_next_record(&rest, &record);)
        left = tkl_cursor_left(&rest);
    return tkl_cursor_take(&words, tkl_cursor_left(&words) - left);
}

static void add_chunk(struct tkl_ring_snapshot *snapshot, struct tkl_cursor in,
                      struct tkl_builder *builder)
{
    struct tkl_ring_chunk chunk = {0};
    int64_t offset = tkl_cursor_offset(&in);
    struct tkl_cursor label = tkl_cursor_take(&in, sizeof(struct tkl_wire_chunk));
    chunk.serial = tkl_cursor_u64le(&label);
    chunk.words_before = tkl_cursor_u64le(&label);
    chunk.taken_ns = (int64_t)tkl_cursor_u64le(&label);
    chunk.writer = tkl_cursor_u32le(&label);
    uint32_t recap_words = tkl_cursor_u32le(&label);
    chunk.kinds_before = tkl_cursor_u32le(&label);
    struct tkl_cursor ring = tkl_cursor_take(&in, sizeof(struct tkl_wire_ring));
    memcpy(chunk.thread_name, ring.at + offsetof(struct tkl_wire_ring, last_name),
           sizeof chunk.thread_name);
    uint32_t head = tkl_cursor_u32le(&ring);
    if (head > TKL_WIRE_CHUNK_WORDS || recap_words > head ||
        chunk.words_before > MOST_WORDS_BEFORE) {
        tkl_builder_report(builder, &chunks_damaged, 1, offset,
                           "a chunk claims %" PRIu32 " words, %" PRIu32 " of recap, after %" PRIu64,
                           head, recap_words, chunk.words_before);
        return;
    }
    chunk.words = head * WORD_BYTES <= tkl_cursor_left(&in)
                      ? tkl_cursor_take(&in, head * WORD_BYTES)
                      : whole_records(in);
    size_t words = tkl_cursor_left(&chunk.words) / WORD_BYTES;
    chunk.new_words = (uint32_t)(words - recap_words);
    if (words >= recap_words)
        tkl_builder_allocated(builder, tkl_array_push(&snapshot->chunks, chunk));
}

static int by_writer_and_age(const void *left, const void *right)
{
    const struct tkl_ring_chunk *a = left, *b = right;
    return a->writer != b->writer ? TKL_ORDER(a->writer, b->writer)
                                  : TKL_ORDER(a->serial, b->serial);
}

// Chunks are not always overwritten in order of age, and nothing nests rightly across a hole.
static void keep_latest_runs(struct tkl_ring_snapshot *snapshot, struct tkl_builder *builder)
{
    tkl_array_sort(&snapshot->chunks, by_writer_and_age);
    struct tkl_ring_chunk *chunks = snapshot->chunks.items;
    size_t kept = 0, run = 0;
    for (size_t i = 0; i < snapshot->chunks.count; i++) {
        struct tkl_ring_chunk chunk = chunks[i], *last = kept ? &chunks[kept - 1] : NULL;
        if (!last || last->writer != chunk.writer)
            run = kept;
        else if (last->words_before + last->new_words != chunk.words_before)
            kept = run;
        chunk.is_first = kept == run;
        if (!chunk.is_first)
            tkl_cursor_bytes(&chunk.words,
                             tkl_cursor_left(&chunk.words) - chunk.new_words * WORD_BYTES);
        chunks[kept++] = chunk;
    }
    snapshot->chunks.count = kept;
    uint64_t lost_words = 0;
    for (size_t i = 0; i < kept; i++)
        if (chunks[i].is_first)
            lost_words = TKL_MIN(lost_words + chunks[i].words_before, MOST_WORDS_BEFORE);
    tkl_builder_count(builder, &tkl_stat_overwritten, (int64_t)(lost_words * WORD_BYTES));
}

static bool copy_file(struct tkl_ring_snapshot *snapshot, const struct tkl_file *file,
                      struct tkl_builder *builder, struct tkl_error *err)
{
    uint32_t chunk_count = 0;
    if (!read_header(snapshot, file, builder, &chunk_count, err))
        return false;
    struct tkl_region *region = &snapshot->region;
    int64_t start = (int64_t)(sizeof(struct tkl_wire_file) + region->size_bytes);
    int64_t whole = start + (int64_t)chunk_count * TKL_WIRE_CHUNK_BYTES;
    int64_t end = TKL_MIN(whole, file->size_bytes);
    if (end < whole)
        tkl_builder_report(builder, &tkl_stat_truncated, whole - end, end,
                           "the ring file should have %" PRId64 " bytes", whole);
    region->memory = calloc(1, region->size_bytes);
    snapshot->memory = malloc((size_t)(end - start) + TKL_WIRE_CHUNK_BYTES);
    if (!region->memory || !snapshot->memory)
        return tkl_fail_memory(err);
    size_t size;
    for (int64_t offset = start; offset < end; offset += TKL_WIRE_CHUNK_BYTES) {
        uint8_t *bytes = snapshot->memory + (offset - start);
        if (!copy_chunk(file, offset, bytes, &size, err))
            return false;
        if (size)
            add_chunk(snapshot, tkl_cursor_over(bytes, size, offset), builder);
    }
    keep_latest_runs(snapshot, builder);
    // Last, so that it has every site that the chunks use.
    return tkl_file_read_at(file, sizeof(struct tkl_wire_file), region->memory, region->size_bytes,
                            &size, err);
}

bool tkl_ring_snapshot_init(struct tkl_ring_snapshot *snapshot, struct tkl_input *input,
                            struct tkl_builder *builder, struct tkl_error *err)
{
    *snapshot = (struct tkl_ring_snapshot){0};
    struct tkl_file file;
    if (!tkl_input_take_file(input, &file, err))
        return false;
    bool copied = copy_file(snapshot, &file, builder, err);
    tkl_file_close(&file);
    return copied;
}

void tkl_ring_snapshot_deinit(struct tkl_ring_snapshot *snapshot)
{
    free(snapshot->region.memory);
    free(snapshot->chunks.items);
    free(snapshot->memory);
}
