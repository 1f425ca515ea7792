#include "readers/etl/samples.h"

#include "base/random.h"
#include "model/row_writer.h"

#define RECENT_SAMPLES ((size_t)1 << 17)
#define MAX_PIECES 4

enum {
    OPCODE_STACK = 32,
    OPCODE_KERNEL_KEY = 37,
    OPCODE_USER_KEY = 38,
    IN_DPC_OR_INTERRUPT = 3,
};

struct tkl_etl_sample {
    int64_t ts;
    uint64_t address;
    uint32_t tid, utid;
    uint16_t cpu;
    uint8_t width, piece_count;
    uint32_t pieces[MAX_PIECES];
};

// A run of `addresses`, innermost first. A key's is empty until the key is defined.
struct tkl_etl_piece {
    size_t first;
    uint16_t count;
    bool in_kernel, is_key;
};

static const struct tkl_stat keys_undefined = {
    "etl_stack_keys_undefined", TKL_DATA_LOSS,
    "samples that lack part of their stack, since the file never defines its key"};

static bool is_kernel_address(uint64_t address, size_t width)
{
    return address >> (8 * width - 1) & 1;
}

static void write_row(struct tkl_etl_samples *samples, const struct tkl_etl_sample *sample,
                      int64_t callsite_id)
{
    if (TKL_UNLIKELY(!samples->rows)) {
        samples->rows = tkl_builder_rows(samples->builder, TKL_KIND_SAMPLE, 0);
        samples->modes[false] = tkl_builder_intern_text(samples->builder, "user");
        samples->modes[true] = tkl_builder_intern_text(samples->builder, "kernel");
    }
    struct tkl_sample row = {sample->ts, sample->utid, sample->cpu,
                             samples->modes[is_kernel_address(sample->address, sample->width)],
                             callsite_id};
    if (samples->rows)
        tkl_rows_append(samples->rows, &row, TKL_STR(""));
}

// `age` is 1 for the latest.
static struct tkl_etl_sample *recent(const struct tkl_etl_samples *samples, size_t age)
{
    return &samples->recent.items[(samples->count - age) % RECENT_SAMPLES];
}

static void hold(struct tkl_etl_samples *samples, const struct tkl_etl_sample *sample)
{
    if (!tkl_builder_allocated(samples->builder,
                               tkl_array_extend(&samples->is_sampled, (size_t)sample->utid + 1)))
        return;
    samples->is_sampled.items[sample->utid] = true;
    if (samples->count < RECENT_SAMPLES) {
        samples->count +=
            tkl_builder_allocated(samples->builder, tkl_array_push(&samples->recent, *sample));
        return;
    }
    struct tkl_etl_sample *oldest = recent(samples, RECENT_SAMPLES);
    size_t size = offsetof(struct tkl_etl_sample, pieces) + oldest->piece_count * sizeof(uint32_t);
    tkl_sorter_add(&samples->older, (struct tkl_sort_key){oldest->ts},
                   (struct tkl_str){(const char *)oldest, size}, TKL_STR(""));
    *oldest = *sample;
    samples->count++;
}

static uint64_t read_pointer(struct tkl_cursor *in, const struct tkl_etl_record *record)
{
    return record->pointer_size == 8 ? tkl_cursor_u64le(in) : tkl_cursor_u32le(in);
}

bool tkl_etl_sample_add(struct tkl_etl_samples *samples, const struct tkl_etl_record *record)
{
    struct tkl_cursor in = tkl_etl_payload(record);
    struct tkl_etl_sample sample = {record->ts, read_pointer(&in, record), .cpu = record->cpu};
    sample.tid = tkl_cursor_u32le(&in);
    uint32_t flags = tkl_cursor_u32le(&in) >> 16;
    if (in.failed)
        return false;
    sample.utid = (uint32_t)TKL_MAX(tkl_identify_tid(samples->threads->tids, sample.tid), 0);
    sample.width = record->pointer_size;
    if (sample.tid || flags & IN_DPC_OR_INTERRUPT)
        hold(samples, &sample);
    else // an idle CPU runs no function worth counting
        write_row(samples, &sample, TKL_NONE);
    return true;
}

// NULL if the stack is another kind of record's. Its owner is mostly among the very latest.
static struct tkl_etl_sample *find_sample(struct tkl_etl_samples *samples, int64_t ts, uint32_t tid)
{
    size_t later = 0, count = samples->recent.count; // so many are later than `ts`
    for (size_t step = 1; step;) {
        bool is_later = later + step <= count && recent(samples, later + step)->ts > ts;
        later += is_later ? step : 0;
        step = is_later ? 2 * step : step / 2;
    }
    size_t last = TKL_MIN(count, later + TKL_ETL_MAX_CPUS); // each takes one sample at a time
    for (size_t age = later + 1; age <= last && recent(samples, age)->ts == ts; age++) {
        if (recent(samples, age)->tid == tid)
            return recent(samples, age);
    }
    return NULL;
}

// Pieces are known by their index + 1, which is 0 on failure.
static uint32_t add_piece(struct tkl_etl_samples *samples, struct tkl_etl_piece piece,
                          struct tkl_map *map, uint64_t a, uint64_t b)
{
    bool ok = samples->pieces.count < UINT32_MAX && tkl_array_push(&samples->pieces, piece) &&
              tkl_map_set(map, a, b, samples->pieces.count);
    return tkl_builder_allocated(samples->builder, ok) ? (uint32_t)samples->pieces.count : 0;
}

static uint32_t piece_of_addresses(struct tkl_etl_samples *samples, struct tkl_str bytes,
                                   size_t width)
{
    struct tkl_etl_piece piece = {samples->addresses.count, (uint16_t)(bytes.size / width)};
    uint64_t hash = tkl_str_hash(bytes);
    uint32_t number = (uint32_t)tkl_map_get(&samples->piece_by_hash, hash, piece.count);
    if (number || !piece.count ||
        !tkl_builder_allocated(samples->builder,
                               tkl_array_reserve(&samples->addresses, piece.first + piece.count)))
        return number;
    for (size_t i = 0; i < piece.count; i++)
        samples->addresses.items[samples->addresses.count++] =
            width == 8 ? tkl_load(bytes.data + 8 * i, 8) : tkl_load(bytes.data + 4 * i, 4);
    piece.in_kernel = is_kernel_address(samples->addresses.items[piece.first], width);
    return add_piece(samples, piece, &samples->piece_by_hash, hash, piece.count);
}

static uint32_t piece_of_key(struct tkl_etl_samples *samples, uint64_t key, bool in_kernel)
{
    uint32_t number = (uint32_t)tkl_map_get(&samples->piece_by_key, key, 0);
    struct tkl_etl_piece piece = {.in_kernel = in_kernel, .is_key = true};
    return number ? number : add_piece(samples, piece, &samples->piece_by_key, key, 0);
}

// A definition serves the uses before it, and frees the key for another stack.
static void define_key(struct tkl_etl_samples *samples, uint64_t key, struct tkl_str bytes,
                       size_t width)
{
    size_t waiting = tkl_map_get(&samples->piece_by_key, key, 0);
    size_t defined = waiting ? piece_of_addresses(samples, bytes, width) : 0;
    if (defined) {
        samples->pieces.items[waiting - 1] = samples->pieces.items[defined - 1];
        samples->pieces.items[waiting - 1].is_key = true;
    }
    if (waiting)
        tkl_map_set(&samples->piece_by_key, key, 0, 0);
}

bool tkl_etl_stack_add(struct tkl_etl_samples *samples, const struct tkl_etl_record *record)
{
    struct tkl_cursor in = tkl_etl_payload(record);
    bool has_key = record->opcode == OPCODE_KERNEL_KEY || record->opcode == OPCODE_USER_KEY;
    if (record->opcode != OPCODE_STACK && !has_key) {
        uint64_t key = read_pointer(&in, record);
        define_key(samples, key, tkl_cursor_rest(&in), record->pointer_size);
        return !in.failed;
    }
    int64_t ts = tkl_etl_time(samples->clock, (int64_t)tkl_cursor_u64le(&in));
    uint32_t pid = tkl_cursor_u32le(&in);
    uint32_t tid = tkl_cursor_u32le(&in);
    uint64_t key = has_key ? read_pointer(&in, record) : 0;
    struct tkl_etl_sample *sample = in.failed ? NULL : find_sample(samples, ts, tid);
    if (!sample || sample->piece_count == MAX_PIECES)
        return !in.failed;
    if (tkl_builder_thread(samples->builder, sample->utid)->upid == TKL_NONE)
        tkl_etl_utid(samples->threads, pid, tid);
    uint32_t number = has_key
                          ? piece_of_key(samples, key, record->opcode == OPCODE_KERNEL_KEY)
                          : piece_of_addresses(samples, tkl_cursor_rest(&in), record->pointer_size);
    if (number)
        sample->pieces[sample->piece_count++] = number - 1;
    return true;
}

// The kernel's pieces, then the rest, led by the sampled address where they do not reach it. False
// if something is missing.
static bool assemble(const struct tkl_etl_samples *samples, const struct tkl_etl_sample *sample,
                     struct tkl_buffer *stack)
{
    bool is_whole = true;
    for (int in_kernel = 1; in_kernel >= 0; in_kernel--) {
        for (size_t i = 0; i < sample->piece_count; i++) {
            const struct tkl_etl_piece *piece = &samples->pieces.items[sample->pieces[i]];
            is_whole &= piece->count > 0;
            if (piece->in_kernel != in_kernel || !piece->count)
                continue;
            const uint64_t *addresses = samples->addresses.items + piece->first;
            if (!stack->size && !in_kernel && is_kernel_address(sample->address, sample->width))
                tkl_buffer_put_uint(stack, sample->address, 8);
            // Where a key's definition was lost, the next one is of some other stack.
            if (!stack->size && piece->is_key && addresses[0] != sample->address)
                return false;
            tkl_buffer_put(stack, addresses, piece->count * sizeof *addresses);
        }
    }
    return is_whole;
}

// A thread of no known process can still be in the kernel.
static int64_t process_of(struct tkl_etl_samples *samples, size_t utid)
{
    int64_t upid = tkl_builder_thread(samples->builder, (int64_t)utid)->upid;
    return TKL_MAX(upid, TKL_IDLE);
}

// From the outermost frame, each run of addresses goes to the process's modules or to the kernel's.
static int64_t callsite_of(struct tkl_etl_images *images, int64_t upid,
                           const struct tkl_etl_sample *sample, struct tkl_str stack)
{
    int64_t id = TKL_NONE;
    for (size_t end = stack.size, start; end; end = start) {
        bool in_kernel = is_kernel_address(tkl_load(stack.data + end - 8, 8), sample->width);
        for (start = end - 8;
             start &&
             in_kernel == is_kernel_address(tkl_load(stack.data + start - 8, 8), sample->width);)
            start -= 8;
        struct tkl_address_space *space =
            tkl_etl_images_at(images, sample->ts, in_kernel ? TKL_IDLE : upid);
        if (space)
            id = tkl_address_space_extend(space, id,
                                          (struct tkl_str){stack.data + start, end - start}, 8);
    }
    return id;
}

struct replay {
    struct tkl_etl_images *images;
    struct tkl_buffer stack;
    struct tkl_map callsite_by_pieces; // true until the next change of images
    size_t change;
    int64_t incomplete;
};

static void write_sample(struct tkl_etl_samples *samples, struct replay *replay,
                         const struct tkl_etl_sample *sample)
{
    int64_t upid = process_of(samples, sample->utid);
    tkl_etl_images_at(replay->images, sample->ts, upid);
    if (replay->change != replay->images->next_change) {
        replay->change = replay->images->next_change;
        tkl_map_deinit(&replay->callsite_by_pieces);
    }
    uint64_t hash = (uint64_t)upid << 32;
    for (size_t i = 0; i < sample->piece_count; i++)
        hash = tkl_random(&(uint64_t){hash ^ sample->pieces[i]});
    int64_t id = (int64_t)tkl_map_get(&replay->callsite_by_pieces, sample->address, hash) - 1;
    if (id == TKL_NONE) {
        replay->stack.size = 0;
        bool is_whole = assemble(samples, sample, &replay->stack);
        if (!replay->stack.size)
            tkl_buffer_put_uint(&replay->stack, sample->address, 8);
        id = callsite_of(replay->images, upid, sample, tkl_buffer_str(&replay->stack));
        replay->incomplete += !is_whole;
        if (is_whole)
            tkl_builder_allocated(
                samples->builder,
                tkl_map_set(&replay->callsite_by_pieces, sample->address, hash, (uint64_t)id + 1));
    }
    write_row(samples, sample, id);
}

static void write_samples(struct tkl_etl_samples *samples, struct tkl_etl_images *images)
{
    struct replay replay = {images};
    struct tkl_sort_key key;
    for (struct tkl_str bytes; tkl_sorter_next(&samples->older, &key, &bytes);) {
        struct tkl_etl_sample sample;
        memcpy(&sample, bytes.data, bytes.size);
        write_sample(samples, &replay, &sample);
    }
    for (size_t age = samples->recent.count; age; age--)
        write_sample(samples, &replay, recent(samples, age));
    if (replay.incomplete)
        tkl_builder_count(samples->builder, &keys_undefined, replay.incomplete);
    tkl_builder_allocated(samples->builder, !replay.stack.failed);
    tkl_buffer_deinit(&replay.stack);
    tkl_map_deinit(&replay.callsite_by_pieces);
}

void tkl_etl_samples_finish(struct tkl_etl_samples *samples, struct tkl_etl_images *images)
{
    for (size_t utid = 0; utid < samples->is_sampled.count; utid++) {
        if (samples->is_sampled.items[utid]) {
            tkl_etl_images_watch(images, process_of(samples, utid));
            tkl_etl_images_watch(images, TKL_IDLE);
        }
    }
    tkl_etl_images_start_replay(images);
    write_samples(samples, images);

    tkl_sorter_deinit(&samples->older);
    free(samples->recent.items);
    free(samples->is_sampled.items);
    free(samples->pieces.items);
    free(samples->addresses.items);
    tkl_map_deinit(&samples->piece_by_hash);
    tkl_map_deinit(&samples->piece_by_key);
}
