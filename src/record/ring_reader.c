#include "record/ring_reader.h"

#include "model/zones.h"

#define BATCH 512
#define MOST_WORDS (UINT32_C(1) << 24)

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
};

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
    return tkl_builder_thread(ring->process->builder, ring->utid);
}

static void set_name(struct tkl_ring_reader *ring, struct tkl_str text)
{
    tkl_name_id name = tkl_builder_intern(ring->process->builder, text);
    thread_row(ring)->name = name;
}

void tkl_ring_reader_name_thread(struct tkl_ring_reader *ring, struct tkl_str name)
{
    if (ring->zones && !ring->named && name.size)
        set_name(ring, name);
}

static void abandon_zones(struct tkl_ring_reader *ring, uint64_t count, int64_t time)
{
    for (count = TKL_MIN(count, tkl_zones_depth(ring->zones)); count; count--)
        tkl_zones_abandon(ring->zones, time);
}

// Events are missing here, among them the ends of `ended` zones and perhaps marks of frames.
static void add_gap(struct tkl_ring_reader *ring, uint64_t ended, int64_t time)
{
    abandon_zones(ring, ended, time);
    tkl_frame_marks_add(&ring->process->frames, ring->process->builder,
                        (struct tkl_frame_mark){time * TKL_CLOCK_UNIT_NS, ring->utid});
}

static void end_thread(struct tkl_ring_reader *ring, int64_t time)
{
    if (!ring->zones)
        return;
    time = ring->exited ? ring->last_time : TKL_MAX(time, ring->last_time);
    abandon_zones(ring, UINT64_MAX, time);
    tkl_zones_flush(ring->zones);
    thread_row(ring)->end_ts = time * TKL_CLOCK_UNIT_NS;
}

static void start_thread(struct tkl_ring_reader *ring, int32_t tid, struct tkl_str name)
{
    struct tkl_builder *builder = ring->process->builder;
    end_thread(ring, ring->last_time);
    ring->tid = tid;
    ring->utid = tkl_builder_add_thread(builder, ring->process->upid, tid);
    ring->zones = tkl_builder_zones(builder, tkl_builder_thread_track(builder, ring->utid));
    if (ring->zones)
        tkl_zones_set_unit(ring->zones, TKL_CLOCK_UNIT_NS);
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

// Zones with known sites, in order, up to the end of the clock's line. Returns how many events.
// Nothing here branches between a begin and an end.
static size_t convert_zones(const struct tkl_ring_reader *ring, size_t most,
                            int64_t *restrict times, tkl_name_id *restrict names)
{
    const struct tkl_wire_ring *shared = ring->region.memory;
    const volatile uint64_t *words = shared->words + (ring->tail & ring->mask);
    const struct tkl_site_names *sites = ring->process->sites.items;
    const size_t site_count = ring->process->sites.count;
    struct tkl_clock_line line = ring->line;
    line.start.ticks -= ring->epoch_ticks;
    size_t i = 0;
    for (int64_t last_time = ring->last_time; i < most; i++) {
        uint64_t word = words[i], code = word >> 32, ticks = (uint32_t)word;
        int64_t time = tkl_clock_line_time(&line, ticks);
        if (TKL_UNLIKELY(code >= site_count || !sites[code].site ||
                         !tkl_clock_line_holds(&line, ticks) || time < last_time))
            break;
        times[i] = last_time = time;
        names[i] = sites[code].site;
    }
    return i;
}

// The common case, a batch at a time. False if the next record is anything else.
static bool read_zones(struct tkl_ring_reader *ring)
{
    int64_t times[BATCH];
    tkl_name_id names[BATCH];
    uint32_t written = ring->head - ring->tail, to_end = ring->mask + 1 - (ring->tail & ring->mask);
    size_t count = convert_zones(ring, TKL_MIN(TKL_MIN(written, to_end), BATCH), times, names);
    if (!count)
        return false;
    tkl_zones_append(ring->zones, times, names, count);
    uint32_t begins = 0;
    for (size_t i = 0; i < count; i++)
        begins += names[i] != TKL_ZONE_END;
    ring->counts[TKL_WIRE_ZONE] += begins;
    ring->tail += (uint32_t)count;
    ring->last_time = times[count - 1];
    return true;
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

// A record that has a name.
static bool add_event(struct tkl_ring_reader *ring, enum tkl_wire_kind kind, uint32_t site,
                      int64_t time, uint64_t value)
{
    struct tkl_process_reader *process = ring->process;
    struct tkl_builder *builder = process->builder;
    struct tkl_site_names names = tkl_process_reader_site(process, site);
    if (site == TKL_WIRE_NO_SITE && ring->has_text)
        names.site = names.plain = tkl_builder_intern(builder, tkl_buffer_str(&ring->text));
    if (!names.site)
        return false;
    int64_t ts = time * TKL_CLOCK_UNIT_NS;
    if (kind == TKL_WIRE_ZONE)
        tkl_zones_begin(ring->zones, time, names.site);
    else if (kind == TKL_WIRE_INSTANT)
        tkl_zones_instant(ring->zones, time, names.site, TKL_STR(""));
    else if (kind == TKL_WIRE_FRAME)
        tkl_frame_marks_add(&process->frames, builder,
                            (struct tkl_frame_mark){ts, ring->utid, names.plain});
    else
        tkl_builder_counter(builder, tkl_builder_counter_track(builder, process->upid, names.plain),
                            ts, tkl_real_from_bits(value));
    return true;
}

static void begin_own_zone(struct tkl_ring_reader *ring, int64_t time, const char *name)
{
    tkl_zones_begin(ring->zones, time, tkl_builder_intern_text(ring->process->builder, name));
}

// A record of the thread that has the ring.
static bool add_record(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock,
                       enum tkl_wire_kind kind, uint32_t argument, uint64_t ticks, uint64_t value)
{
    struct tkl_builder *builder = ring->process->builder;
    if (kind == TKL_WIRE_STALL)
        begin_own_zone(ring, advance_to(ring, clock, value), "tickline: stall");
    int64_t time = advance_to(ring, clock, ticks);
    switch (kind) {
    case TKL_WIRE_STALL:
        tkl_zones_end(ring->zones, time);
        tkl_builder_count(builder, &stalls, 1);
        return true;
    case TKL_WIRE_GAP:
        add_gap(ring, value, time);
        return true;
    case TKL_WIRE_NAMELESS:
        begin_own_zone(ring, time, "tickline: name lost");
        return true;
    case TKL_WIRE_THREAD_NAME:
        set_name(ring, tkl_buffer_str(&ring->text));
        ring->named = true;
        return true;
    case TKL_WIRE_THREAD_EXIT:
        tkl_ring_reader_name_thread(ring, tkl_buffer_str(&ring->text));
        ring->exited = true;
        return true;
    default:
        return add_event(ring, kind, argument, time, value);
    }
}

// False if it is no record that a probe writes.
static bool read_record(struct tkl_ring_reader *ring, const struct tkl_clock_map *clock)
{
    uint64_t word = word_at(ring->region.memory, ring->tail++ & ring->mask), value = 0;
    uint64_t ticks = ring->epoch_ticks | (uint32_t)word;
    uint32_t code = (uint32_t)(word >> 32), argument = code % (1U << TKL_WIRE_ARGUMENT_BITS);
    enum tkl_wire_kind kind = code >> TKL_WIRE_ARGUMENT_BITS;
    if (kind == TKL_WIRE_TEXT)
        return read_text(ring, argument);
    if (kind == TKL_WIRE_EPOCH) {
        ring->epoch_ticks = word << 32;
        return true;
    }
    if (kind >= TKL_WIRE_KIND_COUNT || (tkl_wire_has_value(kind) && ring->tail == ring->head))
        return false;
    if (tkl_wire_has_value(kind))
        value = word_at(ring->region.memory, ring->tail++ & ring->mask);
    if (kind == TKL_WIRE_THREAD_START) {
        start_thread(ring, (int32_t)value, tkl_buffer_str(&ring->text));
    } else if (ring->zones && code == TKL_WIRE_END) {
        tkl_zones_end(ring->zones, advance_to(ring, clock, ticks));
        return true;
    } else if (!ring->zones || !add_record(ring, clock, kind, argument, ticks, value)) {
        return false;
    }
    ring->counts[kind]++;
    if (kind != TKL_WIRE_STALL) { // which can come between the pieces of a text
        ring->text.size = 0;
        ring->has_text = false;
    }
    return true;
}

// Where records start is no longer known, nor which of the open zones have ended.
static void skip_damage(struct tkl_ring_reader *ring)
{
    tkl_builder_count(ring->process->builder, &tkl_stat_damaged, 1);
    if (ring->zones)
        add_gap(ring, UINT64_MAX, ring->last_time);
    ring->tail = ring->head;
    ring->text.size = 0;
    ring->has_text = false;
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
        if (!(ring->zones && read_zones(ring)) && !read_record(ring, clock))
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
    tkl_builder_count(ring->process->builder, &tkl_stat_dropped, atomic_load(&shared->withheld));
    end_thread(ring, ts / TKL_CLOCK_UNIT_NS);
    tkl_ring_reader_count_records(ring);
    tkl_buffer_deinit(&ring->text);
}
