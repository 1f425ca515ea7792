// A builder's names and sites.
#include <stdio.h>

#include "model/builder_state.h"

static const struct tkl_stat names_not_kept = {
    "names_not_kept", TKL_DATA_LOSS,
    "uses of names that were new once the memory for names was full"};

tkl_name_id tkl_builder_intern(struct tkl_builder *builder, struct tkl_str text)
{
    if (TKL_LIKELY(!builder->recent.crowded) || !text.size)
        return tkl_trace_intern(builder->trace, text);
    tkl_name_id known = tkl_trace_find_name(builder->trace, text);
    if (known)
        return known;
    tkl_builder_count(builder, &names_not_kept, 1);
    return tkl_builder_intern_text(builder, "tickline: too many names");
}

tkl_name_id tkl_builder_intern_text(struct tkl_builder *builder, const char *text)
{
    return tkl_trace_intern(builder->trace, tkl_str_of(text)); // our own words always find room
}

tkl_name_id tkl_builder_intern_printf(struct tkl_builder *builder, const char *format, ...)
{
    struct tkl_buffer text = {0};
    va_list args;
    va_start(args, format);
    tkl_buffer_vprintf(&text, format, args);
    va_end(args);
    tkl_name_id id = tkl_builder_allocated(builder, !text.failed)
                         ? tkl_builder_intern(builder, tkl_buffer_str(&text))
                         : 0;
    tkl_buffer_deinit(&text);
    return id;
}

struct tkl_str tkl_builder_text(struct tkl_builder *builder, tkl_name_id name)
{
    return tkl_name_text(tkl_trace_name(builder->trace, name));
}

static struct tkl_name name_of_site(struct tkl_builder *builder, struct tkl_site site)
{
    struct tkl_name name = *tkl_trace_name(builder->trace, site.name);
    name.category = site.category;
    name.file = site.file;
    name.line = site.line;
    return name;
}

static tkl_name_id add_site(struct tkl_builder *builder, struct tkl_site site, bool shared)
{
    struct tkl_name_table *names = &builder->trace->names;
    struct tkl_name name = name_of_site(builder, site);
    uint64_t what = (uint64_t)site.name << 32 | site.category;
    uint64_t where = (uint64_t)site.file << 32 | site.line;
    tkl_mutex_lock(&names->mutex);
    tkl_name_id id = shared ? (tkl_name_id)tkl_map_get(&builder->sites, what, where) : 0;
    if (!id) {
        id = tkl_name_table_add(names, name);
        if (shared && !tkl_map_set(&builder->sites, what, where, id))
            id = 0;
    }
    tkl_mutex_unlock(&names->mutex);
    return tkl_trace_named(builder->trace, id);
}

tkl_name_id tkl_builder_site(struct tkl_builder *builder, struct tkl_site site)
{
    return site.category || site.file || site.line ? add_site(builder, site, true) : site.name;
}

tkl_name_id tkl_builder_reserve_site(struct tkl_builder *builder, struct tkl_site meanwhile)
{
    return add_site(builder, meanwhile, false);
}

void tkl_builder_define_site(struct tkl_builder *builder, tkl_name_id id, struct tkl_site site)
{
    struct tkl_name_table *names = &builder->trace->names;
    struct tkl_name name = name_of_site(builder, site);
    tkl_mutex_lock(&names->mutex);
    if (id)
        *tkl_name_table_at(names, id) = name;
    tkl_mutex_unlock(&names->mutex);
}
