// The modules of one process, which turn stacks of bare addresses into callsites. Calls take effect
// in the order they are made. An address in no module stays bare until a module is loaded over it,
// since sources may announce a module after its first samples.
#pragma once

#include "base/array.h"
#include "base/number_set.h"
#include "model/stacks.h"

// Set `builder` and leave the rest zero. Failures go to the builder.
struct tkl_address_space {
    struct tkl_builder *builder;
    struct tkl_number_set starts, bare_addresses;
    struct tkl_map mapping_at;            // by start
    struct tkl_map bare_frame_at;         // by address
    struct tkl_map callsite_of;           // by address and a hash of its callers; a cache
    TKL_ARRAY(struct tkl_stack_key) keys; // those of one stack
};

void tkl_address_space_deinit(struct tkl_address_space *space);

// Replaces any module with the same `start`. Where modules overlap, each ends at the next one's
// start: Unreal overstates their sizes on Linux.
void tkl_address_space_load(struct tkl_address_space *space, const struct tkl_mapping *mapping);
void tkl_address_space_unload(struct tkl_address_space *space, uint64_t start);
// As mmap does it: this takes the place of whatever was in its range, and of nothing else.
void tkl_address_space_map(struct tkl_address_space *space, const struct tkl_mapping *mapping);
// Loads all the modules of `from`.
void tkl_address_space_inherit(struct tkl_address_space *space,
                               const struct tkl_address_space *from);

// The mapping that holds an address, and the `rel_pc` there; else TKL_NONE, and the address itself.
int64_t tkl_address_space_find(const struct tkl_address_space *space, uint64_t address,
                               uint64_t *rel_pc);

// The callsite `parent_id` with these frames inside it. `addresses` are little-endian numbers of
// `width` bytes each, innermost first.
int64_t tkl_address_space_extend(struct tkl_address_space *space, int64_t parent_id,
                                 struct tkl_str addresses, size_t width);

// The callsite of a whole stack, or TKL_NONE for an empty one.
static inline int64_t tkl_address_space_callsite(struct tkl_address_space *space,
                                                 struct tkl_str addresses, size_t width)
{
    return tkl_address_space_extend(space, TKL_NONE, addresses, width);
}
