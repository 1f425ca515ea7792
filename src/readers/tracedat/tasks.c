// The lists of task names and of TGIDs.
#include "model/identity.h"
#include "readers/tracedat/file.h"

// Maps each line's tid to the offset of what follows it.
static bool index_tasks(struct tkl_map *index, const struct tkl_buffer *list, unsigned kind)
{
    bool ok = true;
    for (struct tkl_str text = tkl_buffer_str(list), line; ok && text.size;
         text = tkl_str_skip(text, line.size + 1)) {
        line = tkl_str_until(text, '\n');
        size_t start = list->size - text.size + tkl_str_until(line, ' ').size + 1;
        ok = tkl_map_set(index, kind, (uint64_t)tkl_kernel_number(line), start);
    }
    return ok;
}

static struct tkl_str look_up(const struct tkl_map *index, const struct tkl_buffer *list,
                              unsigned kind, int64_t tid)
{
    size_t start = tkl_map_get(index, kind, (uint64_t)tid);
    return start ? tkl_str_until(tkl_str_skip(tkl_buffer_str(list), start), '\n') : TKL_STR("");
}

void tkl_tracedat_name_tasks(struct tkl_tracedat *dat)
{
    enum {
        COMM,
        TGID
    };
    struct tkl_builder *builder = dat->builder;
    struct tkl_map index = {0};
    tkl_builder_allocated(builder, index_tasks(&index, &dat->comms, COMM) &&
                                       index_tasks(&index, &dat->tgids, TGID));
    for (size_t utid = 1; utid < tkl_builder_row_count(builder, TKL_KIND_THREAD); utid++) {
        struct tkl_thread thread = *tkl_builder_thread(builder, (int64_t)utid);
        int64_t pid = tkl_kernel_number(look_up(&index, &dat->tgids, TGID, thread.tid));
        if (thread.upid == TKL_NONE && pid > 0)
            thread.upid = tkl_identify_process(builder, pid);
        struct tkl_str comm = look_up(&index, &dat->comms, COMM, thread.tid);
        if (!thread.name && comm.size)
            thread.name = tkl_builder_intern(builder, comm);
        *tkl_builder_thread(builder, (int64_t)utid) = thread;
        struct tkl_process *process = tkl_builder_process(builder, thread.upid);
        comm = look_up(&index, &dat->comms, COMM, process->pid);
        if (!process->name && comm.size)
            process->name = tkl_builder_intern(builder, comm);
    }
    tkl_map_deinit(&index);
}
