// Names as a worker knows them. A worker numbers the names that it meets, and only the importer,
// which goes through the events in order, asks the builder for their ids. So the ids depend neither
// on the timing of threads nor on where the input was cut, and workers take no lock.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/map.h"
#include "model/builder.h"

#define TKL_NAME_GUESS_BITS 13

typedef uint32_t tkl_local_name; // 0 is empty text

struct tkl_local_name_entry {
    size_t start;
    uint32_t size;
    tkl_name_id id; // 0 until it is asked for
};

// A zeroed table is empty.
struct tkl_local_names {
    TKL_ARRAY(struct tkl_local_name_entry) entries;
    struct tkl_buffer text;
    struct tkl_map by_hash;
    bool failed;                                // memory ran out
    uint16_t guesses[1 << TKL_NAME_GUESS_BITS]; // the last name with each rough hash
};

void tkl_local_names_deinit(struct tkl_local_names *names);
// Forgets all once there are many, which bounds the memory. No number may be in use.
void tkl_local_names_trim(struct tkl_local_names *names);

// For tkl_local_names_add.
tkl_local_name tkl_local_names_search(struct tkl_local_names *names, struct tkl_str text);

static inline struct tkl_str tkl_local_names_text(const struct tkl_local_names *names,
                                                  tkl_local_name name)
{
    if (!name)
        return TKL_STR("");
    const struct tkl_local_name_entry *entry = &names->entries.items[name - 1];
    return (struct tkl_str){(const char *)names->text.data + entry->start, entry->size};
}

// Looks at the ends and the middle alone, so that it has no loop to mispredict.
static inline size_t tkl_rough_hash(struct tkl_str text)
{
    const char *at = text.data;
    uint64_t sample;
    if (text.size >= 8)
        sample = tkl_load(at, 8) * 3 + tkl_load(at + text.size / 2 - 4, 8) * 5 +
                 tkl_load(at + text.size - 8, 8);
    else
        sample = tkl_load(at, 1) << 24 | tkl_load(at + text.size / 2, 1) << 16 |
                 tkl_load(at + text.size - 1, 1) << 8;
    return (((sample ^ sample >> 32) + text.size) * 0x9e3779b97f4a7c15) >>
           (64 - TKL_NAME_GUESS_BITS);
}

static TKL_INLINE tkl_local_name tkl_local_names_add(struct tkl_local_names *names,
                                                     struct tkl_str text)
{
    if (!text.size)
        return 0;
    uint16_t *guess = &names->guesses[tkl_rough_hash(text)];
    if (TKL_LIKELY(tkl_str_equal(tkl_local_names_text(names, *guess), text)))
        return *guess;
    tkl_local_name name = tkl_local_names_search(names, text);
    *guess = (uint16_t)name;
    return name;
}

static inline tkl_name_id tkl_local_names_id(struct tkl_local_names *names, tkl_local_name name,
                                             struct tkl_builder *builder)
{
    if (!name)
        return 0;
    struct tkl_local_name_entry *entry = &names->entries.items[name - 1];
    if (TKL_UNLIKELY(!entry->id))
        entry->id = tkl_builder_intern(builder, tkl_local_names_text(names, name));
    return entry->id;
}
