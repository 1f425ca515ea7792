#include "readers/perf/modules.h"

#include "base/buffer.h"
#include "model/symbols.h"
#include "os/elf.h"

static const struct tkl_stat not_found = {
    "perf_modules_without_symbols", TKL_INFO,
    "sampled modules with no file on this machine that is known to be the one that ran"};

struct search {
    struct tkl_perf_modules *modules;
    int64_t recorded_ns; // when the recording was last written to
    struct tkl_symbol_files candidates;
    TKL_ARRAY(struct tkl_symbol_file *) answers;
    struct tkl_map answer_of; // by path and build id
    struct tkl_buffer path;
};

void tkl_perf_modules_deinit(struct tkl_perf_modules *modules)
{
    free(modules->places.items);
    tkl_map_deinit(&modules->place_of_path);
}

void tkl_perf_modules_note(struct tkl_perf_modules *modules, tkl_name_id path,
                           const struct tkl_perf_mapped_file *file)
{
    uint64_t place = tkl_map_get(&modules->place_of_path, path, 0);
    if (!place) {
        tkl_builder_allocated(modules->builder, tkl_array_push(&modules->places, *file) &&
                                                    tkl_map_set(&modules->place_of_path, path, 0,
                                                                modules->places.count));
        return;
    }
    // If two files have had the path, none will match. What perf reads from /proc has no
    // generation.
    struct tkl_perf_mapped_file *known = &modules->places.items[place - 1];
    if (!known->generation)
        known->generation = file->generation;
    if (known->inode != file->inode || (file->generation && known->generation != file->generation))
        known->inode = 0;
}

// Inodes are reused, which a generation shows, and files are overwritten, which only time does.
// Generations come first because btrfs and overlays give `stat` a device of their own.
static bool is_in_its_place(const struct search *search, const char *path, tkl_name_id path_id)
{
    uint64_t place = tkl_map_get(&search->modules->place_of_path, path_id, 0);
    struct tkl_file_identity now;
    if (!place || !tkl_file_identify(path, &now) || now.modified_ns > search->recorded_ns)
        return false;
    const struct tkl_perf_mapped_file *then = &search->modules->places.items[place - 1];
    if (!then->inode || now.inode != then->inode)
        return false;
    return now.generation && then->generation
               ? now.generation == then->generation
               : now.device_major == then->device_major && now.device_minor == then->device_minor;
}

// The path is the trace's word, and could name a device or a pipe.
TKL_PRINTF(2, 3) static void add_candidate(struct search *search, const char *format, ...)
{
    search->path.size = 0;
    va_list args;
    va_start(args, format);
    tkl_buffer_vprintf(&search->path, format, args);
    va_end(args);
    tkl_buffer_put_u8(&search->path, '\0');
    struct tkl_builder *builder = search->modules->builder;
    const char *path = (const char *)search->path.data;
    struct tkl_file_identity identity;
    struct tkl_error err;
    if (tkl_builder_allocated(builder, !search->path.failed) && path[0] == '/' &&
        tkl_file_identify(path, &identity) &&
        !tkl_symbol_files_add(&search->candidates, path, strrchr(path, '/') + 1, &err))
        tkl_builder_fail(builder, &err);
}

// perf's cache has had a file for each id, and now has a folder.
static void add_candidates_by_id(struct search *search, const char *id)
{
    static const char *const in_cache[] = {"", "/debug", "/elf", "/vdso"};
    const char *home = getenv("HOME");
    for (size_t i = 0; home && i < TKL_COUNT_OF(in_cache); i++)
        add_candidate(search, "%s/.debug/.build-id/%.2s/%s%s", home, id, id + 2, in_cache[i]);
    add_candidate(search, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
}

static const struct tkl_symbol_file *best_candidate(struct search *search,
                                                    const struct tkl_mapping *mapping)
{
    struct tkl_builder *builder = search->modules->builder;
    const char *path = tkl_builder_text(builder, (tkl_name_id)mapping->name).data;
    struct tkl_str id = tkl_builder_text(builder, (tkl_name_id)mapping->build_id);
    struct tkl_symbol_files *files = &search->candidates;
    files->list.count = 0;
    add_candidate(search, "%s", path);
    if (!id.size) {
        if (!files->list.count || !is_in_its_place(search, path, (tkl_name_id)mapping->name))
            return NULL;
        id = files->list.items[0].build_id;
        if (!id.size)
            return files->list.items;
    }
    add_candidates_by_id(search, id.data);
    const struct tkl_symbol_file *best = NULL;
    for (size_t i = 0; i < files->list.count; i++) {
        const struct tkl_symbol_file *file = &files->list.items[i];
        if (tkl_symbol_file_has_id(file, id) &&
            (!best || file->has_all_symbols > best->has_all_symbols))
            best = file;
    }
    return best;
}

// Its answer outlives the list of candidates.
static struct tkl_symbol_file *search_for(struct search *search, const struct tkl_mapping *mapping)
{
    struct tkl_builder *builder = search->modules->builder;
    struct tkl_error err;
    bool is_ready = tkl_elf_prepare(&err);
    const struct tkl_symbol_file *best = is_ready ? best_candidate(search, mapping) : NULL;
    if (!best) {
        tkl_builder_report(builder, &not_found, 1, TKL_NO_OFFSET, "%s",
                           is_ready ? tkl_builder_text(builder, (tkl_name_id)mapping->name).data
                                    : err.message);
        return NULL;
    }
    struct tkl_symbol_file *kept =
        tkl_arena_new(&search->candidates.arena, struct tkl_symbol_file, 1);
    if (tkl_builder_allocated(builder, kept != NULL))
        *kept = *best;
    return kept;
}

static const struct tkl_symbol_file *find(void *context, struct tkl_trace *trace,
                                          int64_t mapping_id)
{
    struct search *search = context;
    const struct tkl_mapping *mapping = tkl_trace_row(trace, TKL_KIND_MAPPING, mapping_id);
    if (!mapping->is_segment || !mapping->name)
        return NULL;
    uint64_t path = (uint64_t)mapping->name, id = (uint64_t)mapping->build_id;
    uint64_t place = tkl_map_get(&search->answer_of, path, id);
    if (place)
        return search->answers.items[place - 1];
    struct tkl_symbol_file *file = search_for(search, mapping);
    tkl_builder_allocated(search->modules->builder,
                          tkl_array_push(&search->answers, file) &&
                              tkl_map_set(&search->answer_of, path, id, search->answers.count));
    return file;
}

bool tkl_perf_modules_symbolize(struct tkl_perf_modules *modules, const char *recording,
                                struct tkl_error *err)
{
    struct tkl_file_identity self;
    struct search search = {modules,
                            tkl_file_identify(recording, &self) ? self.modified_ns : INT64_MAX};
    bool ok = tkl_builder_symbolize(modules->builder, find, &search, err);
    tkl_symbol_files_deinit(&search.candidates);
    free(search.answers.items);
    tkl_map_deinit(&search.answer_of);
    tkl_buffer_deinit(&search.path);
    return ok;
}
