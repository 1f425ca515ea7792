#include "readers/ring/file_clock.h"

#define REACH_TICKS (UINT64_C(1) << 32) // from a reading to the furthest event that relies on it
#define LEAST_STEP_NS 1000000           // over less, the noise of reading would bend the lines
#define MOST_NS (UINT64_C(1) << 61)

typedef TKL_ARRAY(struct tkl_wire_reading) reading_list;

static int by_time(const void *left, const void *right)
{
    const struct tkl_wire_reading *a = left, *b = right;
    return a->ns != b->ns ? TKL_ORDER(a->ns, b->ns) : TKL_ORDER(a->ticks, b->ticks);
}

static bool gather(reading_list *all, const struct tkl_ring_snapshot *snapshot)
{
    bool ok = tkl_array_push(all, snapshot->first) && tkl_array_push(all, snapshot->second);
    for (size_t i = 0; i < snapshot->chunks.count; i++) {
        struct tkl_cursor words = snapshot->chunks.items[i].words;
        for (struct tkl_ring_record record; ok && tkl_ring_next_record(&words, &record);)
            if (record.kind == TKL_WIRE_READING)
                ok = tkl_array_push(all, tkl_ring_take_reading(&record.rest));
    }
    tkl_array_sort(all, by_time);
    return ok;
}

static struct tkl_wire_reading between(struct tkl_wire_reading from, struct tkl_wire_reading to)
{
    return (struct tkl_wire_reading){to.ticks - from.ticks, to.ns - from.ns};
}

// Whether both clocks ran alike, as far as a rate that was measured in a moment can tell.
static bool is_steady(struct tkl_wire_reading step, struct tkl_wire_reading rate)
{
    int64_t counted_ns = tkl_scale((int64_t)step.ticks, rate.ns, rate.ticks);
    uint64_t slack_ns = LEAST_STEP_NS + step.ns / 256;
    return (uint64_t)counted_ns - step.ns + slack_ns <= 2 * slack_ns;
}

static bool add_reading(struct tkl_file_clock *clock, struct tkl_wire_reading reading,
                        int64_t further_ticks, struct tkl_wire_reading rate)
{
    int64_t further_ns = tkl_scale(further_ticks, TKL_MIN(rate.ns, MOST_NS), rate.ticks);
    struct tkl_tick_reading moved = {reading.ticks + further_ticks,
                                     ((int64_t)reading.ns + further_ns) / TKL_CLOCK_UNIT_NS};
    return tkl_array_push(&clock->readings, moved);
}

// No reading follows a crash, so the era is drawn out at each end, by the best rate that is known.
static bool add_era(struct tkl_file_clock *clock, const struct tkl_wire_reading *readings,
                    size_t count, struct tkl_wire_reading *rate)
{
    struct tkl_ring_era era = {readings[0].ns, clock->readings.count};
    struct tkl_wire_reading last = readings[0], whole = between(last, readings[count - 1]);
    if (whole.ns > rate->ns && whole.ticks > rate->ticks)
        *rate = whole;
    bool ok = add_reading(clock, last, -(int64_t)TKL_MIN(last.ticks, REACH_TICKS), *rate) &&
              add_reading(clock, last, 0, *rate);
    for (size_t i = 1; ok && i < count; i++) {
        if (readings[i].ns - last.ns >= LEAST_STEP_NS && readings[i].ticks > last.ticks) {
            last = readings[i];
            ok = add_reading(clock, last, 0, *rate);
        }
    }
    ok = ok && add_reading(clock, last, 2 * REACH_TICKS, *rate);
    era.count = clock->readings.count - era.first;
    return ok && tkl_array_push(&clock->eras, era);
}

bool tkl_file_clock_init(struct tkl_file_clock *clock, const struct tkl_ring_snapshot *snapshot)
{
    *clock = (struct tkl_file_clock){0};
    reading_list all = {0};
    struct tkl_wire_reading rate = between(snapshot->first, snapshot->second);
    bool ok = gather(&all, snapshot);
    for (size_t first = 0, end = 1; ok && end <= all.count; end++) {
        if (end < all.count && is_steady(between(all.items[end - 1], all.items[end]), rate))
            continue;
        ok = add_era(clock, all.items + first, end - first, &rate);
        first = end;
    }
    free(all.items);
    if (ok)
        tkl_file_clock_enter(clock, snapshot->first);
    return ok;
}

void tkl_file_clock_deinit(struct tkl_file_clock *clock)
{
    free(clock->readings.items);
    free(clock->eras.items);
}

void tkl_file_clock_enter(struct tkl_file_clock *clock, struct tkl_wire_reading reading)
{
    TKL_BISECT(after, clock->eras.count, clock->eras.items[at].start_ns > reading.ns)
    const struct tkl_ring_era *era = &clock->eras.items[after ? after - 1 : 0];
    clock->map.borrowed = clock->readings.items + era->first;
    clock->map.count = era->count;
}
