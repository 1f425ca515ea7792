#include "record/linux/perf/samples.h"

#include "model/symbols.h"
#include "record/linux/perf/events.h"

#define MOST_FRAMES 1024
#define ENTRY_CODE_BYTES 96

static const struct tkl_stat not_unwound = {
    "perf_callers_unknown", TKL_INFO,
    "samples that have their innermost function alone: see perf_sample.unwind_error"};

struct place {
    int64_t mapping_id;
    uint64_t rel_pc;
    const struct tkl_perf_binary *binary; // NULL unless it is open
    uint64_t address;                     // in it, of the instruction at work
    bool is_calling, has_rule;
};

struct stack {
    size_t count;
    const char *error; // in Perfetto's words
    struct place places[MOST_FRAMES];
};

void tkl_perf_samples_deinit(struct tkl_perf_samples *samples)
{
    tkl_unwind_cache_deinit(&samples->rules);
    tkl_perf_binaries_deinit(&samples->binaries);
    free(samples->binary_of.items);
    tkl_map_deinit(&samples->frame_of);
}

void tkl_perf_samples_map(struct tkl_perf_samples *samples, const struct tkl_address_space *space,
                          const struct tkl_perf_mmap *mmap)
{
    uint64_t rel_pc;
    int64_t id = tkl_address_space_find(space, mmap->start, &rel_pc);
    if (id != TKL_NONE &&
        tkl_builder_allocated(samples->builder,
                              tkl_array_extend(&samples->binary_of, (size_t)id + 1)))
        samples->binary_of.items[id] = tkl_perf_binaries_find(&samples->binaries, mmap);
}

// False while its file is being read.
static bool locate(struct tkl_perf_samples *samples, const struct tkl_address_space *space,
                   const struct tkl_unwind_frame *frame, struct place *place)
{
    *place = (struct place){.is_calling = frame->is_calling};
    uint64_t pc = frame->registers[TKL_UNWIND_PC] - frame->is_calling;
    int64_t id = place->mapping_id = tkl_address_space_find(space, pc, &place->rel_pc);
    struct tkl_perf_binary *binary =
        (uint64_t)id < samples->binary_of.count ? samples->binary_of.items[id] : NULL;
    if (binary && !tkl_perf_binaries_read(&samples->binaries, binary))
        return false;
    if (!binary || !binary->is_open)
        return true;
    struct tkl_mapping *mapping = tkl_builder_row(samples->builder, TKL_KIND_MAPPING, id);
    if (!mapping->build_id) // so that --symbols can name what a stripped file does not
        mapping->build_id = tkl_builder_build_id(samples->builder, binary->code.build_id);
    place->binary = binary;
    place->address =
        tkl_elf_address_of(&binary->code, place->rel_pc, (uint64_t)mapping->exact_offset);
    return true;
}

static const char *obstacle_at(const struct place *place)
{
    return place->mapping_id == TKL_NONE  ? "invalid_map"
           : !place->binary               ? "invalid_elf"
           : !place->binary->unwind_table ? "unwind_info"
                                          : NULL;
}

// The dynamic loader's first instructions, which call libraries' constructors, have no rules.
static bool is_entry_code(const struct place *place)
{
    uint64_t entry = place->binary->code.entry_address;
    return place->is_calling && entry && place->address - entry < ENTRY_CODE_BYTES;
}

// False while a file is being read.
static bool unwind(struct tkl_perf_samples *samples, const struct tkl_address_space *space,
                   const struct tkl_perf_record *sample, struct stack *stack)
{
    struct tkl_unwind_frame frame;
    bool is_supported = tkl_perf_read_frame(sample, &frame) && samples->binaries.wants_tables;
    stack->count = 0;
    stack->error = NULL;
    while (frame.registers[TKL_UNWIND_PC] && !stack->error) { // the kernel's own threads have none
        struct place *place = &stack->places[stack->count++];
        if (!locate(samples, space, &frame, place))
            return false;
        if ((stack->error = is_supported ? obstacle_at(place) : "unsupported"))
            break;
        enum tkl_unwind_step step =
            tkl_unwind(&samples->rules, place->binary->unwind_table, place->address, &frame);
        place->has_rule = step != TKL_UNWIND_NO_RULE;
        if (step == TKL_UNWIND_OUTERMOST || (!place->has_rule && is_entry_code(place)))
            break;
        stack->error = step == TKL_UNWIND_NO_RULE     ? "unwind_info"
                       : step == TKL_UNWIND_OFF_STACK ? "memory_invalid"
                       : stack->count == MOST_FRAMES  ? "max_frames_exceeded"
                                                      : NULL;
    }
    if (stack->error)
        stack->count = 1;
    return true;
}

// A stripped file's unwind table still says where its functions start. One byte further on is in
// the function for --symbols too, which takes a caller's address to be past its call.
static uint64_t unnamed_pc(const struct place *place)
{
    uint64_t start;
    if (place->has_rule && tkl_elf_start_before(&place->binary->code, place->address, &start))
        return place->rel_pc - (place->address - start) + 1;
    return place->rel_pc + place->is_calling;
}

// A function is one frame wherever in it the sample fell, so that a long run adds few new stacks.
static int64_t frame_at(struct tkl_perf_samples *samples, const struct place *place)
{
    struct tkl_builder *builder = samples->builder;
    const struct tkl_elf_function *function =
        place->binary ? tkl_elf_function_at(place->binary->symbols, place->address) : NULL;
    if (!function)
        return tkl_builder_stack_frame(builder, place->mapping_id, unnamed_pc(place), 0);
    uint64_t mapping = (uint64_t)place->mapping_id;
    int64_t id = (int64_t)tkl_map_get(&samples->frame_of, mapping, (uintptr_t)function) - 1;
    if (id != TKL_NONE)
        return id;
    tkl_name_id name = tkl_builder_intern_symbol(builder, function->symbol);
    id = tkl_builder_stack_frame(builder, place->mapping_id,
                                 place->rel_pc - (place->address - function->address), name);
    tkl_builder_allocated(
        builder, tkl_map_set(&samples->frame_of, mapping, (uintptr_t)function, (uint64_t)id + 1));
    return id;
}

static int64_t kernel_frame(struct tkl_builder *builder)
{
    tkl_name_id name = tkl_builder_intern_text(builder, "[kernel]");
    return tkl_builder_stack_frame(
        builder, tkl_builder_mapping(builder, &(struct tkl_mapping){.name = name}), 0, name);
}

bool tkl_perf_samples_add(struct tkl_perf_samples *samples, const struct tkl_address_space *space,
                          int64_t utid, const struct tkl_perf_record *sample)
{
    struct tkl_builder *builder = samples->builder;
    struct stack stack;
    if (!unwind(samples, space, sample, &stack))
        return false;
    bool is_user = (sample->misc & TKL_PERF_MODE_MASK) == TKL_PERF_MODE_USER;
    struct tkl_sample row = {sample->ts, utid, sample->cpu,
                             tkl_builder_intern_text(builder, is_user ? "user" : "kernel"),
                             TKL_NONE};
    // During an exec or an exit, the registers are of a program that is no longer mapped.
    if (!is_user && stack.count && stack.places[0].mapping_id == TKL_NONE)
        stack.count = 0;
    while (stack.count--)
        row.callsite_id = tkl_builder_callsite(builder, row.callsite_id,
                                               frame_at(samples, &stack.places[stack.count]));
    if (!is_user)
        row.callsite_id = tkl_builder_callsite(builder, row.callsite_id, kernel_frame(builder));
    if (stack.error) {
        row.unwind_error = tkl_builder_intern_text(builder, stack.error);
        tkl_builder_count(builder, &not_unwound, 1);
    }
    tkl_builder_sample(builder, &row);
    return true;
}
