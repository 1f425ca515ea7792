#include "model/symbol_files.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "model/stacks.h"
#include "model/trace_state.h"
#include "os/elf.h"
#include "os/folder.h"
#include "os/pe.h"

#define SHORTEST_CUT_ID 32 // hex digits

static const struct tkl_stat missing = {"symbol_file_missing", TKL_INFO,
                                        "sampled modules that --symbols has no file for"};
static const struct tkl_stat mismatched = {
    "symbol_file_mismatch", TKL_ERROR,
    "modules left without symbols rather than given those of another build"};
static const struct tkl_stat unsupported = {
    "symbol_file_unsupported", TKL_ERROR,
    "modules whose symbols may be in an ELF file, which only tickline for Linux reads"};

// `file` comes with its ids as bytes.
static bool add_file(struct tkl_symbol_files *files, struct tkl_symbol_file file)
{
    struct tkl_buffer hex = {0};
    tkl_text_put_hex(&hex, file.build_id);
    file.build_id = tkl_str_of(tkl_arena_copy(&files->arena, tkl_buffer_str(&hex)));
    hex.size = 0;
    tkl_text_put_hex(&hex, file.code_id);
    file.code_id = tkl_str_of(tkl_arena_copy(&files->arena, tkl_buffer_str(&hex)));
    file.path = tkl_arena_copy(&files->arena, tkl_str_of(file.path));
    file.name = tkl_arena_copy(&files->arena, tkl_str_of(file.name));
    bool ok = !hex.failed && file.path && file.name && file.build_id.data && file.code_id.data;
    tkl_buffer_deinit(&hex);
    return ok && tkl_array_push(&files->list, file);
}

// llvm-symbolizer takes the PDB beside the binary, whatever build that is from.
static bool add_pe(struct tkl_symbol_files *files, const struct tkl_pe *pe, const char *path,
                   const char *name)
{
    struct tkl_buffer pdb = {0};
    tkl_buffer_printf(&pdb, "%.*s%s%c", (int)(strlen(path) - strlen(name)), path, pe->pdb_name, 0);
    bool ok = !pdb.failed &&
              add_file(files,
                       (struct tkl_symbol_file){path,
                                                name,
                                                {(const char *)pe->pdb_id, sizeof pe->pdb_id},
                                                {(const char *)pe->code_id, sizeof pe->code_id},
                                                tkl_pe_matches_pdb(pe, tkl_buffer_str(&pdb).data)});
    tkl_buffer_deinit(&pdb);
    return ok;
}

static bool visit_file(void *context, const char *path, const char *name, struct tkl_error *err)
{
    struct tkl_elf elf;
    struct tkl_pe pe;
    bool ok = true;
    errno = 0; // which alone tells want of memory from a file of another kind
    if (tkl_elf_open(&elf, path))
        ok = add_file(context, (struct tkl_symbol_file){path, name, elf.build_id,
                                                        .has_all_symbols = elf.has_all_symbols});
    else if (tkl_pe_read(&pe, path))
        ok = add_pe(context, &pe, path, name);
    ((struct tkl_symbol_files *)context)->has_unsupported_elf |= elf.is_unsupported;
    ok = ok && errno != ENOMEM;
    tkl_elf_close(&elf);
    return ok || tkl_fail_memory(err);
}

bool tkl_symbol_files_add(struct tkl_symbol_files *files, const char *path, const char *name,
                          struct tkl_error *err)
{
    return visit_file(files, path, name, err);
}

bool tkl_symbol_files_init(struct tkl_symbol_files *files, const char *folder,
                           struct tkl_error *err)
{
    *files = (struct tkl_symbol_files){0};
    return tkl_elf_prepare(err) && tkl_folder_walk(folder, visit_file, files, err);
}

void tkl_symbol_files_deinit(struct tkl_symbol_files *files)
{
    free(files->list.items);
    tkl_arena_deinit(&files->arena);
}

// Sources with a field of fixed size for the id cut a long one and pad a short one with zeroes.
bool tkl_symbol_file_has_id(const struct tkl_symbol_file *file, struct tkl_str traced)
{
    if (file->code_id.size)
        return tkl_str_equal(traced, file->build_id) || tkl_str_equal(traced, file->code_id);
    if (traced.size >= SHORTEST_CUT_ID && tkl_str_starts(file->build_id, traced))
        return true;
    struct tkl_str padding = tkl_str_skip(traced, file->build_id.size);
    return file->build_id.size && tkl_str_starts(traced, file->build_id) &&
           strspn(padding.data, "0") == padding.size;
}

// Unreal's build calls the debug file of libGame.so libGame.debug; others call it libGame.so.debug.
static bool has_name(const struct tkl_symbol_file *file, struct tkl_str module)
{
    struct tkl_str name = tkl_str_of(file->name);
    const char *ending = strrchr(file->name, '.');
    if (tkl_str_equal(name, module) || !ending || strcmp(ending, ".debug") != 0)
        return tkl_str_equal(name, module);
    name.size -= strlen(ending);
    struct tkl_str rest = tkl_str_skip(module, name.size);
    return tkl_str_starts(module, name) && (!rest.size || tkl_str_is(rest, ".so"));
}

TKL_PRINTF(3, 4)
static void report(struct tkl_trace *trace, const struct tkl_stat *stat, const char *format, ...)
{
    char detail[256];
    va_list args;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    tkl_trace_tally(trace, stat, 1, TKL_NO_OFFSET, detail);
}

const struct tkl_symbol_file *tkl_symbol_files_match(const struct tkl_symbol_files *files,
                                                     struct tkl_trace *trace, int64_t mapping_id)
{
    const struct tkl_mapping *mapping = tkl_trace_row(trace, TKL_KIND_MAPPING, mapping_id);
    struct tkl_str id = tkl_name_text(tkl_trace_name(trace, mapping->build_id));
    struct tkl_str module = tkl_trace_module_name(trace, mapping_id);
    const struct tkl_symbol_file *best = NULL, *namesake = NULL;
    for (size_t i = 0; i < files->list.count; i++) {
        const struct tkl_symbol_file *file = &files->list.items[i];
        if (has_name(file, module))
            namesake = file;
        if (id.size || file->code_id.size ? !tkl_symbol_file_has_id(file, id) : namesake != file)
            continue;
        if (best && !tkl_str_equal(best->build_id, file->build_id)) {
            report(trace, &mismatched, "%s and %s are different builds, and either could be %.*s",
                   best->path, file->path, TKL_STR_ARGS(module));
            return NULL;
        }
        if (!best || file->has_all_symbols > best->has_all_symbols)
            best = file;
    }
    if (best && best->code_id.size && !best->has_all_symbols) {
        report(trace, &mismatched, "%s does not have its own PDB beside it", best->path);
        return NULL;
    }
    if (!best && namesake)
        report(trace, &mismatched, "%s has build id %s, but the trace has %.*s", namesake->path,
               namesake->build_id.size ? namesake->build_id.data : "(none)",
               TKL_STR_ARGS(id.size ? id : TKL_STR("none")));
    else if (!best)
        report(trace, files->has_unsupported_elf ? &unsupported : &missing, "%.*s",
               TKL_STR_ARGS(module));
    return best;
}
