#include "readers/etl/focus.h"

#include "readers/etl/streams.h"

static void set(struct tkl_etl_focus *focus, struct tkl_map *map, int64_t a, int64_t b,
                int64_t value)
{
    tkl_builder_allocated(focus->threads->builder,
                          tkl_map_set(map, (uint64_t)a, (uint64_t)b, (uint64_t)value + 1));
}

// Or TKL_NONE.
static int64_t get(const struct tkl_map *map, int64_t a, int64_t b)
{
    return (int64_t)tkl_map_get(map, (uint64_t)a, (uint64_t)b) - 1;
}

// Each followed process is the last to have started with its pid by the time that it was met.
static void find_births(struct tkl_etl_focus *focus, const struct tkl_etl_file *file,
                        int64_t *born_ts)
{
    const struct tkl_etl_recording *recording = focus->recording;
    struct tkl_builder *builder = focus->threads->builder;
    int64_t last_ts = INT64_MIN;
    for (size_t i = 0; i < recording->followed.count; i++) {
        born_ts[i] = INT64_MIN;
        last_ts = TKL_MAX(last_ts, recording->followed.items[i].met_ts);
    }
    struct tkl_etl_streams streams = {file, builder, true};
    tkl_etl_streams_start(&streams);
    for (const struct tkl_etl_record *record;
         (record = tkl_etl_streams_next(&streams)) && record->ts <= last_ts;) {
        struct tkl_etl_fields fields;
        if (!tkl_etl_process_start_read(&fields, record))
            continue;
        for (size_t i = 0; i < recording->followed.count; i++) {
            const struct tkl_etl_followed *one = &recording->followed.items[i];
            if (record->ts <= one->met_ts && tkl_builder_process(builder, one->upid)->pid ==
                                                 (int64_t)TKL_ETL_NUMBER(&fields, ProcessId))
                born_ts[i] = record->ts;
        }
    }
    tkl_etl_streams_deinit(&streams);
}

static void queue_threads(struct tkl_etl_focus *focus)
{
    struct tkl_builder *builder = focus->threads->builder;
    for (int64_t utid = (int64_t)tkl_builder_row_count(builder, TKL_KIND_THREAD);
         --utid > TKL_IDLE;) {
        const struct tkl_thread *thread = tkl_builder_thread(builder, utid);
        set(focus, &focus->successor_of, utid, 0, get(&focus->waiting, thread->upid, thread->tid));
        set(focus, &focus->waiting, thread->upid, thread->tid, utid);
    }
}

void tkl_etl_focus_start(struct tkl_etl_focus *focus, const struct tkl_etl_file *file)
{
    const struct tkl_etl_recording *recording = focus->recording;
    struct tkl_builder *builder = focus->threads->builder;
    int64_t *born_ts = calloc(recording->followed.count + 1, sizeof *born_ts);
    tkl_builder_allocated(builder, born_ts);
    if (!born_ts)
        return;
    find_births(focus, file, born_ts);
    queue_threads(focus);
    tkl_identity_forget(builder);
    for (size_t i = 0; i < recording->followed.count; i++) {
        int64_t upid = recording->followed.items[i].upid;
        set(focus, &focus->members, upid, 0, true);
        if (born_ts[i] == INT64_MIN)
            tkl_identity_recall_process(builder, upid);
        else
            set(focus, &focus->born, tkl_builder_process(builder, upid)->pid, born_ts[i], upid);
    }
    free(born_ts);
}

void tkl_etl_focus_deinit(struct tkl_etl_focus *focus)
{
    tkl_map_deinit(&focus->born);
    tkl_map_deinit(&focus->members);
    tkl_map_deinit(&focus->waiting);
    tkl_map_deinit(&focus->successor_of);
}

static bool has_upid(const struct tkl_etl_focus *focus, int64_t upid)
{
    return get(&focus->members, upid, 0) != TKL_NONE;
}

bool tkl_etl_focus_has_pid(const struct tkl_etl_focus *focus, int64_t pid)
{
    return has_upid(focus, tkl_find_process(focus->threads->builder, pid));
}

bool tkl_etl_focus_has_tid(const struct tkl_etl_focus *focus, int64_t tid)
{
    int64_t utid = tkl_identify_tid(focus->threads->tids, tid);
    return has_upid(focus, tkl_builder_thread(focus->threads->builder, utid)->upid);
}

void tkl_etl_focus_process(struct tkl_etl_focus *focus, const struct tkl_etl_record *record,
                           const struct tkl_etl_fields *fields)
{
    struct tkl_builder *builder = focus->threads->builder;
    int64_t pid = (int64_t)TKL_ETL_NUMBER(fields, ProcessId);
    bool starts = record->opcode == TKL_ETL_START;
    int64_t upid = starts ? get(&focus->born, pid, record->ts) : TKL_NONE;
    // The probe's name for it is in UTF-8, and the kernel's is not.
    int64_t name =
        tkl_builder_process(builder, starts ? upid : tkl_find_process(builder, pid))->name;
    if (upid != TKL_NONE) {
        tkl_identity_recall_process(builder, upid);
        tkl_builder_process(builder, upid)->name = 0; // or it would pass for an earlier one
    }
    tkl_etl_process_add(focus->threads, record, fields);
    upid = tkl_find_process(builder, pid);
    if (name && has_upid(focus, upid))
        tkl_builder_process(builder, upid)->name = name;
    if (!tkl_etl_focus_is_narrow(focus))
        return;
    if (starts && tkl_etl_focus_has_pid(focus, (int64_t)TKL_ETL_NUMBER(fields, ParentId)))
        set(focus, &focus->members, upid, 0, true);
    if (!has_upid(focus, upid)) // it may hold secrets
        tkl_builder_process(builder, upid)->cmdline = 0;
}

void tkl_etl_focus_thread(struct tkl_etl_focus *focus, const struct tkl_etl_record *record,
                          const struct tkl_etl_fields *fields)
{
    struct tkl_builder *builder = focus->threads->builder;
    int64_t upid = tkl_find_process(builder, (int64_t)TKL_ETL_NUMBER(fields, ProcessId));
    int64_t tid = (int64_t)TKL_ETL_NUMBER(fields, ThreadId);
    int64_t utid = get(&focus->waiting, upid, tid);
    if (utid == TKL_NONE) {
        tkl_etl_thread_add(focus->threads, record, fields);
        return;
    }
    tkl_identity_recall_thread(builder, utid);
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    struct tkl_thread probed = *thread;
    thread->end_ts = TKL_NONE; // so that a start takes up this row
    tkl_etl_thread_add(focus->threads, record, fields);
    thread = tkl_builder_thread(builder, utid);
    thread->name = probed.name ? probed.name : thread->name;
    if (record->opcode != TKL_ETL_STOP)
        thread->end_ts = probed.end_ts;
    else
        set(focus, &focus->waiting, upid, tid, get(&focus->successor_of, utid, 0));
}
