// Gives each site an id, by adding it to the table in the process's region.
#include "probe/process.h"
#include "probe/state.h"

static void add_site(struct tkl_probe_site *site)
{
    size_t name_size = site->name ? strlen(site->name) : 0, file_size = strlen(site->file);
    size_t category_size = site->category ? strlen(site->category) : 0;
    size_t place_size = file_size + (category_size ? 1 + category_size : 0);
    size_t size = sizeof(struct tkl_wire_site) + name_size + place_size,
           at = tkl_process->used_bytes;
    if (size > UINT16_MAX || at + size > tkl_process->region_bytes)
        return;
    struct tkl_wire_site *entry = (void *)((char *)tkl_process->region + at);
    *entry = (struct tkl_wire_site){site->line, (uint16_t)name_size, (uint16_t)place_size};
    char *name = (char *)(entry + 1), *place = name + name_size;
    memcpy(name, name_size ? site->name : "", name_size);
    memcpy(place, site->file, file_size + (category_size > 0));
    if (category_size)
        memcpy(place + file_size + 1, site->category, category_size);
    tkl_process->used_bytes += tkl_wire_words((uint32_t)size) * sizeof(uint64_t);
    // Pairs with the load in probe.c, so whichever thread uses the id has published the entry.
    TKL_PROBE_STORE(site->id, (unsigned)(at / sizeof(uint64_t)));
}

uint32_t tkl_process_add_site(struct tkl_probe_site *site)
{
    tkl_system_lock(&tkl_process->threads->lock);
    if (!site->id && tkl_process_has_joined())
        add_site(site);
    uint32_t id = site->id;
    tkl_system_unlock(&tkl_process->threads->lock);
    return id;
}
