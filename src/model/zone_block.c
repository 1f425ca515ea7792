#include "model/zone_block.h"

#include "model/zones.h"

bool tkl_zone_block_encode(const struct tkl_zone_block *block, struct tkl_workspace *work)
{
    struct tkl_payload *out = &work->payload;
    tkl_buffer_put_varint(&out->bytes, block->unit_ns);
    tkl_buffer_put_varint(&out->bytes, tkl_zigzag(block->base));
    tkl_buffer_put_varint(&out->bytes, block->inherited_count);
    tkl_buffer_put_varint(&out->bytes, block->event_count);
    struct tkl_inherited_zone outer = {0};
    for (size_t i = 0; i < block->inherited_count; outer = block->inherited[i++]) {
        const struct tkl_inherited_zone *zone = &block->inherited[i];
        tkl_buffer_put_varint(&out->bytes, (uint64_t)(zone->ordinal - outer.ordinal));
        tkl_buffer_put_varint(&out->bytes, zone->name);
        tkl_buffer_put_varint(&out->bytes, (uint64_t)(block->base - zone->start));
        tkl_buffer_put_varint(&out->bytes, (uint64_t)zone->self);
    }
    tkl_column_pack(out, block->events, block->event_count);
    tkl_column_pack(out, block->names, block->begin_count);
    tkl_buffer_put_varint(&out->bytes, block->abandoned_count);
    for (size_t i = 0; i < block->abandoned_count; i++)
        tkl_buffer_put_varint(&out->bytes, block->abandoned[i]);
    return !out->bytes.failed;
}

void tkl_slices_deinit(struct tkl_slices *slices)
{
    free(slices->scratch);
    *slices = (struct tkl_slices){0};
}

// One allocation holds every column.
static bool reserve_rows(struct tkl_slices *slices, size_t rows)
{
    if (slices->scratch && rows <= slices->scratch->capacity)
        return true;
    tkl_slices_deinit(slices);
    rows += rows / 8 + 40; // also keeps the columns from sharing cache sets
    struct tkl_slices_scratch *scratch =
        malloc(sizeof *scratch + rows * (4 * sizeof(int64_t) + 4 * sizeof(uint32_t)));
    if (!scratch)
        return false;
    slices->scratch = scratch;
    slices->ts = (int64_t *)(scratch + 1);
    slices->end_ts = slices->ts + rows;
    slices->self_dur = slices->end_ts + rows;
    slices->inherited_ordinals = slices->self_dur + rows;
    slices->name = (uint32_t *)(slices->inherited_ordinals + rows);
    slices->parent = slices->name + rows;
    slices->depth = slices->parent + rows;
    *scratch = (struct tkl_slices_scratch){.capacity = rows, .open = slices->depth + rows};
    return true;
}

struct clock {
    int64_t unit_ns;
    int64_t base_ts;
};

static void read_inherited(struct tkl_slices *slices, struct tkl_cursor *in, struct clock clock,
                           size_t name_count)
{
    int64_t ordinal = 0;
    for (uint32_t row = 0; row < slices->own; row++) {
        uint64_t name = 0, age = 0, self = 0;
        if (row) {
            ordinal += (int64_t)tkl_cursor_varint(in);
            name = tkl_cursor_varint(in);
            age = tkl_cursor_varint(in);
            self = tkl_cursor_varint(in);
        }
        if (self > age || age > (uint64_t)((clock.base_ts + TKL_MAX_TS) / clock.unit_ns))
            tkl_cursor_fail(in);
        slices->inherited_ordinals[row] = row ? ordinal : TKL_NONE;
        slices->name[row] = name < name_count ? (tkl_name_id)name : 0;
        slices->ts[row] = clock.base_ts - (int64_t)age * clock.unit_ns;
        slices->self_dur[row] = (int64_t)self * clock.unit_ns;
        slices->parent[row] = row - (row > 0);
        slices->depth[row] = row - 1;
        slices->scratch->open[row] = row;
    }
}

// Whether the events hold this many begins and stay within the range of time.
TKL_VECTORIZED static bool events_are_sound(const uint64_t *events, size_t count, size_t begins,
                                            uint64_t units_left)
{
    uint64_t found = 0, low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        found += events[i] & 1;
        low += (uint32_t)events[i] >> 1;
        high += events[i] >> 32;
    }
    return found == begins && high >> 32 == 0 && (high << 31) + low <= units_left;
}

// Whether an event is a begin is close to a coin toss, so nothing here branches on it: every event
// writes both a begin and an end, and the one that it is not is overwritten later.
static bool pair_events(struct tkl_slices *slices, const uint64_t *events, size_t count,
                        struct clock clock)
{
    int64_t *restrict ts = slices->ts, *restrict end_ts = slices->end_ts;
    uint32_t *restrict parent = slices->parent, *restrict open = slices->scratch->open;
    size_t depth = slices->own - 1, next = slices->own;
    int64_t now = clock.base_ts;
    for (size_t i = 0; i < count; i++) {
        size_t begins = events[i] & 1;
        uint32_t top = open[depth];
        now += (int64_t)(events[i] >> 1) * clock.unit_ns;
        end_ts[top] = now;
        ts[next] = now;
        parent[next] = top;
        open[depth + 1] = (uint32_t)next;
        next += begins;
        depth += 2 * begins - 1;
        if (TKL_UNLIKELY(depth > TKL_MAX_DEPTH))
            return false;
    }
    for (size_t level = 0; level <= depth; level++)
        end_ts[open[level]] = now;
    slices->scratch->open_count = depth;
    slices->scratch->keys = (struct tkl_bounds){clock.base_ts, now};
    return true;
}

static void derive_columns(struct tkl_slices *slices, int64_t base_ts)
{
    const int64_t *restrict ts = slices->ts, *restrict end_ts = slices->end_ts;
    const uint32_t *restrict parent = slices->parent;
    int64_t *restrict self_dur = slices->self_dur;
    uint32_t *restrict depth = slices->depth;
    for (size_t row = 1; row < slices->own; row++) {
        self_dur[row] += end_ts[row] - base_ts;
        self_dur[row - 1] -= end_ts[row] - base_ts;
    }
    for (size_t row = slices->own, count = slices->count; row < count; row++) {
        int64_t dur = end_ts[row] - ts[row];
        self_dur[row] = dur;
        self_dur[parent[row]] -= dur;
        depth[row] = depth[parent[row]] + 1;
    }
}

TKL_VECTORIZED static void narrow_names(tkl_name_id *restrict names, const uint64_t *restrict wide,
                                        size_t count, uint64_t name_count)
{
    for (size_t i = 0; i < count; i++)
        names[i] = wide[i] < name_count ? (tkl_name_id)wide[i] : 0;
}

static void read_abandoned(struct tkl_slices *slices, struct tkl_cursor *in)
{
    for (uint64_t left = tkl_cursor_varint(in); left && !in->failed; left--) {
        uint64_t row = tkl_cursor_varint(in);
        if (row < slices->count)
            slices->self_dur[row] = TKL_UNFINISHED;
        else
            tkl_cursor_fail(in);
    }
}

static bool malformed(const struct tkl_block *block, struct tkl_error *err)
{
    return tkl_fail(err, TKL_ERROR_MALFORMED, block->offset, "a block of zones is malformed");
}

static bool decode(struct tkl_slices *slices, struct tkl_cursor in, const struct tkl_block *block,
                   size_t name_count, struct tkl_workspace *work, struct tkl_error *err)
{
    uint64_t unit_ns = tkl_cursor_varint(&in);
    int64_t base = tkl_unzigzag(tkl_cursor_varint(&in));
    size_t inherited = tkl_cursor_varint(&in);
    size_t events = tkl_cursor_varint(&in);
    size_t begins = (size_t)block->count;
    struct clock clock = {(int64_t)unit_ns, tkl_mul_clamped(base, (int64_t)unit_ns)};
    if (!unit_ns || unit_ns > UINT32_MAX || clock.base_ts < -TKL_MAX_TS ||
        clock.base_ts >= TKL_MAX_TS || inherited > TKL_MAX_DEPTH || events > TKL_MAX_BLOCK_EVENTS ||
        begins > events)
        return malformed(block, err);
    if (!reserve_rows(slices, inherited + begins + 2) ||
        !tkl_array_reserve(&work->numbers, 2 * events + 1))
        return tkl_fail_memory(err);
    slices->scratch->unit_ns = (uint32_t)unit_ns;
    slices->first = block->first;
    slices->own = 1 + inherited;
    slices->count = slices->own + begins;
    read_inherited(slices, &in, clock, name_count);

    uint64_t *values = work->numbers.items;
    tkl_column_unpack(&in, values, values + events, events);
    uint64_t units_left = (uint64_t)(TKL_MAX_TS - 1 - clock.base_ts) / unit_ns;
    if (in.failed || !events_are_sound(values, events, begins, units_left) ||
        !pair_events(slices, values, events, clock))
        return malformed(block, err);
    derive_columns(slices, clock.base_ts);

    tkl_column_unpack(&in, values, values + events, begins);
    narrow_names(slices->name + slices->own, values, begins, name_count);
    read_abandoned(slices, &in);
    return !in.failed || malformed(block, err);
}

bool tkl_zone_block_get(struct tkl_slices *slices, struct tkl_store *store,
                        const struct tkl_block *block, size_t name_count, struct tkl_error *err)
{
    struct tkl_workspace *work = tkl_store_lend(store);
    struct tkl_str payload;
    bool ok = work ? tkl_store_get(store, work, block, &payload, err) &&
                         decode(slices, tkl_cursor_of(payload), block, name_count, work, err)
                   : tkl_fail_memory(err);
    tkl_store_take_back(store, work);
    if (!ok)
        slices->own = slices->count = 0;
    return ok;
}
