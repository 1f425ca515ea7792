#include "model/store.h"

#include <stdatomic.h>

#include "os/memory.h"

#define FIRST_CHUNK_BYTES (TKL_HUGE_PAGE_BYTES / 2) // a small trace touches only a few pages of it
#define CHUNK_BYTES (TKL_HUGE_PAGE_BYTES * 2)
#define USEFUL_HOLE_BYTES (32 << 10)

void tkl_store_deinit(struct tkl_store *store)
{
    for (size_t i = 0; i < store->chunks.count; i++)
        tkl_pages_free(store->chunks.items[i].data, store->chunks.items[i].size);
    free(store->chunks.items);
    free(store->holes.items);
    for (struct tkl_workspace *work = store->idle, *next; work; work = next) {
        next = work->next;
        tkl_workspace_deinit(work);
        free(work);
    }
    tkl_file_close(&store->spill);
}

struct tkl_workspace *tkl_store_lend(struct tkl_store *store)
{
    tkl_mutex_lock(&store->mutex);
    struct tkl_workspace *work = store->idle;
    if (work)
        store->idle = work->next;
    tkl_mutex_unlock(&store->mutex);
    if (!work)
        return calloc(1, sizeof *work);
    tkl_payload_clear(&work->payload);
    return work;
}

void tkl_store_take_back(struct tkl_store *store, struct tkl_workspace *work)
{
    if (!work)
        return;
    tkl_mutex_lock(&store->mutex);
    work->next = store->idle;
    store->idle = work;
    tkl_mutex_unlock(&store->mutex);
}

static bool add_chunk(struct tkl_store *store, size_t needed)
{
    size_t size = store->chunks.count ? CHUNK_BYTES : FIRST_CHUNK_BYTES;
    size = TKL_MAX(TKL_MIN(size, store->memory_left), needed);
    if (size > store->memory_left || !tkl_array_reserve(&store->chunks, store->chunks.count + 1))
        return false;
    uint8_t *data = tkl_pages_alloc(size);
    store->memory_left = data ? store->memory_left - size : 0;
    return data && tkl_array_push(&store->chunks, (struct tkl_store_chunk){data, size, 0});
}

// Makes `current` a chunk with room: itself, one whose bytes were all discarded, or a new one.
static bool find_room(struct tkl_store *store, size_t size)
{
    struct tkl_store_chunk *chunks = store->chunks.items;
    if (store->chunks.count && size <= chunks[store->current].size - chunks[store->current].used)
        return true;
    for (size_t i = 0; i < store->chunks.count; i++) {
        if (!chunks[i].used && size <= chunks[i].size) {
            store->current = i;
            return true;
        }
    }
    if (!add_chunk(store, size))
        return false;
    store->current = store->chunks.count - 1;
    return true;
}

// A place in memory is a negative offset: the complement of its chunk and its position there.
static uint8_t *claim_memory(struct tkl_store *store, size_t size, int64_t *offset)
{
    if (!find_room(store, size))
        return NULL;
    struct tkl_store_chunk *chunk = &store->chunks.items[store->current];
    *offset = ~(int64_t)(store->current << 32 | chunk->used);
    chunk->used += size;
    return chunk->data + chunk->used - size;
}

// Writing over a hole is cheaper than lengthening the file. Only the latest is tried.
static int64_t claim_disk(struct tkl_store *store, int64_t size)
{
    for (; store->holes.count; store->holes.count--) {
        struct tkl_store_hole *hole = &store->holes.items[store->holes.count - 1];
        if (size <= hole->size) {
            *hole = (struct tkl_store_hole){hole->offset + size, hole->size - size};
            return hole->offset - size;
        }
        if (hole->size >= USEFUL_HOLE_BYTES)
            break;
    }
    store->file_bytes += size;
    return store->file_bytes - size;
}

// Without memory, it is merely not used again.
static void add_hole(struct tkl_store *store, struct tkl_store_hole hole)
{
    struct tkl_store_hole *holes = store->holes.items;
    size_t count = store->holes.count;
    if (count && holes[count - 1].offset + holes[count - 1].size == hole.offset)
        holes[count - 1].size += hole.size;
    else
        (void)tkl_array_push(&store->holes, hole);
}

// Its offset is the complement of its address.
struct shared_block {
    atomic_size_t holders;
    char bytes[];
};

static struct shared_block *shared_at(int64_t offset)
{
    return (struct shared_block *)(uintptr_t)~offset; // NOLINT(performance-no-int-to-ptr)
}

// With the allocator's header, and its entry in a list.
static size_t shared_cost(size_t size)
{
    return size + 128;
}

static bool write_shared(struct tkl_store *store, struct tkl_str bytes, int64_t *offset)
{
    struct shared_block *shared = malloc(sizeof *shared + bytes.size);
    if (!shared)
        return false;
    atomic_init(&shared->holders, 1);
    memcpy(shared->bytes, bytes.data, bytes.size);
    *offset = ~(int64_t)(uintptr_t)shared;
    store->shared_bytes += shared_cost(bytes.size);
    return true; // NOLINT(clang-analyzer-unix.Malloc): the offset holds it
}

void tkl_store_share(struct tkl_store *store, const struct tkl_block *block)
{
    shared_at(block->offset)->holders++;
    store->shared_bytes += shared_cost((size_t)block->size);
}

void tkl_store_discard(struct tkl_store *store, const struct tkl_block *block)
{
    if (store->shares) {
        store->shared_bytes -= shared_cost((size_t)block->size);
        if (--shared_at(block->offset)->holders == 0)
            free(shared_at(block->offset));
        return;
    }
    tkl_mutex_lock(&store->mutex);
    if (block->offset < 0) {
        struct tkl_store_chunk *chunk = &store->chunks.items[~block->offset >> 32];
        chunk->discarded += (size_t)block->size;
        if (chunk->discarded == chunk->used)
            chunk->used = chunk->discarded = 0;
    } else {
        add_hole(store, (struct tkl_store_hole){block->offset, block->size});
    }
    tkl_mutex_unlock(&store->mutex);
}

static const char *find_memory(struct tkl_store *store, int64_t offset)
{
    if (store->shares)
        return shared_at(offset)->bytes;
    tkl_mutex_lock(&store->mutex);
    const uint8_t *chunk = store->chunks.items[~offset >> 32].data;
    tkl_mutex_unlock(&store->mutex);
    return (const char *)chunk + (uint32_t)~offset;
}

static const struct tkl_file *file_of(const struct tkl_store *store)
{
    return store->tkl ? store->tkl : &store->spill;
}

bool tkl_store_write(struct tkl_store *store, struct tkl_str bytes, int64_t *offset,
                     struct tkl_error *err)
{
    if (store->shares)
        return write_shared(store, bytes, offset) || tkl_fail_memory(err);
    tkl_mutex_lock(&store->mutex);
    uint8_t *room = claim_memory(store, bytes.size, offset);
    bool ok = room || file_of(store)->path || tkl_file_create_scratch(&store->spill, err);
    if (!room)
        *offset = claim_disk(store, (int64_t)bytes.size);
    tkl_mutex_unlock(&store->mutex);
    if (room)
        memcpy(room, bytes.data, bytes.size);
    return ok && (room || tkl_file_write_at(file_of(store), *offset, bytes.data, bytes.size, err));
}

bool tkl_store_put(struct tkl_store *store, struct tkl_workspace *work, int64_t owner,
                   struct tkl_block *block, struct tkl_error *err)
{
    if (!store->tkl)
        tkl_payload_append_cuts(&work->payload);
    if (work->payload.bytes.failed)
        return tkl_fail_memory(err);
    struct tkl_envelope envelope = tkl_envelope_for(block, owner);
    if (store->tkl && !tkl_envelope_seal(&envelope, work, err))
        return false;
    struct tkl_str bytes = tkl_buffer_str(store->tkl ? &work->stored : &work->payload.bytes);
    block->size = (int64_t)bytes.size;
    return tkl_store_write(store, bytes, &block->offset, err);
}

static bool read_stored(struct tkl_store *store, struct tkl_buffer *stored,
                        const struct tkl_block *block, struct tkl_error *err)
{
    if (block->offset < 0 || block->offset > INT64_MAX / 2 ||
        (uint64_t)block->size > TKL_ENVELOPE_BYTES + TKL_MAX_PAYLOAD_BYTES)
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "the index points at no block");
    stored->size = 0;
    uint8_t *room = tkl_buffer_reserve(stored, (size_t)block->size);
    if (!room)
        return tkl_fail_memory(err);
    if (!tkl_file_read_at(file_of(store), block->offset, room, (size_t)block->size, &stored->size,
                          err))
        return false;
    return stored->size == (size_t)block->size ||
           tkl_fail(err, TKL_ERROR_TRUNCATED, block->offset, "the file ends inside a block");
}

bool tkl_store_get(struct tkl_store *store, struct tkl_workspace *work,
                   const struct tkl_block *block, struct tkl_str *payload, struct tkl_error *err)
{
    bool in_memory = !store->tkl && block->offset < 0;
    if (!in_memory && !read_stored(store, &work->stored, block, err))
        return false;
    if (!store->tkl) {
        if (payload)
            *payload =
                in_memory ? (struct tkl_str){find_memory(store, block->offset), (size_t)block->size}
                          : tkl_buffer_str(&work->stored);
        return true;
    }
    struct tkl_envelope envelope;
    if (!tkl_envelope_check(&envelope, work, block->offset, err))
        return false;
    if (envelope.kind != block->kind || envelope.first != block->first ||
        envelope.count != block->count)
        return tkl_fail(err, TKL_ERROR_MALFORMED, block->offset,
                        "a block is not the one that the index describes");
    return !payload || tkl_envelope_open(&envelope, work, block->offset, payload, err);
}
