#include "model/address_space.h"

#include "base/random.h"
#include "model/stack_state.h"

struct module {
    int64_t mapping_id;
    uint64_t start, end;
    uint64_t origin; // the address whose `rel_pc` is 0
};

struct tkl_stack_key {
    uint64_t address, callers_hash;
};

void tkl_address_space_deinit(struct tkl_address_space *space)
{
    tkl_number_set_deinit(&space->starts);
    tkl_number_set_deinit(&space->bare_addresses);
    tkl_map_deinit(&space->mapping_at);
    tkl_map_deinit(&space->bare_frame_at);
    tkl_map_deinit(&space->callsite_of);
    free(space->keys.items);
}

static struct module module_of(const struct tkl_address_space *space, int64_t mapping_id)
{
    const struct tkl_mapping *row = tkl_builder_row(space->builder, TKL_KIND_MAPPING, mapping_id);
    uint64_t start = (uint64_t)row->start, offset = row->is_segment ? row->exact_offset : 0;
    return (struct module){mapping_id, start, (uint64_t)row->end, start - offset};
}

// The last module that starts at or before the address; one that ends at 0 if there is none.
static struct module module_before(const struct tkl_address_space *space, uint64_t address)
{
    uint64_t start;
    if (!tkl_number_set_floor(&space->starts, address, &start))
        return (struct module){TKL_NONE};
    struct module module = module_of(space, (int64_t)tkl_map_get(&space->mapping_at, start, 0) - 1);
    module.start = start; // later than its mapping's, if another has replaced the first part
    return module;
}

static void adopt_bare_frames(struct tkl_address_space *space, struct module module)
{
    for (uint64_t address; tkl_number_set_floor(&space->bare_addresses, module.end - 1, &address) &&
                           address >= module.start;) {
        int64_t frame_id = (int64_t)tkl_map_get(&space->bare_frame_at, address, 0) - 1;
        tkl_builder_place_frame(space->builder, frame_id, module.mapping_id,
                                address - module.origin);
        tkl_number_set_remove(&space->bare_addresses, address);
        tkl_map_set(&space->bare_frame_at, address, 0, 0);
    }
}

static void load(struct tkl_address_space *space, struct module module)
{
    if (module.end <= module.start)
        return;
    if (module_before(space, module.end - 1).end > module.start)
        tkl_map_deinit(&space->callsite_of);
    tkl_builder_allocated(space->builder, tkl_number_set_add(&space->starts, module.start) &&
                                              tkl_map_set(&space->mapping_at, module.start, 0,
                                                          (uint64_t)module.mapping_id + 1));
    adopt_bare_frames(space, module);
}

void tkl_address_space_load(struct tkl_address_space *space, const struct tkl_mapping *mapping)
{
    load(space, module_of(space, tkl_builder_mapping(space->builder, mapping)));
}

void tkl_address_space_unload(struct tkl_address_space *space, uint64_t start)
{
    tkl_number_set_remove(&space->starts, start);
    tkl_map_deinit(&space->callsite_of);
}

void tkl_address_space_map(struct tkl_address_space *space, const struct tkl_mapping *mapping)
{
    uint64_t start = (uint64_t)mapping->start, end = (uint64_t)mapping->end;
    if (end <= start)
        return;
    struct module rest = module_before(space, end);
    rest.start = end;
    load(space, rest);
    for (uint64_t old; tkl_number_set_floor(&space->starts, end - 1, &old) && old >= start;)
        tkl_address_space_unload(space, old);
    tkl_address_space_load(space, mapping);
}

void tkl_address_space_inherit(struct tkl_address_space *space,
                               const struct tkl_address_space *from)
{
    struct module module = module_before(from, UINT64_MAX);
    for (; module.end; module = module_before(from, module.start - 1)) {
        load(space, module);
        if (!module.start)
            break;
    }
}

int64_t tkl_address_space_find(const struct tkl_address_space *space, uint64_t address,
                               uint64_t *rel_pc)
{
    struct module module = module_before(space, address);
    *rel_pc = address < module.end ? address - module.origin : address;
    return address < module.end ? module.mapping_id : TKL_NONE;
}

static int64_t frame_at(struct tkl_address_space *space, uint64_t address)
{
    uint64_t rel_pc;
    int64_t mapping_id = tkl_address_space_find(space, address, &rel_pc);
    if (mapping_id != TKL_NONE)
        return tkl_builder_stack_frame(space->builder, mapping_id, rel_pc, 0);
    int64_t id = (int64_t)tkl_map_get(&space->bare_frame_at, address, 0) - 1;
    if (id == TKL_NONE) {
        id = tkl_builder_add_unnamed_frame(space->builder, TKL_NONE, address);
        tkl_builder_allocated(space->builder,
                              tkl_map_set(&space->bare_frame_at, address, 0, (uint64_t)id + 1) &&
                                  tkl_number_set_add(&space->bare_addresses, address));
    }
    return id;
}

// Keys that need no parent's id let the search start at the innermost frame. Most stacks are known
// whole or but for that frame, and so cost one or two cache misses instead of one for every frame.
int64_t tkl_address_space_extend(struct tkl_address_space *space, int64_t parent_id,
                                 struct tkl_str addresses, size_t width)
{
    size_t count = addresses.size / width;
    if (!tkl_builder_allocated(space->builder, tkl_array_reserve(&space->keys, count)))
        return TKL_NONE;
    struct tkl_stack_key *keys = space->keys.items;
    uint64_t hash = tkl_random(&(uint64_t){(uint64_t)parent_id});
    for (size_t i = count; i--;) {
        const char *bytes = addresses.data + i * width;
        uint64_t address = TKL_LIKELY(width == 8) ? tkl_load(bytes, 8) : tkl_load(bytes, width);
        keys[i] = (struct tkl_stack_key){address, hash};
        hash = tkl_random(&(uint64_t){hash ^ address});
    }
    size_t unknown = 0;
    uint64_t known = 0;
    while (unknown < count && !(known = tkl_map_get(&space->callsite_of, keys[unknown].address,
                                                    keys[unknown].callers_hash)))
        unknown++;
    int64_t id = known ? (int64_t)known - 1 : parent_id;
    while (unknown--) {
        struct tkl_stack_key key = keys[unknown];
        id = tkl_builder_callsite(space->builder, id, frame_at(space, key.address));
        tkl_builder_allocated(space->builder, tkl_map_set(&space->callsite_of, key.address,
                                                          key.callers_hash, (uint64_t)id + 1));
    }
    return id;
}
