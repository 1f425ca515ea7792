// The names of a trace. Entries never move, so they are read without a lock; whoever adds to the
// table holds `mutex`.
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/compiler.h"
#include "base/slots.h"
#include "model/name.h"
#include "os/thread.h"

#define TKL_NAME_PAGE 4096

struct tkl_name_slot {
    uint32_t hash;
    tkl_name_id id;
};

struct tkl_name_table {
    struct tkl_mutex mutex;
    _Atomic(struct tkl_name *) *pages;         // NULL where a page is still in the file
    _Atomic(const tkl_name_id *) *plain_pages; // of such pages: each id, xor its plain name's
    atomic_size_t count;
    struct tkl_arena arena;
    size_t text_bytes;           // of those interned
    struct tkl_name_slot *slots; // plain names by text; covers ids below `hashed`
    size_t slot_count, hashed;
    size_t loaded_pages;     // from the file
    struct tkl_slots strays; // by id: names that were fetched without their pages
};

// False when memory runs out.
bool tkl_name_table_init(struct tkl_name_table *names);
void tkl_name_table_deinit(struct tkl_name_table *names);

// NULL if its page is absent.
static inline struct tkl_name *tkl_name_table_at(const struct tkl_name_table *names, size_t id)
{
    struct tkl_name *page =
        atomic_load_explicit(&names->pages[id / TKL_NAME_PAGE],
                             memory_order_acquire); // pairs with the loader's store
    return page ? &page[id % TKL_NAME_PAGE] : NULL;
}

// The rest need every page present, and return 0 on failure.
tkl_name_id tkl_name_table_add(struct tkl_name_table *names, struct tkl_name name);
// The plain name with this text. If there is none, `add` says whether to make it.
tkl_name_id tkl_name_table_intern(struct tkl_name_table *names, struct tkl_str text, bool add);
