#include "model/symbols.h"

#include <errno.h>

#include "model/builder_state.h"
#include "model/stack_state.h"
#include "model/trace_state.h"
#include "os/demangle.h"
#include "os/elf.h"
#include "os/symbolizer.h"

static const struct tkl_stat symbolizer_failed = {"symbolizer_failed", TKL_ERROR,
                                                  "Windows binaries whose PDB could not be read"};

struct frame_state {
    size_t next; // index + 1 of the next unnamed frame of the same mapping, or 0
    bool is_caller;
};

struct job {
    struct tkl_trace *trace;
    const struct tkl_stack_frame *frames;
    size_t frame_count;
    struct frame_state *states; // by frame
    size_t *first_unnamed;      // by mapping, as `next`
};

static void find_unnamed_frames(struct job *job)
{
    struct tkl_buffer label = {0};
    for (size_t i = 0; i < job->frame_count; i++) {
        const struct tkl_stack_frame *frame = &job->frames[i];
        const struct tkl_name *name = tkl_trace_name(job->trace, frame->name);
        if (name->plain == frame->name ||
            !tkl_trace_row(job->trace, TKL_KIND_MAPPING, frame->mapping))
            continue;
        label.size = 0;
        tkl_put_address_label(&label, job->trace, frame->mapping, (uint64_t)frame->rel_pc);
        if (tkl_str_equal(tkl_name_text(name), tkl_buffer_str(&label))) {
            job->states[i].next = job->first_unnamed[frame->mapping];
            job->first_unnamed[frame->mapping] = i + 1;
        }
    }
    tkl_trace_allocated(job->trace, !label.failed);
    tkl_buffer_deinit(&label);
}

static void find_callers(struct job *job)
{
    size_t count;
    const struct tkl_callsite *callsites = tkl_trace_table(job->trace, TKL_KIND_CALLSITE, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t parent = (uint64_t)callsites[i].parent_id;
        if (parent < count && (uint64_t)callsites[parent].frame_id < job->frame_count)
            job->states[callsites[parent].frame_id].is_caller = true;
    }
}

// A caller's address is the one after its call. If the call never returns, that can be the start of
// the next function.
static const struct tkl_elf_function *function_of(const struct tkl_elf *elf, uint64_t address,
                                                  bool is_caller)
{
    const struct tkl_elf_function *function = tkl_elf_function_at(elf, address - is_caller);
    return function ? function : tkl_elf_function_at(elf, address);
}

// A symbol may end with its version, as in "fmod@@GLIBC_2.2.5".
static tkl_name_id intern_symbol(struct tkl_trace *trace, const char *symbol)
{
    struct tkl_buffer bare = {0};
    tkl_buffer_printf(&bare, "%.*s%c", (int)(1 + strcspn(symbol + 1, "@")), symbol, 0);
    if (tkl_trace_allocated(trace, !bare.failed))
        symbol = tkl_buffer_str(&bare).data;
    char *demangled = tkl_demangle(symbol);
    tkl_name_id name = tkl_trace_intern(trace, tkl_str_of(demangled ? demangled : symbol));
    free(demangled);
    tkl_buffer_deinit(&bare);
    return name;
}

tkl_name_id tkl_builder_intern_symbol(struct tkl_builder *builder, const char *symbol)
{
    return intern_symbol(builder->trace, symbol);
}

static uint64_t address_of(const struct tkl_elf *elf, const struct tkl_mapping *mapping,
                           uint64_t rel_pc)
{
    if (mapping->is_segment)
        return tkl_elf_address_of(elf, rel_pc, (uint64_t)mapping->exact_offset);
    return mapping->load_bias ? rel_pc : elf->image_address + rel_pc;
}

static void rename_frame(struct job *job, size_t frame_id, tkl_name_id name)
{
    *tkl_name_table_at(&job->trace->names, (size_t)job->frames[frame_id].name) =
        *tkl_trace_name(job->trace, name);
}

static void name_frames(struct job *job, size_t mapping_id, const struct tkl_elf *elf)
{
    struct tkl_trace *trace = job->trace;
    const struct tkl_mapping *mapping = tkl_trace_row(trace, TKL_KIND_MAPPING, (int64_t)mapping_id);
    tkl_name_id *names = calloc(elf->functions.count + 1, sizeof *names);
    tkl_trace_allocated(trace, names != NULL);
    for (size_t i = job->first_unnamed[mapping_id]; names && i--; i = job->states[i].next) {
        const struct tkl_stack_frame *frame = &job->frames[i];
        const struct tkl_elf_function *function = function_of(
            elf, address_of(elf, mapping, (uint64_t)frame->rel_pc), job->states[i].is_caller);
        if (!function)
            continue;
        tkl_name_id *name = &names[function - elf->functions.items];
        if (!*name)
            *name = intern_symbol(trace, function->symbol);
        rename_frame(job, i, *name);
    }
    free(names);
}

static void use_elf(struct job *job, const char *path, const size_t *mappings, size_t count)
{
    struct tkl_elf elf;
    errno = 0; // which alone tells libelf's want of memory from a file with no symbols
    bool ok = tkl_elf_open(&elf, path) && tkl_elf_read_functions(&elf);
    tkl_trace_allocated(job->trace, errno != ENOMEM);
    for (size_t i = 0; ok && i < count; i++)
        name_frames(job, mappings[i], &elf);
    tkl_elf_close(&elf);
}

// Windows' compilers put an instruction after a call that never returns, so a caller's address is
// always inside its function.
static void use_pe(struct job *job, const char *path, const size_t *mappings, size_t count)
{
    TKL_ARRAY(uint64_t) addresses = {0};
    bool ok = true;
    for (size_t m = 0; m < count; m++) {
        for (size_t i = job->first_unnamed[mappings[m]]; ok && i--; i = job->states[i].next)
            ok = tkl_array_push(&addresses, (uint64_t)job->frames[i].rel_pc);
    }
    struct tkl_buffer output = {0};
    struct tkl_error err;
    if (tkl_trace_allocated(job->trace, ok) &&
        !tkl_symbolizer_run(path, addresses.items, addresses.count, &output, &err))
        tkl_trace_tally(job->trace, &symbolizer_failed, 1, TKL_NO_OFFSET, err.message);
    struct tkl_str answers = tkl_buffer_str(&output);
    for (size_t m = 0; m < count; m++) {
        for (size_t i = job->first_unnamed[mappings[m]]; i--; i = job->states[i].next) {
            struct tkl_str function = tkl_symbolizer_take(&answers);
            if (function.size)
                rename_frame(job, i, tkl_trace_intern(job->trace, function));
        }
    }
    tkl_buffer_deinit(&output);
    free(addresses.items);
}

// A library that many processes map is read once for all of them.
static void use_file(struct job *job, const struct tkl_symbol_file **file_of, size_t first,
                     size_t mapping_count)
{
    const struct tkl_symbol_file *file = file_of[first];
    TKL_ARRAY(size_t) mappings = {0};
    for (size_t i = first; i < mapping_count; i++) {
        if (file_of[i] == file && tkl_trace_allocated(job->trace, tkl_array_push(&mappings, i)))
            file_of[i] = NULL;
    }
    if (!file->code_id.size)
        use_elf(job, file->path, mappings.items, mappings.count);
    else if (file->has_all_symbols)
        use_pe(job, file->path, mappings.items, mappings.count);
    free(mappings.items);
}

static bool symbolize(struct tkl_trace *trace, tkl_find_symbols_fn *find, void *context,
                      struct tkl_error *err)
{
    size_t mapping_count;
    tkl_trace_table(trace, TKL_KIND_MAPPING, &mapping_count);
    struct tkl_arena arena = {0};
    struct job job = {trace};
    job.frames = tkl_trace_table(trace, TKL_KIND_STACK_FRAME, &job.frame_count);
    job.states = tkl_arena_new(&arena, struct frame_state, job.frame_count);
    job.first_unnamed = tkl_arena_new(&arena, size_t, mapping_count);
    const struct tkl_symbol_file **file_of =
        tkl_arena_new(&arena, const struct tkl_symbol_file *, mapping_count);
    bool ok = job.states && job.first_unnamed && file_of;
    if (ok) {
        find_unnamed_frames(&job);
        find_callers(&job);
        for (size_t i = 0; i < mapping_count; i++) {
            if (job.first_unnamed[i])
                file_of[i] = find(context, trace, (int64_t)i);
        }
        for (size_t i = 0; i < mapping_count; i++) {
            if (file_of[i])
                use_file(&job, file_of, i, mapping_count);
        }
    }
    tkl_arena_deinit(&arena);
    return ok ? tkl_trace_check(trace, err) : tkl_fail_memory(err);
}

static const struct tkl_symbol_file *find_in_folder(void *files, struct tkl_trace *trace,
                                                    int64_t mapping_id)
{
    return tkl_symbol_files_match(files, trace, mapping_id);
}

bool tkl_trace_symbolize(struct tkl_trace *trace, const struct tkl_symbol_files *files,
                         struct tkl_error *err)
{
    return symbolize(trace, find_in_folder, (void *)files, err);
}

bool tkl_builder_symbolize(struct tkl_builder *builder, tkl_find_symbols_fn *find, void *context,
                           struct tkl_error *err)
{
    return symbolize(builder->trace, find, context, err);
}
