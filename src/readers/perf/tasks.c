#include "readers/perf/tasks.h"

#include "model/identity.h"

// In a call chain these are not addresses: they say whose addresses follow.
#define FIRST_CONTEXT ((uint64_t)-4095)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_DEFERRED ((uint64_t)-640) // no addresses, but the key of a later record

// Forks copy mappings, which without a limit could take the square of a file's size.
enum {
    INHERITED_AT_LEAST = 1 << 20,
    INHERITED_PER_RECORD = 64,
};

static const struct tkl_stat not_inherited = {
    "perf_mappings_not_inherited", TKL_DATA_LOSS,
    "forked processes left without their parent's mappings, of which there were too many"};

enum life {
    UNSEEN,
    ALIVE,
    EXITED,
};

struct tkl_perf_process {
    struct tkl_address_space space;
    size_t live_threads;
};

void tkl_perf_tasks_init(struct tkl_perf_tasks *tasks, const struct tkl_perf_header *header,
                         struct tkl_linux *kernel, size_t record_count)
{
    struct tkl_builder *builder = header->builder;
    *tasks = (struct tkl_perf_tasks){builder, header, kernel, {builder}, {builder}, {builder}};
    tasks->may_inherit = INHERITED_AT_LEAST + INHERITED_PER_RECORD * record_count;
}

void tkl_perf_tasks_deinit(struct tkl_perf_tasks *tasks)
{
    for (size_t i = 0; i < tasks->processes.count; i++)
        tkl_address_space_deinit(&tasks->processes.items[i].space);
    free(tasks->processes.items);
    free(tasks->lives.items);
    tkl_map_deinit(&tasks->first_rows);
    tkl_address_space_deinit(&tasks->kernel_space);
    tkl_address_space_deinit(&tasks->unknown_space);
    tkl_perf_modules_deinit(&tasks->modules);
}

// The first row that had this id of the system's.
static int64_t first_row(struct tkl_perf_tasks *tasks, enum tkl_kind kind, int64_t id, int64_t row)
{
    uint64_t first = tkl_map_get(&tasks->first_rows, kind, (uint64_t)id);
    if (!first)
        tkl_builder_allocated(
            tasks->builder, tkl_map_set(&tasks->first_rows, kind, (uint64_t)id, (uint64_t)row + 1));
    return first ? (int64_t)first - 1 : row;
}

// NULL if the thread is in none. Valid until another process is met.
static struct tkl_perf_process *process_of(struct tkl_perf_tasks *tasks, int64_t utid)
{
    int64_t upid = utid == TKL_NONE ? TKL_NONE : tkl_builder_thread(tasks->builder, utid)->upid;
    if (upid == TKL_NONE)
        return NULL;
    if (tasks->is_live)
        upid = first_row(tasks, TKL_KIND_PROCESS, tkl_builder_process(tasks->builder, upid)->pid,
                         upid);
    if (TKL_UNLIKELY(!tkl_array_extend(&tasks->processes, (size_t)upid + 1))) {
        tkl_builder_allocated(tasks->builder, false);
        return NULL;
    }
    struct tkl_perf_process *process = &tasks->processes.items[upid];
    process->space.builder = tasks->builder;
    return process;
}

static void forget_mappings(struct tkl_perf_process *process)
{
    tkl_address_space_deinit(&process->space);
    process->space = (struct tkl_address_space){0};
}

static size_t place_of_life(struct tkl_perf_tasks *tasks, int64_t utid)
{
    if (!tasks->is_live)
        return (size_t)utid;
    int64_t tid = tkl_builder_thread(tasks->builder, utid)->tid;
    return (size_t)first_row(tasks, TKL_KIND_THREAD, tid, utid);
}

static enum life life_of(struct tkl_perf_tasks *tasks, int64_t utid)
{
    size_t place = place_of_life(tasks, utid);
    return place < tasks->lives.count ? tasks->lives.items[place] : UNSEEN;
}

static void set_life(struct tkl_perf_tasks *tasks, int64_t utid, enum life life)
{
    struct tkl_perf_process *process = process_of(tasks, utid);
    size_t place = place_of_life(tasks, utid);
    if (!process ||
        !tkl_builder_allocated(tasks->builder, tkl_array_extend(&tasks->lives, place + 1)))
        return;
    process->live_threads += (size_t)((life == ALIVE) - (life_of(tasks, utid) == ALIVE));
    tasks->lives.items[place] = (uint8_t)life;
}

int64_t tkl_perf_thread(struct tkl_perf_tasks *tasks, int64_t pid, int64_t tid)
{
    int64_t utid = tkl_identify_thread(tasks->builder, tid ? pid : TKL_NONE, tid);
    if (TKL_UNLIKELY(life_of(tasks, utid) == UNSEEN))
        set_life(tasks, utid, ALIVE);
    return utid;
}

static int64_t read_thread(struct tkl_perf_tasks *tasks, struct tkl_cursor *in)
{
    int64_t pid = tkl_perf_read_id(in);
    int64_t tid = tkl_perf_read_id(in);
    return in->failed ? TKL_NONE : tkl_perf_thread(tasks, pid, tid);
}

bool tkl_perf_comm(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record)
{
    struct tkl_cursor in = record->body;
    int64_t utid = read_thread(tasks, &in);
    struct tkl_perf_process *process = process_of(tasks, utid);
    if (!process)
        return !in.failed;
    if (record->misc & TKL_PERF_COMM_IS_EXEC) {
        forget_mappings(process);
        set_life(tasks, utid, ALIVE); // another thread's exec ends the main one, and takes its id
        tkl_builder_thread(tasks->builder, utid)->end_ts = TKL_NONE;
    }
    tkl_linux_thread(tasks->kernel, tkl_builder_thread(tasks->builder, utid)->tid,
                     tkl_builder_intern(tasks->builder, tkl_perf_read_text(&in)));
    return true;
}

static void inherit_mappings(struct tkl_perf_tasks *tasks, int64_t utid, int64_t parent_utid)
{
    if (!process_of(tasks, parent_utid))
        return;
    struct tkl_perf_process *child = process_of(tasks, utid);
    const struct tkl_perf_process *parent = process_of(tasks, parent_utid);
    size_t count = parent->space.mapping_at.count;
    if (count > tasks->may_inherit) {
        tkl_builder_count(tasks->builder, &not_inherited, 1);
    } else if (child && child != parent) {
        tasks->may_inherit -= count;
        tkl_address_space_inherit(&child->space, &parent->space);
    }
}

bool tkl_perf_fork(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record)
{
    struct tkl_builder *builder = tasks->builder;
    struct tkl_perf_family family;
    if (!tkl_perf_read_family(record, &family))
        return false;
    // perf describes the tasks that it finds running as forks with no time.
    bool is_new = record->ts != 0;
    int64_t parent = tkl_perf_thread(tasks, family.parent_pid, family.parent_tid);
    if (is_new)
        tkl_thread_started(builder, record->ts, family.pid, family.tid);
    int64_t utid = tkl_perf_thread(tasks, family.pid, family.tid);
    if (utid <= TKL_IDLE)
        return true;
    struct tkl_thread creator = *tkl_builder_thread(builder, parent);
    if (is_new) {
        set_life(tasks, utid, ALIVE);
        tkl_linux_thread(tasks->kernel, family.tid, (tkl_name_id)creator.name);
    }
    if (family.pid == family.parent_pid)
        return true;
    tkl_builder_process(builder, tkl_builder_thread(builder, utid)->upid)->parent_upid =
        creator.upid;
    if (is_new)
        inherit_mappings(tasks, utid, parent);
    return true;
}

// The thread keeps its id until a fork takes it: it is still sampled and switched as it dies.
bool tkl_perf_exit(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record)
{
    struct tkl_perf_family family;
    if (!tkl_perf_read_family(record, &family))
        return false;
    int64_t utid = tkl_perf_thread(tasks, family.pid, family.tid);
    struct tkl_perf_process *process = process_of(tasks, utid);
    if (utid == TKL_IDLE || !process || !record->ts)
        return true;
    set_life(tasks, utid, EXITED);
    struct tkl_thread *thread = tkl_builder_thread(tasks->builder, utid);
    thread->end_ts = record->ts;
    if (!process->live_threads) {
        tkl_builder_process(tasks->builder, thread->upid)->end_ts = record->ts;
        forget_mappings(process);
    }
    return true;
}

static struct tkl_mapping range_of(const struct tkl_perf_mmap *mmap)
{
    return (struct tkl_mapping){.start = (int64_t)mmap->start,
                                .end =
                                    (int64_t)(mmap->start + TKL_MIN(mmap->length, ~mmap->start))};
}

// It gets no build id, since its addresses are not those of any file.
static void map_in_kernel(struct tkl_perf_tasks *tasks, const struct tkl_perf_mmap *mmap)
{
    struct tkl_str kernel = TKL_STR("[kernel.kallsyms]"); // and then the name of a symbol
    struct tkl_mapping mapping = range_of(mmap);
    mapping.name = tkl_builder_intern(tasks->builder,
                                      tkl_str_starts(mmap->path, kernel) ? kernel : mmap->path);
    tkl_address_space_map(&tasks->kernel_space, &mapping);
}

const struct tkl_address_space *tkl_perf_map_code(struct tkl_perf_tasks *tasks,
                                                  const struct tkl_perf_mmap *mmap)
{
    struct tkl_builder *builder = tasks->builder;
    struct tkl_mapping mapping = range_of(mmap);
    tkl_name_id name = tkl_builder_intern(builder, mmap->path);
    mapping.name = name;
    mapping.is_segment = !tkl_str_starts(mmap->path, TKL_STR("//anon"));
    mapping.exact_offset = mapping.is_segment ? (int64_t)mmap->offset : 0;
    mapping.build_id = mmap->file.build_id.size
                           ? tkl_builder_build_id(builder, mmap->file.build_id)
                           : (int64_t)tkl_map_get(&tasks->header->build_id_of_path, name, 0);
    if (!mapping.build_id)
        tkl_perf_modules_note(&tasks->modules, name, &mmap->file);
    struct tkl_perf_process *process =
        process_of(tasks, tkl_perf_thread(tasks, mmap->pid, mmap->tid));
    if (!process)
        return NULL;
    tkl_address_space_map(&process->space, &mapping);
    return &process->space;
}

bool tkl_perf_mmap(struct tkl_perf_tasks *tasks, const struct tkl_perf_record *record)
{
    struct tkl_perf_mmap mmap;
    if (!tkl_perf_read_mmap(record, &mmap))
        return false;
    unsigned mode = record->misc & TKL_PERF_MMAP_IS_DATA ? 0 : record->misc & TKL_PERF_MODE_MASK;
    if (mode == TKL_PERF_MODE_KERNEL)
        map_in_kernel(tasks, &mmap);
    else if (mode == TKL_PERF_MODE_USER)
        tkl_perf_map_code(tasks, &mmap);
    return true;
}

const struct tkl_address_space *tkl_perf_space(struct tkl_perf_tasks *tasks, int64_t utid)
{
    const struct tkl_perf_process *process = process_of(tasks, utid);
    return process ? &process->space : &tasks->unknown_space;
}

static int64_t add_frames(struct tkl_perf_tasks *tasks, int64_t utid, uint64_t context,
                          int64_t callsite, struct tkl_str addresses)
{
    if (!addresses.size || context == CONTEXT_DEFERRED)
        return callsite;
    struct tkl_perf_process *process = context == CONTEXT_USER ? process_of(tasks, utid) : NULL;
    struct tkl_address_space *space = process                     ? &process->space
                                      : context == CONTEXT_KERNEL ? &tasks->kernel_space
                                                                  : &tasks->unknown_space;
    return tkl_address_space_extend(space, callsite, addresses, sizeof(uint64_t));
}

int64_t tkl_perf_callsite(struct tkl_perf_tasks *tasks, int64_t utid,
                          const struct tkl_perf_record *sample)
{
    unsigned mode = sample->misc & TKL_PERF_MODE_MASK;
    uint64_t own_context = mode == TKL_PERF_MODE_KERNEL ? CONTEXT_KERNEL
                           : mode == TKL_PERF_MODE_USER ? CONTEXT_USER
                                                        : FIRST_CONTEXT;
    // From the outermost frame in, one context at a time.
    struct tkl_str chain = sample->chain;
    int64_t callsite = TKL_NONE;
    uint64_t innermost_context = 0;
    while (chain.size) {
        size_t start = chain.size;
        while (start && tkl_load(chain.data + start - 8, 8) < FIRST_CONTEXT)
            start -= 8;
        uint64_t context = start ? tkl_load(chain.data + start - 8, 8) : own_context;
        if (start < chain.size)
            innermost_context = context;
        callsite = add_frames(tasks, utid, context, callsite, tkl_str_skip(chain, start));
        chain.size = start ? start - 8 : 0;
    }
    // The chain may leave out the side that the sample fell in, or there may be none.
    if (innermost_context == own_context || !(sample->event->sample_type & TKL_PERF_HAS_IP))
        return callsite;
    return add_frames(tasks, utid, own_context, callsite,
                      (struct tkl_str){(const char *)&sample->ip, sizeof sample->ip});
}
