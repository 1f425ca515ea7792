#include "record/linux/perf/drain.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/unwind.h"

enum {
    PERIOD_MS = 40,
    FULL_PERIOD_MS = 2,
    WRITING_NS = 500000, // a record has its time a little before it can be seen
    QUEUE_BYTES = 64 << 20,
    KEPT_BYTES = 1 << 20, // of a queue that has room to spare
    // In the queue a record comes after a word that has the kind of its ring.
    WORD = 8,
    SIZE_AT = 6,
    SAMPLE_TIME_AT = 3 * WORD,
    SAMPLE_ABI_AT = 5 * WORD,
    TRAILER_TIME_FROM_END = 2 * WORD,
};

struct tkl_perf_place {
    const char *data;
    uint64_t mask, tail, head;
};

// Records may wrap round the ring's end, but are aligned so that no word does.
static uint64_t word_at(const struct tkl_perf_place *place, uint64_t offset)
{
    return tkl_load(place->data + ((place->tail + offset) & place->mask), WORD);
}

static size_t record_size(const struct tkl_perf_place *place)
{
    return word_at(place, 0) >> 8 * SIZE_AT;
}

static bool is_sample(const struct tkl_perf_place *place)
{
    return (uint32_t)word_at(place, 0) == TKL_PERF_SAMPLE;
}

static int64_t next_ts(const struct tkl_perf_place *place)
{
    if (place->tail == place->head)
        return INT64_MAX;
    return (int64_t)word_at(place, is_sample(place) ? SAMPLE_TIME_AT
                                                    : record_size(place) - TRAILER_TIME_FROM_END);
}

// A sample ends with the size of its room for a stack, that room, and how much of it is used.
static void move_record(struct tkl_perf_place *place, enum tkl_perf_ring_kind kind,
                        struct tkl_buffer *out)
{
    size_t size = record_size(place), kept = size;
    size_t stack_at = SAMPLE_ABI_AT + WORD * (TKL_UNWIND_REGISTERS + 2);
    bool has_stack = is_sample(place) && size > stack_at;
    if (has_stack)
        kept = TKL_MIN(stack_at + word_at(place, size - WORD), size) / WORD * WORD;
    uint8_t *room = tkl_buffer_reserve(out, WORD + kept);
    if (room) {
        tkl_store(room, kind, WORD);
        uint8_t *record = room + WORD;
        size_t start = place->tail & place->mask, first = TKL_MIN(kept, place->mask + 1 - start);
        memcpy(record, place->data + start, first);
        memcpy(record + first, place->data, kept - first);
        tkl_store(record + SIZE_AT, kept, 2);
        if (has_stack)
            tkl_store(record + stack_at - WORD, kept - stack_at, WORD);
        out->size += WORD + kept;
    }
    place->tail += size;
}

static void merge(struct tkl_perf_drain *drain, int64_t before_ts)
{
    const struct tkl_perf_ring *rings = drain->session->rings.items;
    size_t count = drain->session->rings.count;
    drain->earliest.count = 0;
    for (size_t i = 0; i < count; i++) {
        // Pairs with the kernel's barrier between a record and the head.
        drain->places[i].head = __atomic_load_n(&rings[i].page->data_head, __ATOMIC_ACQUIRE);
        tkl_heap_push(&drain->earliest, next_ts(&drain->places[i]), i); // it has the room
    }
    while (drain->earliest.items[0].key < before_ts) {
        size_t i = drain->earliest.items[0].source;
        move_record(&drain->places[i], rings[i].kind, &drain->filling);
        tkl_heap_update(&drain->earliest, next_ts(&drain->places[i]));
    }
    // Pairs with the kernel's reading of the tail before it writes over what we have copied.
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&rings[i].page->data_tail, drain->places[i].tail, __ATOMIC_RELEASE);
    drain->filled_ts = before_ts;
}

static void run(void *context)
{
    struct tkl_perf_drain *drain = context;
    setpriority(PRIO_PROCESS, 0, -20); // of this thread alone, and only where that is allowed
    size_t count = drain->session->rings.count;
    for (bool is_full = false; !drain->waits[count].revents;) {
        poll(drain->waits, count + 1, is_full ? FULL_PERIOD_MS : PERIOD_MS);
        tkl_mutex_lock(&drain->mutex);
        is_full = drain->filling.size >= QUEUE_BYTES;
        if (!is_full)
            merge(drain, tkl_monotonic_ns() - WRITING_NS);
        tkl_mutex_unlock(&drain->mutex);
    }
}

bool tkl_perf_drain_start(struct tkl_perf_drain *drain, const struct tkl_perf_session *session)
{
    size_t count = session->rings.count;
    *drain = (struct tkl_perf_drain){session, .stop_descriptor = eventfd(0, EFD_CLOEXEC)};
    drain->waits = calloc(count + 1, sizeof *drain->waits);
    drain->places = calloc(count + 1, sizeof *drain->places);
    if (!count || drain->stop_descriptor < 0 || !drain->waits || !drain->places ||
        !tkl_array_reserve(&drain->earliest, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct perf_event_mmap_page *page = session->rings.items[i].page;
        drain->waits[i] = (struct pollfd){session->rings.items[i].descriptor, POLLIN};
        drain->places[i] =
            (struct tkl_perf_place){(const char *)page + page->data_offset, page->data_size - 1};
    }
    drain->waits[count] = (struct pollfd){drain->stop_descriptor, POLLIN};
    return drain->is_running = tkl_os_thread_start(&drain->thread, run, drain);
}

void tkl_perf_drain_stop(struct tkl_perf_drain *drain)
{
    if (!drain->is_running)
        return;
    eventfd_write(drain->stop_descriptor, 1);
    tkl_os_thread_join(&drain->thread);
    drain->is_running = false;
    merge(drain, INT64_MAX);
}

void tkl_perf_drain_deinit(struct tkl_perf_drain *drain)
{
    tkl_perf_drain_stop(drain);
    if (drain->session && drain->stop_descriptor >= 0)
        close(drain->stop_descriptor);
    free(drain->waits);
    free(drain->places);
    free(drain->earliest.items);
    tkl_buffer_deinit(&drain->filling);
    tkl_buffer_deinit(&drain->taken);
}

static void take_more(struct tkl_perf_drain *drain)
{
    struct tkl_buffer spent = drain->taken;
    if (spent.size && spent.capacity > TKL_MAX(KEPT_BYTES, 8 * spent.size)) {
        tkl_buffer_deinit(&spent);
        spent = (struct tkl_buffer){0};
    }
    spent.size = drain->used_bytes = 0;
    drain->settled_ts = drain->taken_ts;
    tkl_mutex_lock(&drain->mutex);
    drain->taken = drain->filling;
    drain->taken_ts = drain->filled_ts;
    drain->filling = spent;
    tkl_mutex_unlock(&drain->mutex);
}

bool tkl_perf_drain_peek(struct tkl_perf_drain *drain, struct tkl_perf_record *record,
                         enum tkl_perf_ring_kind *kind)
{
    if (drain->used_bytes == drain->taken.size && !drain->taken.failed)
        take_more(drain);
    if (drain->used_bytes == drain->taken.size)
        return false;
    const char *entry = (const char *)drain->taken.data + drain->used_bytes;
    *kind = (enum tkl_perf_ring_kind)tkl_load(entry, WORD);
    struct tkl_str bytes = {entry + WORD, tkl_load(entry + WORD + SIZE_AT, 2)};
    if (!tkl_perf_decode(&drain->session->layout, bytes, record))
        record->type = 0;
    return true;
}

void tkl_perf_drain_pop(struct tkl_perf_drain *drain, const struct tkl_perf_record *record)
{
    drain->used_bytes += WORD + record->bytes.size;
}
