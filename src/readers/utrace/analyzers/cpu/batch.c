#include "readers/utrace/analyzers/cpu/batch.h"

#include "base/varint.h"

// The low bits of a record's head. The rest is a cycle, or a step from the previous one.
#define BEGINS 1
#define COROUTINE 2

#define MAX_CACHED_KEY ((uint64_t)1 << 19)
#define MAX_COROUTINE_DEPTH 1024

static unsigned cycle_shift(enum tkl_utrace_batch_form form)
{
    return form == TKL_UTRACE_BATCH_V1 ? 1 : 2;
}

static unsigned key_shift(enum tkl_utrace_batch_form form)
{
    return form != TKL_UTRACE_BATCH_V3;
}

// Nothing marks a cycle as absolute, so as in Insights a number below the latest cycle is a step.
static TKL_INLINE uint64_t next_cycle(uint64_t latest, uint64_t number)
{
    return number < latest ? latest + number : number;
}

uint64_t tkl_utrace_batch_first_cycle(enum tkl_utrace_batch_form form, struct tkl_str records)
{
    struct tkl_cursor in = tkl_cursor_of(records);
    return tkl_cursor_varint(&in) >> cycle_shift(form);
}

uint64_t tkl_utrace_batch_v1_last_cycle(struct tkl_str records)
{
    struct tkl_cursor in = tkl_cursor_of(records);
    uint64_t cycle = 0;
    while (tkl_cursor_left(&in)) {
        uint64_t head = tkl_cursor_varint(&in);
        cycle = next_cycle(cycle, head >> cycle_shift(TKL_UTRACE_BATCH_V1));
        if (head & BEGINS)
            tkl_cursor_varint(&in);
    }
    return in.failed ? 0 : cycle;
}

// 0 if the key has no site yet.
static tkl_name_id look_up(struct tkl_utrace_batch_decoder *decoder, uint64_t key)
{
    tkl_name_id site = decoder->may_reserve ? tkl_utrace_timers_reserve(decoder->timers, key)
                                            : tkl_utrace_timers_find(decoder->timers, key);
    if (site && (key & 1))
        return tkl_builder_allocated(decoder->timeline.builder,
                                     tkl_array_push(&decoder->timeline.notes,
                                                    (struct tkl_utrace_note){key, TKL_NONE}))
                   ? site + TKL_UTRACE_NOTED
                   : 0;
    if (key < MAX_CACHED_KEY && tkl_array_extend(&decoder->sites, key / 2 + 2))
        decoder->sites.items[key / 2 + 1] = site;
    return site;
}

// Converts records from `i` on, for as long as their sites are cached, and returns where it
// stopped.
static TKL_INLINE size_t convert_cached(struct tkl_utrace_batch_decoder *decoder,
                                        enum tkl_utrace_batch_form form,
                                        const struct tkl_varint_run *run, size_t i, uint64_t *cycle)
{
    struct tkl_utrace_timeline *timeline = &decoder->timeline;
    int64_t *times = timeline->times.items + timeline->times.count;
    tkl_name_id *names = timeline->names.items + timeline->times.count;
    const tkl_name_id *sites = decoder->sites.items;
    const size_t site_count = decoder->sites.count, count = run->count;
    const uint64_t start = timeline->clock.start_cycle;
    uint64_t latest = *cycle;
    for (; i < count; i++) {
        uint64_t head = run->heads[i];
        uint32_t operand = run->operands[i];
        // The rotation puts metadata, which is odd, out of the cache's range.
        uint32_t spec = form == TKL_UTRACE_BATCH_V3 ? operand >> 1 | operand << 31 : operand;
        uint64_t slot = spec + (head & BEGINS);
        latest = next_cycle(latest, head >> cycle_shift(form));
        times[i] = (int64_t)(latest - start);
        if (TKL_UNLIKELY(slot >= site_count || !(names[i] = sites[slot])))
            break;
    }
    *cycle = latest;
    return i;
}

// All of the run, or none of it.
static TKL_INLINE bool convert_run(struct tkl_utrace_batch_decoder *decoder,
                                   enum tkl_utrace_batch_form form,
                                   const struct tkl_varint_run *run)
{
    struct tkl_utrace_timeline *timeline = &decoder->timeline;
    if (!tkl_utrace_timeline_reserve(timeline, run->count))
        return false;
    size_t note_count = timeline->notes.count;
    uint64_t cycle = decoder->cycle;
    for (size_t i = 0; (i = convert_cached(decoder, form, run, i, &cycle)) < run->count; i++) {
        tkl_name_id site = look_up(decoder, (uint64_t)run->operands[i] << key_shift(form));
        if (!site) {
            timeline->notes.count = note_count;
            return false;
        }
        timeline->names.items[timeline->times.count + i] = site;
    }
    decoder->cycle = cycle;
    tkl_utrace_timeline_commit(timeline, run->count);
    return true;
}

// One record of any kind. A coroutine's stands for its own scope and `depth` more inside it.
static bool convert_record(struct tkl_utrace_batch_decoder *decoder,
                           enum tkl_utrace_batch_form form, struct tkl_cursor *in)
{
    struct tkl_utrace_timeline *timeline = &decoder->timeline;
    uint64_t head = tkl_cursor_varint(in);
    bool is_coroutine = form != TKL_UTRACE_BATCH_V1 && (head & COROUTINE);
    uint64_t id = head & BEGINS ? tkl_cursor_varint(in) : 0;
    uint64_t depth = is_coroutine ? tkl_cursor_varint(in) : 0;
    if (depth > MAX_COROUTINE_DEPTH || (!is_coroutine && id >> 33))
        tkl_cursor_fail(in);
    if (in->failed)
        return true;

    tkl_name_id outer = TKL_ZONE_END, inner = TKL_ZONE_END;
    if (head & BEGINS) {
        outer = look_up(decoder, is_coroutine ? TKL_UTRACE_COROUTINE_KEY : id << key_shift(form));
        inner = depth ? look_up(decoder, TKL_UTRACE_COROUTINE_INNER_KEY) : outer;
    }
    if (!outer || !inner || !tkl_utrace_timeline_reserve(timeline, depth + 1))
        return false;
    uint64_t start = timeline->clock.start_cycle;
    decoder->cycle = next_cycle(decoder->cycle, head >> cycle_shift(form));
    if (decoder->cycle < start)
        decoder->cycle += start;
    for (size_t i = 0; i <= depth; i++) {
        timeline->times.items[timeline->times.count + i] = (int64_t)(decoder->cycle - start);
        timeline->names.items[timeline->times.count + i] = i ? inner : outer;
    }
    tkl_utrace_timeline_commit(timeline, depth + 1);
    return true;
}

static TKL_INLINE bool decode(struct tkl_utrace_batch_decoder *decoder,
                              enum tkl_utrace_batch_form form, struct tkl_cursor *in)
{
    while (tkl_cursor_left(in)) {
        const uint8_t *start = in->at;
        struct tkl_varint_run run;
        run.count = 0;
        if (decoder->cycle >= decoder->timeline.clock.start_cycle)
            tkl_varint_read_run(in, form == TKL_UTRACE_BATCH_V1 ? 0 : COROUTINE, &run);
        if (!(run.count ? convert_run(decoder, form, &run) : convert_record(decoder, form, in))) {
            in->at = start;
            return false;
        }
    }
    return true;
}

bool tkl_utrace_decode_batch(struct tkl_utrace_batch_decoder *decoder,
                             enum tkl_utrace_batch_form form, struct tkl_cursor *in)
{
    struct tkl_builder *builder = decoder->timeline.builder;
    if (!decoder->sites.count &&
        !tkl_builder_allocated(builder, tkl_array_push(&decoder->sites, TKL_ZONE_END)))
        return false;
    // A copy for each form, in which the shifts are constants.
    return form == TKL_UTRACE_BATCH_V3   ? decode(decoder, TKL_UTRACE_BATCH_V3, in)
           : form == TKL_UTRACE_BATCH_V2 ? decode(decoder, TKL_UTRACE_BATCH_V2, in)
                                         : decode(decoder, TKL_UTRACE_BATCH_V1, in);
}
