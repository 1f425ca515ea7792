#include "model/name_table.h"

#include <stdlib.h>

#include "base/huge_pages.h"
#include "os/memory.h"

#define DIRECTORY_BYTES (TKL_MAX_NAMES / TKL_NAME_PAGE * sizeof(void *))

bool tkl_name_table_init(struct tkl_name_table *names)
{
    *names = (struct tkl_name_table){.pages = tkl_pages_alloc(DIRECTORY_BYTES), .count = 1};
    names->plain_pages = tkl_pages_alloc(DIRECTORY_BYTES);
    if (names->pages && names->plain_pages)
        return true;
    tkl_name_table_deinit(names);
    *names = (struct tkl_name_table){0};
    return false;
}

void tkl_name_table_deinit(struct tkl_name_table *names)
{
    tkl_slots_deinit(&names->strays);
    tkl_pages_free((void *)names->pages, DIRECTORY_BYTES);
    tkl_pages_free((void *)names->plain_pages, DIRECTORY_BYTES);
    tkl_arena_deinit(&names->arena);
    free(names->slots);
}

tkl_name_id tkl_name_table_add(struct tkl_name_table *names, struct tkl_name name)
{
    size_t id = names->count;
    if (id == TKL_MAX_NAMES)
        return 0;
    if (!names->pages[id / TKL_NAME_PAGE])
        names->pages[id / TKL_NAME_PAGE] =
            tkl_arena_new(&names->arena, struct tkl_name, TKL_NAME_PAGE);
    struct tkl_name *entry = tkl_name_table_at(names, id);
    if (!entry)
        return 0;
    *entry = name;
    atomic_store_explicit(&names->count, id + 1, memory_order_release); // for whoever checks an id
    return (tkl_name_id)id;
}

static void place(struct tkl_name_slot *slots, size_t slot_count, struct tkl_name_slot slot)
{
    size_t i = slot.hash & (slot_count - 1);
    while (slots[i].id)
        i = (i + 1) & (slot_count - 1);
    slots[i] = slot;
}

static bool grow_slots(struct tkl_name_table *names)
{
    size_t count = TKL_MAX(names->slot_count, 256);
    while (count < 2 * names->count)
        count *= 2;
    struct tkl_name_slot *slots = tkl_calloc_large(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < names->slot_count; i++) {
        if (names->slots[i].id)
            place(slots, count, names->slots[i]);
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    return true;
}

// Catches up with names that came from a file, and leaves room for one more.
static bool update_slots(struct tkl_name_table *names)
{
    if (names->count * 4 >= names->slot_count * 3 && !grow_slots(names))
        return false;
    for (; names->hashed < names->count; names->hashed++) {
        const struct tkl_name *name = tkl_name_table_at(names, names->hashed);
        if (name && name->text && name->plain == names->hashed)
            place(names->slots, names->slot_count,
                  (struct tkl_name_slot){(uint32_t)tkl_str_hash(tkl_name_text(name)), name->plain});
    }
    return true;
}

tkl_name_id tkl_name_table_intern(struct tkl_name_table *names, struct tkl_str text, bool add)
{
    if (!update_slots(names) && (add || names->hashed < names->count))
        return 0;
    uint32_t hash = (uint32_t)tkl_str_hash(text);
    size_t i = hash & (names->slot_count - 1);
    for (; names->slots[i].id; i = (i + 1) & (names->slot_count - 1)) {
        if (names->slots[i].hash == hash &&
            tkl_str_equal(tkl_name_text(tkl_name_table_at(names, names->slots[i].id)), text))
            return names->slots[i].id;
    }
    struct tkl_name name = {.text = add ? tkl_arena_copy(&names->arena, text) : NULL,
                            .size = (uint32_t)text.size,
                            .plain = (tkl_name_id)names->count};
    if (!name.text || !tkl_name_table_add(names, name))
        return 0;
    names->slots[i] = (struct tkl_name_slot){hash, name.plain};
    names->hashed++;
    names->text_bytes += text.size + 1;
    return name.plain;
}
