// Clock snapshots, and the timestamps of packets that they give meaning to.
#include "readers/perfetto/sequence.h"

enum {
    SNAPSHOT_CLOCK = 1,
    SNAPSHOT_PRIMARY = 2,
    CLOCK_ID = 1,
    CLOCK_TIMESTAMP = 2,
    CLOCK_IS_INCREMENTAL = 3,
    CLOCK_UNIT_NS = 4,
    FIRST_PRIVATE_ID = 64,
    FIRST_GLOBAL_ID = 128,
};

static bool is_private(uint32_t id)
{
    return id >= FIRST_PRIVATE_ID && id < FIRST_GLOBAL_ID;
}

// Its number among all the trace's clocks.
static uint64_t number_of(const struct tkl_sequence *sequence, uint32_t id)
{
    return is_private(id) ? ((uint64_t)sequence->id + 1) << 32 | id : id;
}

static struct tkl_private_clock *find_private(const struct tkl_sequence *sequence, uint32_t id)
{
    for (size_t i = 0; i < sequence->clocks.count; i++) {
        if (sequence->clocks.items[i].id == id)
            return &sequence->clocks.items[i];
    }
    return NULL;
}

static struct tkl_private_clock read_clock(struct tkl_cursor in)
{
    struct tkl_private_clock clock = {.unit_ns = 1};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == CLOCK_ID)
            clock.id = (uint32_t)field.value;
        else if (field.number == CLOCK_TIMESTAMP)
            clock.last_ns = (int64_t)field.value;
        else if (field.number == CLOCK_IS_INCREMENTAL)
            clock.incremental = field.value != 0;
        else if (field.number == CLOCK_UNIT_NS && field.value)
            clock.unit_ns = (int64_t)field.value;
    }
    clock.last_ns *= clock.unit_ns;
    return clock;
}

static bool define_clock(struct tkl_sequence *sequence, struct tkl_private_clock clock, bool ahead)
{
    if (!is_private(clock.id))
        return tkl_map_set(&sequence->system->clock_units, clock.id, 0,
                           (uint64_t)clock.unit_ns - 1);
    struct tkl_private_clock *known = find_private(sequence, clock.id);
    if (known && !ahead)
        *known = clock;
    return known || tkl_array_push(&sequence->clocks, clock);
}

void tkl_sequence_snapshot(struct tkl_sequence *sequence, struct tkl_cursor in, bool ahead)
{
    struct tkl_perfetto_system *system = sequence->system;
    TKL_ARRAY(struct tkl_clock_reading) readings = {0};
    bool ok = true;
    for (struct tkl_field field; ok && tkl_field_next(&in, &field);) {
        if (field.number == SNAPSHOT_PRIMARY && field.value && !system->trace_clock_used) {
            system->trace_clock = (uint32_t)field.value;
        } else if (field.number == SNAPSHOT_CLOCK) {
            struct tkl_private_clock clock = read_clock(field.bytes);
            struct tkl_clock_reading reading = {number_of(sequence, clock.id), clock.last_ns};
            ok = define_clock(sequence, clock, ahead) && tkl_array_push(&readings, reading);
        }
    }
    if (in.failed)
        tkl_perfetto_malformed(system, sequence->offset, "ClockSnapshot");
    tkl_builder_allocated(
        system->builder,
        ok && tkl_clocks_add_snapshot(&system->clocks, readings.items, readings.count));
    free(readings.items);
}

bool tkl_sequence_convert(struct tkl_sequence *sequence, uint32_t clock_id, uint64_t timestamp,
                          int64_t *ts)
{
    struct tkl_perfetto_system *system = sequence->system;
    const struct tkl_private_clock *clock = find_private(sequence, clock_id);
    if (clock)
        *ts = (int64_t)timestamp * clock->unit_ns + (clock->incremental ? clock->last_ns : 0);
    else
        *ts = (int64_t)(timestamp * (tkl_map_get(&system->clock_units, clock_id, 0) + 1));
    return tkl_clocks_convert(&system->clocks, &sequence->cache, number_of(sequence, clock_id),
                              system->trace_clock, ts);
}

void tkl_sequence_advance(struct tkl_sequence *sequence, uint32_t clock_id, uint64_t timestamp)
{
    struct tkl_private_clock *clock = find_private(sequence, clock_id);
    if (clock)
        clock->last_ns += (int64_t)timestamp * clock->unit_ns;
}
