#include "readers/ring/ring_batch.h"

#include "model/zones.h"

#define BATCH_WORDS 512
#define SHORT_TEXT_WORDS 16

// Words that lie in a row and within one line of the clock, and the zones that they have made.
struct batch {
    struct tkl_process_reader *process;
    const volatile uint64_t *next, *end;
    struct tkl_clock_line line; // from the low half of the ticks
    int64_t last_time;
    size_t count;
    int64_t *restrict times;
    tkl_name_id *restrict names;
};

static TKL_INLINE bool take_time(struct batch *batch, uint64_t word)
{
    int64_t time = tkl_clock_line_time(&batch->line, (uint32_t)word);
    if (TKL_UNLIKELY(!tkl_clock_line_holds(&batch->line, (uint32_t)word) ||
                     time < batch->last_time))
        return false;
    batch->last_time = time;
    return true;
}

static TKL_INLINE void add_zone(struct batch *batch, tkl_name_id name)
{
    batch->times[batch->count] = batch->last_time;
    batch->names[batch->count++] = name;
}

// Nothing here branches between a begin and an end.
static TKL_INLINE void take_zones(struct batch *batch)
{
    const struct tkl_site_names *sites = batch->process->sites.items;
    const size_t site_count = batch->process->sites.count;
    for (; batch->next < batch->end; batch->next++) {
        uint64_t word = *batch->next, code = word >> 32;
        if (TKL_UNLIKELY(code >= site_count || !sites[code].site || !take_time(batch, word)))
            break;
        add_zone(batch, sites[code].site);
    }
}

static TKL_INLINE bool take_named_zone(struct batch *batch, uint32_t size)
{
    uint32_t words = tkl_wire_words(size);
    if (!size || words > SHORT_TEXT_WORDS || words + 2 > batch->end - batch->next)
        return false;
    uint64_t text[SHORT_TEXT_WORDS], word = batch->next[words + 1];
    if (word >> 32 != TKL_WIRE_NO_SITE || !take_time(batch, word))
        return false;
    for (uint32_t i = 0; i < words; i++)
        text[i] = batch->next[1 + i];
    add_zone(batch,
             tkl_process_reader_intern(batch->process, (struct tkl_str){(char *)text, size}));
    batch->next += words + 2;
    return true;
}

static TKL_INLINE bool take_counter(struct batch *batch, uint32_t site, uint64_t word)
{
    struct tkl_process_reader *process = batch->process;
    tkl_name_id name = site < process->sites.count ? process->sites.items[site].plain : 0;
    if (!name || batch->end - batch->next < 2 || !take_time(batch, word))
        return false;
    tkl_marked_process_count(process->marks, name, batch->last_time, batch->next[1]);
    batch->next += 2;
    return true;
}

bool tkl_ring_read_batch(struct tkl_ring_reader *ring)
{
    if (!ring->thread.own.zones || ring->thread.in_fiber || ring->has_text || ring->spelt.name)
        return false;
    const struct tkl_wire_ring *shared = ring->region.memory;
    const volatile uint64_t *first = shared->words + (ring->tail & ring->mask);
    uint32_t written = ring->head - ring->tail, to_end = ring->mask + 1 - (ring->tail & ring->mask);
    int64_t times[BATCH_WORDS], counters = 0;
    tkl_name_id names[BATCH_WORDS];
    struct batch batch = {ring->process,
                          first,
                          first + TKL_MIN(TKL_MIN(written, to_end), BATCH_WORDS),
                          ring->line,
                          ring->last_time,
                          0,
                          times,
                          names};
    batch.line.start.ticks -= ring->epoch_ticks;
    for (take_zones(&batch); batch.next < batch.end; take_zones(&batch)) {
        uint64_t word = *batch.next;
        enum tkl_wire_kind kind = tkl_wire_kind_of(word);
        if (kind == TKL_WIRE_COUNTER && take_counter(&batch, tkl_wire_argument_of(word), word))
            counters++;
        else if (kind != TKL_WIRE_TEXT || !take_named_zone(&batch, tkl_wire_argument_of(word)))
            break;
    }
    if (batch.count)
        tkl_zones_append(ring->thread.own.zones, times, names, batch.count);
    uint32_t begins = 0;
    for (size_t i = 0; i < batch.count; i++)
        begins += names[i] != TKL_ZONE_END;
    ring->counts[TKL_WIRE_ZONE] += begins;
    ring->counts[TKL_WIRE_COUNTER] += counters;
    ring->tail += (uint32_t)(batch.next - first);
    ring->last_time = batch.last_time;
    return batch.next != first;
}
