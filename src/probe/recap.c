#include "probe/recap.h"

static void keep_text(struct tkl_recap_text *kept, struct tkl_probe_event event)
{
    uint32_t size = event.text_size < sizeof kept->bytes ? event.text_size : sizeof kept->bytes;
    while (size && size < event.text_size && (event.text[size] & 0xc0) == 0x80)
        size--; // not within a character
    kept->size = size;
    if (size)
        memcpy(kept->bytes, event.text, size);
}

static void push_zone(struct tkl_recap *recap, struct tkl_probe_event begin, uint64_t ticks)
{
    if (recap->depth++ >= TKL_RECAP_ZONES)
        return;
    struct tkl_recap_zone *zone = &recap->zones[recap->depth - 1];
    zone->reading = recap->reading;
    zone->ticks = ticks;
    zone->value = begin.value;
    zone->kind = begin.kind;
    zone->site = begin.argument;
    keep_text(&zone->name, begin);
}

static TKL_PROBE_INLINE void add_other(struct tkl_recap *recap, struct tkl_probe_event event)
{
    recap->kinds |= UINT32_C(1) << event.kind;
    if (event.kind == TKL_WIRE_THREAD_NAME) {
        keep_text(&recap->name, event);
    } else if (event.kind == TKL_WIRE_FIBER_ENTER || event.kind == TKL_WIRE_FIBER_LEAVE) {
        recap->in_fiber = event.kind == TKL_WIRE_FIBER_ENTER;
        recap->fiber = event.value;
    }
}

void tkl_recap_add(struct tkl_recap *recap, struct tkl_probe_event event, uint64_t ticks)
{
    if (event.kind == TKL_WIRE_SITE_TEXT) {
        recap->spelt = event.argument ? recap->spelt : event.text;
        return;
    }
    if (!tkl_probe_event_is_begin(event) && !tkl_probe_event_is_end(event))
        add_other(recap, event);
    else if (!recap->in_fiber && tkl_probe_event_is_end(event))
        recap->depth -= recap->depth > 0;
    else if (!recap->in_fiber)
        push_zone(recap, recap->spelt ? tkl_probe_with_string(event, recap->spelt) : event, ticks);
    recap->spelt = NULL;
}

// Returns the word that heads the event at `*at`, and moves past it. The program may have written
// over anything, in which case the event is of no kind that matters.
static TKL_PROBE_INLINE uint64_t read_back(const uint64_t *words, uint32_t *at, uint32_t end,
                                           struct tkl_probe_event *event)
{
    *event = (struct tkl_probe_event){TKL_WIRE_TEXT};
    uint64_t word = words[(*at)++];
    if (tkl_wire_kind_of(word) == TKL_WIRE_TEXT && tkl_wire_words_after(word) < end - *at) {
        event->text = (const char *)&words[*at];
        event->text_size = tkl_wire_argument_of(word);
        *at += tkl_wire_words_after(word);
        word = words[(*at)++];
    }
    uint32_t values = tkl_wire_words_after(word);
    if (tkl_wire_kind_of(word) >= TKL_WIRE_KIND_COUNT || values > end - *at)
        return word;
    event->kind = tkl_wire_kind_of(word);
    event->argument = tkl_wire_argument_of(word);
    event->value = values ? words[*at] : 0;
    *at += values;
    return word;
}

// Takes plain begins and ends, which nearly all words are, with no branch between the two. Stops
// after an end that takes `open` below zero.
static TKL_PROBE_INLINE uint32_t read_zones(const uint64_t *words, size_t at, size_t end,
                                            uint16_t *begun, ptrdiff_t *open)
{
    const uint32_t first_other = tkl_wire_code(TKL_WIRE_INSTANT, 0);
    ptrdiff_t depth = *open;
    while (at < end && words[at] >> 32 < first_other) {
        begun[depth] = (uint16_t)at;
        depth += words[at++] >> 32 == TKL_WIRE_END ? -1 : 1;
        if (depth < 0)
            break;
    }
    *open = depth;
    return (uint32_t)at;
}

void tkl_recap_read(struct tkl_recap *recap, const uint64_t *words, uint32_t at, uint32_t end)
{
    struct tkl_probe_event event;
    ptrdiff_t open = 0; // zones begun in these words
    while (at < end) {
        uint32_t start = at;
        if (!recap->in_fiber)
            at = read_zones(words, at, end, recap->begun, &open);
        if (at == start) {
            read_back(words, &at, end, &event);
            if (tkl_probe_event_is_end(event))
                open -= !recap->in_fiber;
            else if (!tkl_probe_event_is_begin(event))
                add_other(recap, event);
            else if (!recap->in_fiber)
                recap->begun[open++] = (uint16_t)start;
        }
        if (open < 0) {
            recap->depth -= recap->depth > 0;
            open = 0;
        }
    }
    for (ptrdiff_t i = 0; i < open; i++) {
        at = recap->begun[i];
        uint64_t word = read_back(words, &at, end, &event);
        push_zone(recap, event, recap->reading.ticks >> 32 << 32 | (uint32_t)word);
    }
}
