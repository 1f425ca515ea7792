// Ids stay taken after an end, until the next start: a thread's last context switch and a process's
// last unloads come after the records of their ends.
#include "readers/etl/threads.h"

void tkl_etl_threads_deinit(struct tkl_etl_threads *threads)
{
    tkl_builder_allocated(threads->builder, !threads->text.failed);
    tkl_buffer_deinit(&threads->text);
}

static void set_text(struct tkl_etl_threads *threads, int64_t *cell,
                     const struct tkl_etl_value *value)
{
    if (value->bytes.size)
        *cell = tkl_builder_intern(threads->builder, tkl_etl_value_text(value, &threads->text));
}

void tkl_etl_process_add(struct tkl_etl_threads *threads, const struct tkl_etl_record *record,
                         const struct tkl_etl_fields *fields)
{
    struct tkl_builder *builder = threads->builder;
    int64_t pid = (int64_t)TKL_ETL_NUMBER(fields, ProcessId);
    int64_t upid = tkl_identify_process(builder, pid);
    struct tkl_process *process = tkl_builder_process(builder, upid);
    bool is_alive = record->opcode <= TKL_ETL_ALIVE_AT_END;
    if (!is_alive && process->name) // a defunct one, whose pid is another's
        return;
    if (record->opcode == TKL_ETL_START && process->name)
        process = tkl_builder_process(builder, tkl_process_started(builder, record->ts, pid));
    if (record->opcode == TKL_ETL_START)
        process->start_ts = record->ts;
    if (record->opcode == TKL_ETL_STOP)
        process->end_ts = record->ts;
    set_text(threads, &process->name, TKL_ETL_VALUE(fields, ImageFileName));
    set_text(threads, &process->cmdline, TKL_ETL_VALUE(fields, CommandLine));

    int64_t parent = tkl_find_process(builder, (int64_t)TKL_ETL_NUMBER(fields, ParentId));
    bool may_be_parent = tkl_builder_process(builder, parent)->start_ts <= process->start_ts;
    if (process->parent_upid == TKL_NONE && may_be_parent)
        process->parent_upid = parent;
}

// A thread may be named before its start: a merged file's header names the one that merged it.
static int64_t start_thread(struct tkl_etl_threads *threads, int64_t ts, int64_t pid, int64_t tid)
{
    struct tkl_builder *builder = threads->builder;
    struct tkl_thread known = *tkl_builder_thread(builder, tkl_identify_tid(threads->tids, tid));
    if (known.start_ts != TKL_NONE || known.end_ts != TKL_NONE ||
        (known.upid != TKL_NONE && known.upid != tkl_find_process(builder, pid)))
        return tkl_thread_started(builder, ts, pid, tid);
    int64_t utid = tkl_identify_thread(builder, pid, tid);
    tkl_builder_thread(builder, utid)->start_ts = ts;
    return utid;
}

void tkl_etl_thread_add(struct tkl_etl_threads *threads, const struct tkl_etl_record *record,
                        const struct tkl_etl_fields *fields)
{
    struct tkl_builder *builder = threads->builder;
    int64_t pid = (int64_t)TKL_ETL_NUMBER(fields, ProcessId);
    int64_t tid = (int64_t)TKL_ETL_NUMBER(fields, ThreadId);
    threads->are_announced = true;
    if (!tid)
        return;
    int64_t utid = record->opcode == TKL_ETL_START ? start_thread(threads, record->ts, pid, tid)
                                                   : tkl_identify_thread(builder, pid, tid);
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    if (record->opcode == TKL_ETL_STOP)
        thread->end_ts = record->ts;
    set_text(threads, &thread->name, TKL_ETL_VALUE(fields, ThreadName));
}

bool tkl_etl_process_start_read(struct tkl_etl_fields *fields, const struct tkl_etl_record *record)
{
    return record->form == TKL_ETL_KERNEL && record->id == TKL_ETL_HOOK(PROCESS, TKL_ETL_START) &&
           tkl_etl_fields_read(fields, tkl_etl_layout_of(record), record, tkl_etl_payload(record));
}

int64_t tkl_etl_utid(struct tkl_etl_threads *threads, uint32_t pid, uint32_t tid)
{
    if (tid == TKL_ETL_NO_ID)
        return TKL_NONE;
    int64_t utid = tkl_identify_tid(threads->tids, tid);
    // The idle process has only thread 0. Merging gives its pid to the events of kernel images.
    if (!tid || !pid || pid == TKL_ETL_NO_ID)
        return utid;
    // A driver's event has the pid of whichever process its thread is attached to.
    int64_t upid = tkl_builder_thread(threads->builder, utid)->upid;
    bool is_settled = upid != TKL_NONE && (threads->are_announced ||
                                           tkl_builder_process(threads->builder, upid)->pid == pid);
    return is_settled ? utid : tkl_identify_thread(threads->builder, pid, tid);
}
