#include "readers/local_names.h"

#define MOST_NAMES 16384
#define MOST_BYTES ((size_t)1 << 20)

void tkl_local_names_deinit(struct tkl_local_names *names)
{
    free(names->entries.items);
    tkl_buffer_deinit(&names->text);
    tkl_map_deinit(&names->by_hash);
}

void tkl_local_names_trim(struct tkl_local_names *names)
{
    if (names->entries.count > MOST_NAMES || names->text.size > MOST_BYTES) {
        tkl_local_names_deinit(names);
        *names = (struct tkl_local_names){0};
    }
}

// Where two texts share a hash, each displaces the other. A text may well have several numbers.
tkl_local_name tkl_local_names_search(struct tkl_local_names *names, struct tkl_str text)
{
    uint64_t hash = tkl_str_hash(text);
    tkl_local_name name = (tkl_local_name)tkl_map_get(&names->by_hash, hash, 0);
    if (TKL_LIKELY(tkl_str_equal(tkl_local_names_text(names, name), text)))
        return name;
    struct tkl_local_name_entry entry = {names->text.size, (uint32_t)text.size};
    tkl_buffer_put_str(&names->text, text);
    names->failed |= names->text.failed || !tkl_array_push(&names->entries, entry) ||
                     !tkl_map_set(&names->by_hash, hash, 0, names->entries.count);
    return names->failed ? 0 : (tkl_local_name)names->entries.count;
}
