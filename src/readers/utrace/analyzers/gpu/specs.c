#include "readers/utrace/analyzers/gpu/specs.h"

const struct tkl_stat tkl_utrace_gpu_times_raised = {
    "utrace_gpu_times_raised", TKL_INFO,
    "GPU timestamps raised to the one before, as when a pass starts before the last has drained"};

void tkl_utrace_gpu_specs_deinit(struct tkl_utrace_gpu_specs *specs)
{
    free(specs->all.items);
    tkl_map_deinit(&specs->places);
    tkl_arena_deinit(&specs->arena);
}

static struct tkl_site site_named(struct tkl_utrace_import *import, tkl_name_id name)
{
    return (struct tkl_site){name, tkl_utrace_intern(import, "gpu")};
}

struct tkl_utrace_gpu_spec *tkl_utrace_gpu_spec(struct tkl_utrace_import *import,
                                                struct tkl_utrace_gpu_specs *specs, uint64_t id)
{
    uint64_t place = tkl_map_get(&specs->places, id, 0);
    if (place)
        return &specs->all.items[place - 1];
    tkl_name_id name =
        tkl_builder_intern_printf(import->builder, "<unknown GPU %llu>", (unsigned long long)id);
    struct tkl_utrace_gpu_spec spec = {
        tkl_builder_reserve_site(import->builder, site_named(import, name))};
    bool ok =
        tkl_array_push(&specs->all, spec) && tkl_map_set(&specs->places, id, 0, specs->all.count);
    tkl_builder_allocated(import->builder, ok);
    return ok ? &specs->all.items[specs->all.count - 1] : NULL;
}

bool tkl_utrace_gpu_define(struct tkl_utrace_import *import, struct tkl_utrace_gpu_specs *specs,
                           uint64_t id, struct tkl_str name,
                           struct tkl_utrace_metadata_spec metadata)
{
    struct tkl_utrace_gpu_spec *spec = tkl_utrace_gpu_spec(import, specs, id);
    metadata.format.data = tkl_arena_copy(&specs->arena, metadata.format);
    metadata.field_names.data = tkl_arena_copy(&specs->arena, metadata.field_names);
    if (!spec || !metadata.format.data || !metadata.field_names.data)
        return tkl_builder_allocated(import->builder, false);
    spec->metadata = metadata;
    name = tkl_utrace_metadata_name(name, metadata.format);
    if (name.size)
        tkl_builder_define_site(import->builder, spec->site,
                                site_named(import, tkl_builder_intern(import->builder, name)));
    return true;
}
