#include "record/source.h"

#include "record/linux/perf/source.h"
#include "record/linux/tracefs/source.h"
#include "record/windows/wpr/source.h"

// Each gives NULL if it has nothing to add.
static struct tkl_source *(*const openers[])(struct tkl_sources *sources) = {
#ifdef __linux__
    tkl_tracefs_source_open,
    tkl_perf_source_open,
#endif
#ifdef _WIN32
    tkl_wpr_source_open,
#endif
    NULL,
};

void tkl_sources_lack(struct tkl_sources *sources, const char *what, const char *remedy)
{
    tkl_buffer_printf(&sources->missing, "%s%s", sources->missing.size ? ", " : "", what);
    sources->remedy.size = 0;
    tkl_buffer_put_str(&sources->remedy, tkl_str_of(remedy));
}

void tkl_sources_open(struct tkl_sources *sources, const struct tkl_record_options *options,
                      struct tkl_builder *builder)
{
    *sources = (struct tkl_sources){options, builder};
    for (size_t i = 0; !options->no_system && openers[i]; i++) {
        struct tkl_source *source = openers[i](sources);
        if (source && !tkl_builder_allocated(builder, tkl_array_push(&sources->open, source)))
            source->finish(source);
    }
    if (sources->missing.size)
        tkl_record_notify(options, "recording without %.*s; to allow it, %.*s",
                          TKL_STR_ARGS(tkl_buffer_str(&sources->missing)),
                          TKL_STR_ARGS(tkl_buffer_str(&sources->remedy)));
    tkl_buffer_deinit(&sources->missing);
    tkl_buffer_deinit(&sources->remedy);
}

void tkl_sources_follow(struct tkl_sources *sources, int64_t pid)
{
    for (size_t i = 0; i < sources->open.count; i++)
        sources->open.items[i]->follow(sources->open.items[i], pid);
}

void tkl_sources_read(struct tkl_sources *sources, int64_t ts)
{
    for (size_t i = 0; i < sources->open.count; i++)
        sources->open.items[i]->read(sources->open.items[i], ts);
}

void tkl_sources_finish(struct tkl_sources *sources)
{
    for (size_t i = 0; i < sources->open.count; i++)
        sources->open.items[i]->finish(sources->open.items[i]);
    free(sources->open.items);
    *sources = (struct tkl_sources){0};
}
