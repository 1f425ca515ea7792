#include "readers/utrace/analyzers/cpu/timers.h"

void tkl_utrace_timers_deinit(struct tkl_utrace_timers *timers)
{
    tkl_map_deinit(&timers->keys);
    free(timers->specs.items);
    free(timers->metadata.items);
    tkl_arena_deinit(&timers->arena);
}

static tkl_name_id site_of(const struct tkl_utrace_timers *timers, uint64_t key)
{
    return (tkl_name_id)tkl_map_get(&timers->keys, key, 0);
}

static size_t place_of(const struct tkl_utrace_timers *timers, uint64_t key)
{
    return tkl_map_get(&timers->keys, key, 0) >> 32;
}

tkl_name_id tkl_utrace_timers_find(struct tkl_utrace_timers *timers, uint64_t key)
{
    tkl_mutex_lock(&timers->mutex);
    tkl_name_id site = site_of(timers, key);
    tkl_mutex_unlock(&timers->mutex);
    return site;
}

static void publish(struct tkl_utrace_timers *timers, uint64_t key, tkl_name_id site, size_t place)
{
    tkl_mutex_lock(&timers->mutex);
    tkl_builder_allocated(timers->builder,
                          tkl_map_set(&timers->keys, key, 0, (uint64_t)place << 32 | site));
    tkl_mutex_unlock(&timers->mutex);
}

static struct tkl_str keep(struct tkl_utrace_timers *timers, struct tkl_str bytes)
{
    const char *copy = tkl_arena_copy(&timers->arena, bytes);
    return (struct tkl_str){copy, tkl_builder_allocated(timers->builder, copy) ? bytes.size : 0};
}

static struct tkl_utrace_timer *find_spec(const struct tkl_utrace_timers *timers, uint64_t spec)
{
    size_t place = place_of(timers, spec << 1);
    return place && timers->specs.items ? &timers->specs.items[place - 1] : NULL;
}

void tkl_utrace_timers_define(struct tkl_utrace_timers *timers, uint64_t spec, struct tkl_site site)
{
    if (!site.name)
        site.name =
            tkl_builder_intern_printf(timers->builder, "<noname %llu>", (unsigned long long)spec);
    struct tkl_utrace_timer *known = find_spec(timers, spec);
    if (known) {
        known->site = site;
        tkl_builder_define_site(timers->builder, known->id, site);
        return;
    }
    struct tkl_utrace_timer timer = {tkl_builder_reserve_site(timers->builder, site), site};
    if (tkl_builder_allocated(timers->builder, tkl_array_push(&timers->specs, timer)))
        publish(timers, spec << 1, timer.id, timers->specs.count);
}

void tkl_utrace_timers_define_format(struct tkl_utrace_timers *timers, uint64_t spec,
                                     struct tkl_str name, struct tkl_utrace_metadata_spec format)
{
    struct tkl_utrace_timer *timer = find_spec(timers, spec);
    struct tkl_site site = timer ? timer->site : (struct tkl_site){0};
    name = tkl_utrace_metadata_name(name, format.format);
    if (name.size)
        site.name = tkl_builder_intern(timers->builder, name);
    tkl_utrace_timers_define(timers, spec, site);
    if ((timer = find_spec(timers, spec))) {
        timer->metadata.format = keep(timers, format.format);
        timer->metadata.field_names = keep(timers, format.field_names);
    }
}

tkl_name_id tkl_utrace_timers_reserve(struct tkl_utrace_timers *timers, uint64_t key)
{
    if (!site_of(timers, key)) {
        struct tkl_site site = {tkl_builder_intern_printf(
            timers->builder, key & 1 ? "<unknown metadata %llu>" : "<unknown %llu>",
            (unsigned long long)(key >> 1))};
        if (key & 1)
            publish(timers, key, tkl_builder_reserve_site(timers->builder, site), 0);
        else
            tkl_utrace_timers_define(timers, key >> 1, site);
    }
    return site_of(timers, key);
}

void tkl_utrace_timers_add_metadata(struct tkl_utrace_timers *timers, uint64_t id, uint64_t spec,
                                    struct tkl_str values)
{
    uint64_t key = id << 1 | 1;
    if (place_of(timers, key))
        return;
    tkl_name_id site = tkl_utrace_timers_reserve(timers, spec << 1);
    struct tkl_utrace_scope_metadata metadata = {spec, keep(timers, values), site_of(timers, key)};
    if (tkl_builder_allocated(timers->builder, tkl_array_push(&timers->metadata, metadata)))
        publish(timers, key, metadata.stand_in ? metadata.stand_in : site, timers->metadata.count);
}

void tkl_utrace_timers_finish(struct tkl_utrace_timers *timers)
{
    for (size_t i = 0; i < timers->metadata.count; i++) {
        const struct tkl_utrace_scope_metadata *metadata = &timers->metadata.items[i];
        const struct tkl_utrace_timer *timer = find_spec(timers, metadata->spec);
        if (metadata->stand_in && timer)
            tkl_builder_define_site(timers->builder, metadata->stand_in, timer->site);
    }
}

void tkl_utrace_timers_put_arguments(const struct tkl_utrace_timers *timers, uint64_t key,
                                     struct tkl_buffer *set)
{
    size_t place = place_of(timers, key);
    if (!place)
        return;
    const struct tkl_utrace_scope_metadata *metadata = &timers->metadata.items[place - 1];
    const struct tkl_utrace_timer *timer = find_spec(timers, metadata->spec);
    if (timer)
        tkl_utrace_put_metadata(timers->builder, timer->metadata, metadata->values, set);
}
