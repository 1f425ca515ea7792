// `Memory`: the live bytes of each root heap, in all and by tag. Only live blocks are remembered.
#include "readers/utrace/analyzers/tallies.h"

static const struct tkl_stat unknown_frees = {
    "utrace_frees_of_unknown_blocks", TKL_INFO,
    "frees of memory whose allocation is not in the trace, as after a late connection"};

// A route's id is the root heap of the events that name none, plus REALLOCATES.
enum {
    SYSTEM,
    VIDEO,
    REALLOCATES
};

enum {
    ADDRESS,
    HEAP
};

// A tally's `id` is the root heap, and its `part` a tag or ALL_TAGS.
#define ALL_TAGS (UINT64_C(1) << 32)
// Added to the root heap of a block that is a heap itself: the blocks within it count instead.
#define IS_HEAP (UINT64_C(1) << 32)
// A block is one number: its tally's index + 1, above its size.
#define SIZE_BITS 40
#define MAX_SIZE ((UINT64_C(1) << SIZE_BITS) - 1)

struct thread {
    TKL_ARRAY(uint32_t) tags; // of its open scopes
    bool is_reallocating;
    uint32_t freed_tag;
};

struct memory {
    struct tkl_utrace_import *import;
    struct tkl_map blocks; // address, root heap -> block
    struct tkl_map tag_names, heap_names;
    struct tkl_map roots;             // heap -> its root + 1
    TKL_ARRAY(struct thread) threads; // by id
    TKL_ARRAY(size_t) changed;        // indexes of tallies
    unsigned size_shift;
    int64_t marker_ts, unknown_frees;
};

static bool allocated(struct memory *memory, bool ok)
{
    return ok || tkl_builder_allocated(memory->import->builder, false);
}

static struct thread *thread_of(struct memory *memory, const struct tkl_utrace_event *event)
{
    return allocated(memory, tkl_array_extend(&memory->threads, event->thread + 1))
               ? &memory->threads.items[event->thread]
               : NULL;
}

static uint32_t current_tag(const struct thread *thread)
{
    return thread->tags.count ? thread->tags.items[thread->tags.count - 1] : 0;
}

static struct tkl_utrace_tally *tally_of(struct memory *memory, uint64_t block)
{
    return &memory->import->tallies->all.items[(block >> SIZE_BITS) - 1];
}

static uint32_t root_of(const struct memory *memory, uint64_t heap)
{
    uint64_t root = tkl_map_get(&memory->roots, heap, 0);
    return (uint32_t)(root ? root - 1 : heap);
}

static bool change(struct memory *memory, struct tkl_utrace_tally *tally, double bytes)
{
    if (!tally)
        return false;
    tally->value += bytes;
    size_t index = (size_t)(tally - memory->import->tallies->all.items);
    if (!tally->is_listed)
        tally->is_listed = allocated(memory, tkl_array_push(&memory->changed, index));
    return tally->is_listed;
}

// `sign` is 1 or -1. A block of 0 is none.
static bool count_block(struct memory *memory, uint64_t block, int sign)
{
    if (!block)
        return true;
    struct tkl_utrace_tally *tally = tally_of(memory, block);
    double bytes = sign * (double)(block & MAX_SIZE);
    return change(memory, tally, bytes) &&
           change(memory,
                  tkl_utrace_tally(memory->import->tallies, TKL_UTRACE_TALLY_MEMORY, tally->id,
                                   ALL_TAGS),
                  bytes);
}

// Puts `block` in the place of whichever is there, and returns that one.
static uint64_t replace(struct memory *memory, uint64_t address, uint64_t heap, uint64_t block)
{
    uint64_t old = tkl_map_get(&memory->blocks, address, heap);
    if (allocated(memory, tkl_map_set(&memory->blocks, address, heap, block)) && heap < IS_HEAP) {
        count_block(memory, old, -1);
        count_block(memory, block, 1);
    }
    return old;
}

static uint32_t heap_in(const struct tkl_utrace_event *event)
{
    return event->fields[HEAP] ? (uint32_t)tkl_utrace_uint_at(event, HEAP)
                               : (uint32_t)event->route % REALLOCATES;
}

static bool on_alloc(void *context, const struct tkl_utrace_event *event)
{
    enum {
        SIZE = HEAP + 1,
        SIZE_LOWER
    };
    struct memory *memory = context;
    struct tkl_utrace_tallies *tallies = memory->import->tallies;
    struct thread *thread = thread_of(memory, event);
    if (!thread)
        return false;
    uint32_t heap = heap_in(event), tag = current_tag(thread);
    if (event->route >= REALLOCATES && thread->is_reallocating)
        tag = thread->freed_tag;
    thread->is_reallocating &= event->route < REALLOCATES;
    struct tkl_utrace_tally *tally = tkl_utrace_tally(tallies, TKL_UTRACE_TALLY_MEMORY, heap, tag);
    if (!tally || !allocated(memory, tallies->all.count <= UINT64_MAX >> SIZE_BITS))
        return false;
    uint64_t size = tkl_utrace_uint_at(event, SIZE) << memory->size_shift |
                    (tkl_utrace_uint_at(event, SIZE_LOWER) & ((1u << memory->size_shift) - 1));
    uint64_t address = tkl_utrace_uint_at(event, ADDRESS);
    if (address) // else it failed
        replace(memory, address, heap,
                (uint64_t)(tally - tallies->all.items + 1) << SIZE_BITS | TKL_MIN(size, MAX_SIZE));
    return true;
}

static bool on_free(void *context, const struct tkl_utrace_event *event)
{
    enum {
        PACKED = HEAP + 1, // in early releases: the root heap in the address's top bits
        PACKED_SHIFT = 60
    };
    struct memory *memory = context;
    uint64_t address = tkl_utrace_uint_at(event, ADDRESS), heap = heap_in(event);
    if (event->fields[PACKED]) {
        heap = tkl_utrace_uint_at(event, PACKED) >> PACKED_SHIFT;
        address = tkl_utrace_uint_at(event, PACKED) - (heap << PACKED_SHIFT);
    }
    uint64_t block = replace(memory, address, heap, 0);
    if (!block)
        block = replace(memory, address, heap + IS_HEAP, 0);
    memory->unknown_frees += address && !block;
    struct thread *thread = event->route >= REALLOCATES ? thread_of(memory, event) : NULL;
    if (thread) {
        thread->is_reallocating = block != 0;
        thread->freed_tag = block ? (uint32_t)tally_of(memory, block)->part : 0;
    }
    return true;
}

// The route's id is whether the block becomes a heap, or stops being one.
static bool on_heap_mark(void *context, const struct tkl_utrace_event *event)
{
    struct memory *memory = context;
    uint64_t address = tkl_utrace_uint_at(event, ADDRESS);
    uint64_t from = root_of(memory, tkl_utrace_uint_at(event, HEAP)) + (event->route ? 0 : IS_HEAP);
    uint64_t block = replace(memory, address, from, 0);
    if (block)
        replace(memory, address, from ^ IS_HEAP, block);
    return true;
}

// The route's id is whether the scope takes the tag of a block, rather than naming one.
static bool on_scope(void *context, const struct tkl_utrace_event *event)
{
    struct memory *memory = context;
    struct thread *thread = thread_of(memory, event);
    if (!thread)
        return false;
    if (event->style == TKL_UTRACE_LEAVE) {
        thread->tags.count -= thread->tags.count > 0;
        return true;
    }
    uint64_t tag = tkl_utrace_uint_at(event, 0);
    if (event->route) {
        uint64_t block = tkl_map_get(&memory->blocks, tag, SYSTEM);
        tag = block ? tally_of(memory, block)->part : current_tag(thread);
    }
    return allocated(memory, tkl_array_push(&thread->tags, (uint32_t)tag));
}

// Allocations have no time but that of the marker before them.
static void write_changes(struct memory *memory)
{
    struct tkl_utrace_tallies *tallies = memory->import->tallies;
    for (size_t i = 0; i < memory->changed.count; i++) {
        struct tkl_utrace_tally *tally = &tallies->all.items[memory->changed.items[i]];
        tkl_utrace_tally_write(tallies, tally, memory->marker_ts);
        tally->is_listed = false;
    }
    memory->changed.count = 0;
}

static bool on_marker(void *context, const struct tkl_utrace_event *event)
{
    struct memory *memory = context;
    int64_t ts = tkl_utrace_ts_at(event, 0);
    if (ts > memory->marker_ts) {
        write_changes(memory);
        memory->marker_ts = ts;
    }
    return true;
}

static bool on_init(void *context, const struct tkl_utrace_event *event)
{
    struct memory *memory = context;
    memory->size_shift = (unsigned)TKL_MIN(tkl_utrace_uint_at(event, 0), 8);
    return true;
}

static bool on_tag_spec(void *context, const struct tkl_utrace_event *event)
{
    struct memory *memory = context;
    return tkl_utrace_note_name(memory->import, &memory->tag_names,
                                (uint32_t)tkl_utrace_uint_at(event, 0),
                                tkl_utrace_text_at(event, 1));
}

static bool on_heap_spec(void *context, const struct tkl_utrace_event *event)
{
    enum {
        ID,
        PARENT,
        NAME
    };
    struct memory *memory = context;
    uint32_t heap = (uint32_t)tkl_utrace_uint_at(event, ID);
    int64_t parent = tkl_utrace_int(tkl_utrace_value_at(event, PARENT)); // all ones for a root
    uint64_t root = parent < 0 || heap <= VIDEO ? heap : root_of(memory, (uint64_t)parent);
    return allocated(memory, tkl_map_set(&memory->roots, heap, 0, root + 1)) &&
           tkl_utrace_note_name(memory->import, &memory->heap_names, heap,
                                tkl_utrace_text_at(event, NAME));
}

// The scopes that were open at a gap get no leaves.
static void on_warning(void *context, const struct tkl_utrace_warning *warning)
{
    struct memory *memory = context;
    if (warning->thread < memory->threads.count)
        memory->threads.items[warning->thread].tags.count = 0;
}

static struct tkl_str name_in(struct tkl_builder *builder, const struct tkl_map *names, uint64_t id,
                              const char *usual, const char *noun)
{
    tkl_name_id name = (tkl_name_id)tkl_map_get(names, id, 0);
    if (!name && usual)
        return tkl_str_of(usual);
    if (!name)
        name = tkl_builder_intern_printf(builder, "<unknown %s %u>", noun, (unsigned)id);
    return tkl_builder_text(builder, name);
}

static void name_tally(struct memory *memory, struct tkl_utrace_tally *tally)
{
    static const char *const heaps[] = {"System memory", "Video memory"};
    struct tkl_builder *builder = memory->import->builder;
    struct tkl_str heap = name_in(builder, &memory->heap_names, tally->id,
                                  tally->id <= VIDEO ? heaps[tally->id] : NULL, "heap");
    tally->unit = "bytes";
    if (tally->part == ALL_TAGS) {
        tally->name = tkl_builder_intern(builder, heap);
        return;
    }
    struct tkl_str tag =
        name_in(builder, &memory->tag_names, tally->part, tally->part ? NULL : "Untagged", "tag");
    tally->name =
        tkl_builder_intern_printf(builder, "%.*s/%.*s", TKL_STR_ARGS(heap), TKL_STR_ARGS(tag));
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct memory *memory = context;
    struct tkl_utrace_tallies *tallies = memory->import->tallies;
    write_changes(memory);
    for (size_t i = 0; tallies && i < tallies->all.count; i++)
        if (tallies->all.items[i].kind == TKL_UTRACE_TALLY_MEMORY)
            name_tally(memory, &tallies->all.items[i]);
    if (memory->unknown_frees)
        tkl_builder_count(memory->import->builder, &unknown_frees, memory->unknown_frees);
    for (size_t i = 0; i < memory->threads.count; i++)
        free(memory->threads.items[i].tags.items);
    free(memory->threads.items);
    free(memory->changed.items);
    tkl_map_deinit(&memory->blocks);
    tkl_map_deinit(&memory->tag_names);
    tkl_map_deinit(&memory->heap_names);
    tkl_map_deinit(&memory->roots);
}

// clang-format off
#define ALLOC(name, id) \
    {"Memory", name, on_alloc, {"Address", "RootHeap", "Size", "AlignmentPow2_SizeLower"}, id}
#define FREE(name, id) {"Memory", name, on_free, {"Address", "RootHeap", "Address_RootHeap"}, id}
#define FOR_EACH_HEAP(ROUTE, name, id) \
    ROUTE(name, id), ROUTE(name "System", id + SYSTEM), ROUTE(name "Video", id + VIDEO)
// clang-format on

static const struct tkl_utrace_route routes[] = {
    FOR_EACH_HEAP(ALLOC, "Alloc", 0),
    FOR_EACH_HEAP(ALLOC, "ReallocAlloc", REALLOCATES),
    FOR_EACH_HEAP(FREE, "Free", 0),
    FOR_EACH_HEAP(FREE, "ReallocFree", REALLOCATES),
    {"Memory", "HeapMarkAlloc", on_heap_mark, {"Address", "Heap"}, true},
    {"Memory", "HeapUnmarkAlloc", on_heap_mark, {"Address", "Heap"}, false},
    {"Memory", "MemoryScope", on_scope, {"Tag"}, false, TKL_UTRACE_SCOPED},
    {"Memory", "MemoryScopePtr", on_scope, {"Ptr"}, true, TKL_UTRACE_SCOPED},
    {"Memory", "Marker", on_marker, {"Cycle"}},
    {"Memory", "Init", on_init, {"SizeShift"}},
    {"Memory", "TagSpec", on_tag_spec, {"Tag", "Display"}},
    {"Memory", "HeapSpec", on_heap_spec, {"Id", "ParentId", "Name"}},
};

const struct tkl_utrace_importer tkl_utrace_memory_importer = {
    sizeof(struct memory),
    {TKL_UTRACE_ROUTES(routes), .on_warning = on_warning, .on_end = on_end},
};
