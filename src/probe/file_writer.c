#include "probe/file_writer.h"

#include "probe/process.h"
#include "probe/recap.h"

#define CHUNK_MASK 2047
#define LEAD_WORDS 16 // for what may precede an event: a reading, an epoch, a thread's start
#define MOST_RECAP_WORDS (TKL_WIRE_CHUNK_WORDS / 2)
#define REVIEW_NS 10000000 // between asking for a thread's name, or for a chunk in vain

_Static_assert(TKL_WIRE_CHUNK_WORDS <= CHUNK_MASK, "a chunk never wraps");

struct tkl_file_writer {
    struct tkl_ring_file *file;
    uint32_t number;
    struct tkl_ring_hold current, previous;
    uint32_t recap_words; // at the start of the current chunk
    uint32_t read_to;     // the words in it that `recap` knows of
    uint64_t words_before;
    uint64_t named_ns; // when the system gave this name
    char system_name[TKL_WIRE_THREAD_NAME_BYTES];
    struct tkl_recap recap;
};

// One copy of the fast path's store is enough here.
static TKL_PROBE_OUT_OF_LINE void store_event(struct tkl_writer *writer,
                                              struct tkl_probe_event event, uint64_t ticks)
{
    tkl_writer_store(writer, event, ticks);
}

static void store_word(struct tkl_writer *writer, uint64_t word)
{
    writer->ring->words[writer->head++] = word;
}

static void store_reading(struct tkl_writer *writer, struct tkl_wire_reading reading)
{
    store_word(writer, tkl_wire_word(tkl_wire_code((enum tkl_wire_kind)TKL_WIRE_READING, 0), 0));
    store_word(writer, reading.ticks);
    store_word(writer, reading.ns);
    writer->epoch = (uint32_t)(reading.ticks >> 32);
    store_event(writer, (struct tkl_probe_event){TKL_WIRE_EPOCH}, writer->epoch);
}

static void store_start(struct tkl_writer *writer, uint64_t ticks)
{
    struct tkl_probe_event start = {TKL_WIRE_THREAD_START, .value = writer->tid};
    store_event(writer, tkl_probe_with_string(start, writer->in_file->system_name), ticks);
}

// Returns how many there was room for.
static uint64_t store_open_zones(struct tkl_writer *writer, const struct tkl_recap *recap)
{
    uint64_t count = 0;
    for (; count < recap->depth && count < TKL_RECAP_ZONES && writer->head < MOST_RECAP_WORDS;
         count++) {
        const struct tkl_recap_zone *zone = &recap->zones[count];
        if (!count || zone->reading.ticks != zone[-1].reading.ticks)
            store_reading(writer, zone->reading);
        struct tkl_probe_event begin = {zone->kind, zone->site, .value = zone->value};
        if (zone->site == TKL_WIRE_NO_SITE)
            begin = tkl_probe_with_text(begin, zone->name.bytes, zone->name.size);
        store_event(writer, begin, zone->ticks);
    }
    return count;
}

static void store_recap(struct tkl_writer *writer, bool within_text)
{
    const struct tkl_recap *recap = &writer->in_file->recap;
    uint64_t now = recap->reading.ticks;
    store_start(writer, now);
    uint64_t untold = recap->depth - store_open_zones(writer, recap);
    store_reading(writer, recap->reading);
    if (untold) {
        uint32_t count = untold < UINT16_MAX ? (uint32_t)untold : UINT16_MAX;
        store_word(writer,
                   tkl_wire_word(tkl_wire_code((enum tkl_wire_kind)TKL_WIRE_UNTOLD, count), now));
    }
    struct tkl_probe_event name = {TKL_WIRE_THREAD_NAME, 0, recap->name.bytes, recap->name.size};
    if (name.text_size)
        store_event(writer, name, now);
    if (recap->in_fiber)
        store_event(writer, (struct tkl_probe_event){TKL_WIRE_FIBER_ENTER, .value = recap->fiber},
                    now);
    if (within_text)
        store_event(writer, (struct tkl_probe_event){TKL_WIRE_TEXT, 0, "...", 3}, now);
}

// A thread that is killed cannot tell its name, so it is asked for now and then.
static void read_the_clocks(struct tkl_writer *writer)
{
    struct tkl_file_writer *own = writer->in_file;
    own->recap.reading = tkl_ring_read_clocks(tkl_process_uses_system_clock());
    if (own->recap.reading.ns - own->named_ns >= REVIEW_NS) {
        own->named_ns = own->recap.reading.ns;
        tkl_system_thread_name(writer->tid, own->system_name);
    }
}

// With none to be had, a thread writes over its own.
static bool take_chunk(struct tkl_writer *writer)
{
    struct tkl_file_writer *own = writer->in_file;
    if (!writer->ring && tkl_system_clock_ns() < writer->retry_ns)
        return false;
    tkl_ring_file_release(own->file, own->previous);
    struct tkl_ring_hold taken = tkl_ring_file_take(own->file);
    if (taken.serial) {
        own->previous = own->current;
        own->current = taken;
        tkl_ring_file_loosen(own->file, own->previous);
    } else if (!writer->ring) {
        writer->retry_ns = tkl_system_clock_ns() + REVIEW_NS;
    }
    return own->current.serial;
}

static void start_chunk(struct tkl_writer *writer, bool within_text)
{
    struct tkl_file_writer *own = writer->in_file;
    struct tkl_wire_chunk *chunk =
        (void *)(own->file->chunks + (size_t)own->current.index * TKL_WIRE_CHUNK_BYTES);
    // A reader of a running program trusts a chunk whose serial is the same before and after.
    atomic_store_explicit(&chunk->serial, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    own->words_before += writer->head - own->recap_words;
    TKL_PROBE_STORE(writer->ring, (struct tkl_wire_ring *)(chunk + 1));
    writer->head = 0;
    writer->mask = CHUNK_MASK;
    read_the_clocks(writer);
    if (writer->introduced)
        store_recap(writer, within_text);
    chunk->words_before = own->words_before;
    chunk->taken_ns = own->recap.reading.ns;
    chunk->writer = own->number;
    chunk->recap_words = own->recap_words = writer->head;
    chunk->kinds_before = own->recap.kinds;
    store_reading(writer, own->recap.reading);
    atomic_store_explicit(&chunk->serial, ++own->file->serial, memory_order_release);
}

// Writes whatever must come first, and gives the time. The epoch changes every second or so, and
// brings the fast path here: so no event is far from a reading, however long the thread slept.
static uint64_t prepare(struct tkl_writer *writer, uint32_t words, bool within_text)
{
    struct tkl_file_writer *own = writer->in_file;
    if ((!writer->ring || writer->head + words + LEAD_WORDS > TKL_WIRE_CHUNK_WORDS) &&
        take_chunk(writer))
        start_chunk(writer, within_text);
    uint64_t ticks = tkl_process_now_ticks();
    if (ticks >> 32 != own->recap.reading.ticks >> 32 || !own->named_ns) {
        read_the_clocks(writer);
        ticks = own->recap.reading.ticks;
        if (writer->ring)
            store_reading(writer, own->recap.reading);
    }
    if (writer->ring && !writer->introduced)
        store_start(writer, ticks);
    writer->introduced = true; // if not here, then by the recap of its first chunk
    return ticks;
}

static bool has_file(struct tkl_writer *writer)
{
    if (writer->in_file)
        return true;
    struct tkl_ring_file *file = tkl_process_file();
    if (!file || !(writer->in_file = tkl_system_alloc(sizeof *writer->in_file)))
        return false;
    writer->in_file->file = file;
    writer->in_file->number = ++file->writer_count;
    return true;
}

static void catch_up(struct tkl_writer *writer)
{
    struct tkl_file_writer *own = writer->in_file;
    if (writer->ring)
        tkl_recap_read(&own->recap, writer->ring->words, own->read_to, writer->head);
    if (!writer->introduced) { // the writer has passed to a new thread
        own->recap.depth = own->recap.name.size = 0;
        own->recap.in_fiber = false;
        own->named_ns = 0;
    }
}

static void count_dropped(struct tkl_probe_event event)
{
    tkl_process_count_dropped(!tkl_probe_event_is_end(event) &&
                              event.kind != TKL_WIRE_THREAD_EXIT &&
                              event.kind != TKL_WIRE_SITE_TEXT);
}

void tkl_file_writer_put(struct tkl_writer *writer, struct tkl_probe_event event)
{
    if (!has_file(writer)) {
        count_dropped(event);
        return;
    }
    struct tkl_file_writer *own = writer->in_file;
    catch_up(writer);
    struct tkl_probe_event rest = event;
    for (; rest.text_size > TKL_WIRE_PIECE_BYTES; rest.text_size -= TKL_WIRE_PIECE_BYTES) {
        struct tkl_probe_event piece = {TKL_WIRE_TEXT, 0, rest.text, TKL_WIRE_PIECE_BYTES};
        prepare(writer, tkl_probe_event_words(piece), rest.text != event.text);
        if (writer->ring)
            store_event(writer, piece, 0);
        rest.text += TKL_WIRE_PIECE_BYTES;
    }
    uint64_t ticks = prepare(writer, tkl_probe_event_words(rest), rest.text != event.text);
    tkl_recap_add(&own->recap, event, ticks);
    if (!writer->ring) {
        count_dropped(event);
        return;
    }
    store_event(writer, rest, ticks);
    memcpy(writer->ring->last_name, own->system_name, sizeof own->system_name);
    if (event.kind == TKL_WIRE_THREAD_EXIT) {
        writer->ring->last_name[0] = '\0'; // the event has a later one
        tkl_ring_file_release(own->file, own->previous);
    }
    own->read_to = writer->head;
    writer->limit = tkl_process_uses_system_clock() ? writer->head : TKL_WIRE_CHUNK_WORDS;
}
