#include "readers/ring/ring_reader.h"

#include "model/identity.h"
#include "model/losses.h"
#include "model/zones.h"
#include "readers/ring/ring_batch.h"

#define MOST_WORDS (UINT32_C(1) << 24)
#define NAME_LOST "tickline: name lost"

static const struct tkl_stat stalls = {"probe_stalls", TKL_INFO,
                                       "times that a thread waited for the recorder"};

static const char *const record_names[TKL_WIRE_KIND_COUNT] = {
    [TKL_WIRE_ZONE] = "zone",
    [TKL_WIRE_INSTANT] = "instant",
    [TKL_WIRE_FRAME] = "frame",
    [TKL_WIRE_COUNTER] = "counter",
    [TKL_WIRE_STALL] = "stall",
    [TKL_WIRE_THREAD_START] = "thread_start",
    [TKL_WIRE_GAP] = "gap",
    [TKL_WIRE_THREAD_NAME] = "thread_name",
    [TKL_WIRE_THREAD_EXIT] = "thread_exit",
    [TKL_WIRE_SPAN] = "span",
    [TKL_WIRE_ARG_INT] = "arg_int",
    [TKL_WIRE_ARG_REAL] = "arg_real",
    [TKL_WIRE_ARG_TEXT] = "arg_text",
    [TKL_WIRE_LOG] = "log",
    [TKL_WIRE_ASYNC_BEGIN] = "async_begin",
    [TKL_WIRE_ASYNC_END] = "async_end",
    [TKL_WIRE_FLOW_OUT] = "flow_out",
    [TKL_WIRE_FLOW_IN] = "flow_in",
    [TKL_WIRE_WAIT_BEGIN] = "wait_begin",
    [TKL_WIRE_WAIT_END] = "wait_end",
    [TKL_WIRE_SIGNAL] = "signal",
    [TKL_WIRE_FIBER_ENTER] = "fiber_enter",
    [TKL_WIRE_FIBER_LEAVE] = "fiber_leave",
};

const char *tkl_ring_record_name(enum tkl_wire_kind kind)
{
    return record_names[kind];
}

bool tkl_ring_reader_init(struct tkl_ring_reader *ring, struct tkl_process_reader *process,
                          struct tkl_region region)
{
    size_t words = (region.size_bytes - sizeof(struct tkl_wire_ring)) / sizeof(uint64_t);
    *ring = (struct tkl_ring_reader){process, region, (uint32_t)words - 1};
    return words <= MOST_WORDS && tkl_count_bits(words) == 1;
}

static uint64_t word_at(const struct tkl_wire_ring *shared, uint32_t index)
{
    return ((const volatile uint64_t *)shared->words)[index];
}

static struct tkl_thread *thread_row(struct tkl_ring_reader *ring)
{
    return tkl_builder_thread(ring->process->builder, ring->thread.utid);
}

static void set_name(struct tkl_ring_reader *ring, struct tkl_str text)
{
    tkl_name_id name = tkl_builder_intern(ring->process->builder, text);
    thread_row(ring)->name = name;
}

void tkl_ring_reader_name_thread(struct tkl_ring_reader *ring, struct tkl_str name)
{
    if (ring->thread.own.zones && !ring->named && name.size)
        set_name(ring, name);
}

// The probe counts what it drops for the whole process, not for each gap.
static void end_gap(struct tkl_ring_reader *ring, int64_t time)
{
    if (ring->in_gap)
        tkl_builder_mark_loss(ring->process->builder, &tkl_stat_dropped, 0,
                              tkl_gap_of_thread(ring->thread.utid,
                                                ring->gap_time * TKL_CLOCK_UNIT_NS,
                                                time * TKL_CLOCK_UNIT_NS));
    ring->in_gap = false;
}

static void begin_gap(struct tkl_ring_reader *ring)
{
    end_gap(ring, ring->last_time);
    ring->in_gap = true;
    ring->gap_time = ring->last_time;
}

// The begins and the switch of fiber that follow a gap's record may have happened within the gap.
static bool may_be_withheld(uint64_t word)
{
    enum tkl_wire_kind kind = tkl_wire_kind_of(word);
    return (kind == TKL_WIRE_ZONE && tkl_wire_argument_of(word) != TKL_WIRE_END) ||
           kind == TKL_WIRE_NAMELESS || kind == TKL_WIRE_FIBER_ENTER ||
           kind == TKL_WIRE_FIBER_LEAVE;
}

static void end_thread(struct tkl_ring_reader *ring, int64_t time)
{
    if (!ring->thread.own.zones)
        return;
    time = ring->exited ? ring->last_time : TKL_MAX(time, ring->last_time);
    end_gap(ring, time);
    while (tkl_zones_depth(ring->thread.own.zones))
        tkl_zones_abandon(ring->thread.own.zones, time);
    tkl_zones_flush(ring->thread.own.zones);
    if (ring->exited || !ring->process->runs_on)
        thread_row(ring)->end_ts = time * TKL_CLOCK_UNIT_NS;
}

static void start_thread(struct tkl_ring_reader *ring, int32_t tid, struct tkl_str name)
{
    struct tkl_builder *builder = ring->process->builder;
    end_thread(ring, ring->last_time);
    ring->tid = tid;
    int64_t utid = tkl_claim_thread(builder, ring->process->upid, tid);
    tkl_marked_thread_init(&ring->thread, ring->process->marks, utid,
                           tkl_builder_thread_track(builder, utid));
    ring->named = ring->exited = false;
    // Before it may lie pieces of a long text that the last thread could not finish.
    tkl_ring_reader_name_thread(ring,
                                tkl_str_skip(name, name.size - name.size % TKL_WIRE_PIECE_BYTES));
}

// Never earlier than the thread's last event: the counters of two cores may differ a little.
static int64_t advance_to(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock,
                          uint64_t ticks)
{
    if (!tkl_clock_line_holds(&ring->line, ticks))
        ring->line = tkl_clock_map_line(clock, ticks);
    int64_t time = tkl_clock_line_time(&ring->line, ticks);
    ring->last_time = TKL_MAX(time, ring->last_time);
    return ring->last_time;
}

static bool read_text(struct tkl_ring_reader *ring, uint32_t size)
{
    uint32_t words = tkl_wire_words(size);
    if (size > TKL_WIRE_PIECE_BYTES || words > ring->head - ring->tail ||
        ring->text.size + size > TKL_WIRE_TEXT_BYTES)
        return false;
    uint8_t *room = tkl_buffer_reserve(&ring->text, words * sizeof(uint64_t));
    if (!tkl_builder_allocated(ring->process->builder, room))
        return false;
    for (uint32_t i = 0; i < words; i++)
        tkl_store(room + i * sizeof(uint64_t),
                  word_at(ring->region.memory, ring->tail++ & ring->mask), sizeof(uint64_t));
    ring->text.size += size;
    ring->has_text = true;
    return true;
}

bool tkl_ring_record_takes_site(enum tkl_wire_kind kind)
{
    return kind <= TKL_WIRE_COUNTER || (kind >= TKL_WIRE_SPAN && kind <= TKL_WIRE_ARG_TEXT) ||
           kind == TKL_WIRE_ASYNC_BEGIN || kind == TKL_WIRE_ASYNC_END ||
           kind == TKL_WIRE_WAIT_BEGIN;
}

// Zeroes if it has none.
static struct tkl_site_names names_of(struct tkl_ring_reader *ring, enum tkl_wire_kind kind,
                                      uint32_t site)
{
    struct tkl_builder *builder = ring->process->builder;
    if (site != TKL_WIRE_NO_SITE)
        return tkl_process_reader_site(ring->process, site);
    if (ring->spelt.name)
        return (struct tkl_site_names){tkl_builder_site(builder, ring->spelt), ring->spelt.name};
    tkl_name_id name = ring->has_text && kind <= TKL_WIRE_COUNTER
                           ? tkl_builder_intern(builder, tkl_buffer_str(&ring->text))
                       : ring->after_gap ? tkl_builder_intern_text(builder, NAME_LOST)
                                         : 0;
    return (struct tkl_site_names){name, name};
}

static void add_zone(struct tkl_ring_reader *ring, int64_t time, const char *name)
{
    tkl_name_id site = name ? tkl_builder_intern_text(ring->process->builder, name) : TKL_ZONE_END;
    tkl_marked_thread_add(&ring->thread, &(struct tkl_mark){TKL_WIRE_ZONE, time, site});
}

// What the program marked.
static bool add_mark(struct tkl_ring_reader *ring, struct tkl_mark mark, uint32_t argument)
{
    if (tkl_ring_record_takes_site(mark.kind)) {
        struct tkl_site_names names = names_of(ring, mark.kind, argument);
        if (!names.site)
            return false;
        mark.site = names.site;
        mark.name = names.plain;
    }
    ring->named |= mark.kind == TKL_WIRE_THREAD_NAME;
    tkl_marked_thread_add(&ring->thread, &mark);
    return true;
}

// A record of the thread that has the ring.
static bool add_record(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock,
                       struct tkl_mark mark, uint32_t argument, uint64_t ticks)
{
    struct tkl_builder *builder = ring->process->builder;
    if (mark.kind == TKL_WIRE_STALL)
        add_zone(ring, advance_to(ring, clock, mark.value), "tickline: stall");
    mark.time = advance_to(ring, clock, ticks);
    switch (mark.kind) {
    case TKL_WIRE_STALL:
        add_zone(ring, mark.time, NULL);
        tkl_builder_count(builder, &stalls, 1);
        return true;
    case TKL_WIRE_GAP:
        begin_gap(ring);
        tkl_marked_thread_lose(&ring->thread, mark.time, mark.value, argument);
        return true;
    case TKL_WIRE_NAMELESS:
        add_zone(ring, mark.time, NAME_LOST);
        return true;
    case TKL_WIRE_SITE_TEXT:
        *(argument ? &ring->spelt.category : &ring->spelt.name) =
            tkl_builder_intern(builder, mark.text);
        return true;
    case TKL_WIRE_THREAD_EXIT:
        tkl_ring_reader_name_thread(ring, mark.text);
        ring->exited = true;
        return true;
    default:
        return add_mark(ring, mark, argument);
    }
}

// Forgets what was gathered for a record of this kind.
static void start_afresh(struct tkl_ring_reader *ring, enum tkl_wire_kind kind)
{
    if (kind == TKL_WIRE_STALL) // which can come anywhere, even between the pieces of a text
        return;
    ring->text.size = 0;
    ring->has_text = false;
    ring->after_gap |= kind == TKL_WIRE_GAP;
    if (kind != TKL_WIRE_SITE_TEXT)
        ring->spelt = (struct tkl_site){0};
}

// False if it is no record that a probe writes.
static bool read_record(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock)
{
    uint64_t word = word_at(ring->region.memory, ring->tail++ & ring->mask);
    uint64_t ticks = ring->epoch_ticks | (uint32_t)word;
    uint32_t argument = tkl_wire_argument_of(word);
    enum tkl_wire_kind kind = tkl_wire_kind_of(word);
    if (kind == TKL_WIRE_TEXT)
        return read_text(ring, argument);
    if (kind == TKL_WIRE_EPOCH) {
        ring->epoch_ticks = word << 32;
        return true;
    }
    if (kind >= TKL_WIRE_KIND_COUNT || tkl_wire_values(kind) > ring->head - ring->tail)
        return false;
    struct tkl_mark mark = {kind, .text = tkl_buffer_str(&ring->text)};
    if (tkl_wire_values(kind) > 0)
        mark.value = word_at(ring->region.memory, ring->tail++ & ring->mask);
    if (tkl_wire_values(kind) > 1)
        mark.dur_ns = (int64_t)word_at(ring->region.memory, ring->tail++ & ring->mask);
    if (ring->in_gap && kind != TKL_WIRE_THREAD_START && kind != TKL_WIRE_STALL &&
        !may_be_withheld(word))
        end_gap(ring, advance_to(ring, clock, ticks));
    if (kind == TKL_WIRE_THREAD_START) {
        start_thread(ring, (int32_t)mark.value, mark.text);
    } else if (ring->thread.own.zones && word >> 32 == TKL_WIRE_END) {
        add_zone(ring, advance_to(ring, clock, ticks), NULL);
        return true;
    } else if (!ring->thread.own.zones || !add_record(ring, clock, mark, argument, ticks)) {
        return false;
    }
    ring->counts[kind]++;
    start_afresh(ring, kind);
    return true;
}

// Where records start is no longer known, nor which of the open zones have ended.
static void skip_damage(struct tkl_ring_reader *ring)
{
    int64_t ts = ring->last_time * TKL_CLOCK_UNIT_NS;
    tkl_builder_lose(ring->process->builder, &tkl_stat_damaged, 1,
                     ring->thread.own.zones && ts ? tkl_gap_of_thread(ring->thread.utid, ts, ts)
                                                  : TKL_UNTIMED_GAP);
    if (ring->thread.own.zones)
        tkl_marked_thread_lose(&ring->thread, ring->last_time, UINT64_MAX, true);
    ring->tail = ring->head;
    start_afresh(ring, TKL_WIRE_GAP);
}

double tkl_ring_reader_look(struct tkl_ring_reader *ring)
{
    struct tkl_wire_ring *shared = ring->region.memory;
    // Pairs with the probe's releasing store, which follows the records and their sites.
    ring->head = atomic_load_explicit(&shared->head, memory_order_acquire);
    if (ring->head - ring->tail > ring->mask + 1)
        skip_damage(ring);
    return (double)(ring->head - ring->tail) / (ring->mask + 1);
}

void tkl_ring_reader_read(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock)
{
    struct tkl_wire_ring *shared = ring->region.memory;
    ring->line.span = 0;
    while (ring->tail != ring->head)
        if ((ring->in_gap || !tkl_ring_read_batch(ring)) && !read_record(ring, clock))
            skip_damage(ring);
    // Pairs with the probe's loads of `tail`, after which it writes over what we have read.
    atomic_store(&shared->tail, ring->tail);
}

bool tkl_ring_reader_count_records(struct tkl_ring_reader *ring)
{
    struct tkl_builder *builder = ring->process->builder;
    bool any = false;
    for (size_t kind = 0; kind < TKL_WIRE_KIND_COUNT; kind++) {
        if (ring->counts[kind] && record_names[kind]) {
            tkl_name_id name = tkl_builder_intern_text(builder, record_names[kind]);
            tkl_builder_count_records(builder, name, ring->counts[kind]);
            any = true;
        }
        ring->counts[kind] = 0;
    }
    return any;
}

void tkl_ring_reader_deinit(struct tkl_ring_reader *ring, int64_t ts)
{
    struct tkl_wire_ring *shared = ring->region.memory;
    char name[sizeof shared->last_name];
    memcpy(name, shared->last_name, sizeof name);
    tkl_ring_reader_name_thread(ring, tkl_str_until((struct tkl_str){name, sizeof name}, '\0'));
    uint32_t withheld = atomic_load(&shared->withheld);
    tkl_builder_count(ring->process->builder, &tkl_stat_dropped, withheld);
    if (withheld && ring->thread.own.zones && ring->last_time && !ring->in_gap)
        begin_gap(ring); // which never closed, and so has no record
    end_thread(ring, ts / TKL_CLOCK_UNIT_NS);
    tkl_ring_reader_count_records(ring);
    tkl_buffer_deinit(&ring->text);
}
