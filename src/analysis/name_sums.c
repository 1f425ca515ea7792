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
    free(table->slot_of);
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

uint32_t tkl_name_sums_add(struct tkl_name_sums *table, tkl_name_id name)
{
    tkl_name_id plain = tkl_trace_name(table->trace, name)->plain;
    if (!table->slot_of[plain]) {
        size_t slot = table->names.count;
        if (slot == table->names.capacity && !grow(table))
            return 0;
        table->names.items[table->names.count++] = (struct tkl_summed_name){plain};
        table->sums[slot] = (struct tkl_sums){.covered_until = INT64_MIN, .min_ns = INT64_MAX};
        table->slot_of[plain] = (uint32_t)slot;
    }
    return table->slot_of[name] = table->slot_of[plain];
}
