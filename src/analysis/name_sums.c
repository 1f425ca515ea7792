#include "analysis/name_sums.h"

#include "os/memory.h"

// In whole huge pages once it is large, which spares a miss in the TLB for each zone.
static size_t sums_bytes(size_t capacity)
{
    return capacity * sizeof(struct tkl_sums);
}

void tkl_name_sums_deinit(struct tkl_name_sums *table)
{
    tkl_arena_deinit(&table->arena);
    tkl_pages_free(table->sums, sums_bytes(table->names.capacity));
    free(table->names.items);
    free(table->singles.items);
    free(table->slot_of);
}

static struct tkl_sums sums_of(struct tkl_single_zone zone)
{
    int64_t dur = zone.dur_ns;
    return (struct tkl_sums){
        1,         zone.self_ns, dur, dur,
        INT64_MIN, dur,          dur, .durations.held = {(uint16_t)tkl_duration_bucket(dur)}};
}

const struct tkl_sums *tkl_name_sums_find(const struct tkl_name_sums *table, tkl_name_id name,
                                          struct tkl_sums *spare, int64_t *unfinished)
{
    int32_t slot = table->slot_of ? table->slot_of[name] : 0;
    *unfinished = slot > 0 ? table->names.items[slot].unfinished : 0;
    if (slot >= 0)
        return slot ? &table->sums[slot] : NULL;
    *spare = sums_of(table->singles.items[~slot]);
    return spare;
}

bool tkl_name_sums_next(const struct tkl_name_sums *table, size_t *at, tkl_name_id *name)
{
    if (++*at < table->names.count) {
        *name = table->names.items[*at].name;
        return true;
    }
    for (size_t i = *at - table->names.count; i < table->singles.count; i++, ++*at) {
        *name = table->singles.items[i].name;
        if (table->slot_of[*name] == ~(int32_t)i)
            return true;
    }
    return false;
}

static bool grow(struct tkl_name_sums *table)
{
    size_t old = table->names.capacity, capacity = TKL_MAX(2 * old, 1024);
    struct tkl_sums *sums = tkl_pages_alloc(sums_bytes(capacity));
    if (!sums || !tkl_array_reserve(&table->names, capacity)) {
        tkl_pages_free(sums, sums_bytes(capacity));
        return false;
    }
    if (table->sums)
        memcpy(sums, table->sums, sums_bytes(old));
    tkl_pages_free(table->sums, sums_bytes(old));
    table->sums = sums;
    return true;
}

bool tkl_name_sums_prepare(struct tkl_name_sums *table)
{
    if (!table->slot_of)
        table->slot_of = calloc(tkl_trace_name_count(table->trace), sizeof *table->slot_of);
    return table->slot_of && (table->sums || grow(table)) && tkl_array_extend(&table->names, 1);
}

int32_t tkl_name_sums_add(struct tkl_name_sums *table, tkl_name_id name)
{
    tkl_name_id plain = tkl_trace_plain_name(table->trace, name);
    int32_t known = table->slot_of[plain];
    if (known <= 0) {
        size_t slot = table->names.count;
        if (slot == table->names.capacity && !grow(table))
            return 0;
        table->names.items[table->names.count++] = (struct tkl_summed_name){plain};
        table->sums[slot] =
            known ? sums_of(table->singles.items[~known])
                  : (struct tkl_sums){.covered_until = INT64_MIN, .min_ns = INT64_MAX};
        table->slot_of[plain] = (int32_t)slot;
    }
    return table->slot_of[name] = table->slot_of[plain];
}

static bool is_single(const struct tkl_name_sums *table, size_t slot)
{
    const struct tkl_sums *sums = &table->sums[slot];
    return sums->count == 1 && !table->names.items[slot].unfinished &&
           sums->total_ns == sums->max_ns &&
           (uint64_t)(sums->max_ns | sums->self_ns) <= UINT32_MAX &&
           table->singles.count < INT32_MAX;
}

bool tkl_name_sums_pack(struct tkl_name_sums *table, size_t first, const tkl_name_id *met,
                        size_t met_count)
{
    size_t end = table->names.count;
    if (!tkl_array_reserve(&table->singles, table->singles.count + end - first))
        return false;
    for (size_t i = 0; first < end && i < met_count; i++) {
        if (table->slot_of[met[i]] >= (int32_t)first)
            table->slot_of[met[i]] = 0; // a site will find its plain name again
    }
    table->names.count = first;
    for (size_t slot = first; slot < end; slot++) {
        const struct tkl_sums *sums = &table->sums[slot];
        tkl_name_id name = table->names.items[slot].name;
        if (is_single(table, slot)) {
            table->slot_of[name] = ~(int32_t)table->singles.count;
            table->singles.items[table->singles.count++] =
                (struct tkl_single_zone){name, (uint32_t)sums->self_ns, (uint32_t)sums->max_ns};
        } else {
            table->slot_of[name] = (int32_t)table->names.count;
            table->sums[table->names.count] = *sums;
            table->names.items[table->names.count++] = table->names.items[slot];
        }
    }
    return true;
}
