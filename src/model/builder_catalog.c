// A builder's catalog tables.
#include "model/builder_state.h"

// What `ids` is keyed by, beside a name or an id.
enum role {
    THREAD_TRACK,
    METADATA_ROW,
    EVENT_TYPE_ROW,
    COUNTER_TRACK, // plus 1 + the upid
};

size_t tkl_builder_row_count(const struct tkl_builder *builder, enum tkl_kind kind)
{
    return builder->trace->tables[kind].count;
}

int64_t tkl_builder_add(struct tkl_builder *builder, enum tkl_kind kind)
{
    return tkl_trace_add_row(builder->trace, kind)
               ? (int64_t)tkl_builder_row_count(builder, kind) - 1
               : TKL_NONE;
}

void *tkl_builder_row(struct tkl_builder *builder, enum tkl_kind kind, int64_t id)
{
    const struct tkl_schema *schema = tkl_schema_of(kind);
    if ((uint64_t)id < tkl_builder_row_count(builder, kind))
        return builder->trace->tables[kind].cells.items + (size_t)id * schema->column_count;
    for (size_t i = 0; i < schema->column_count; i++)
        builder->nowhere[i] = tkl_column_default(&schema->columns[i]);
    return builder->nowhere;
}

int64_t tkl_builder_add_process(struct tkl_builder *builder, int64_t pid)
{
    int64_t upid = tkl_builder_add(builder, TKL_KIND_PROCESS);
    tkl_builder_process(builder, upid)->pid = pid;
    return upid;
}

int64_t tkl_builder_add_thread(struct tkl_builder *builder, int64_t upid, int64_t tid)
{
    int64_t utid = tkl_builder_add(builder, TKL_KIND_THREAD);
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    thread->upid = upid;
    thread->tid = tid;
    return utid;
}

int64_t tkl_builder_add_track(struct tkl_builder *builder, const char *type, tkl_name_id name)
{
    tkl_name_id type_name = tkl_builder_intern_text(builder, type);
    int64_t id = tkl_builder_add(builder, TKL_KIND_TRACK);
    struct tkl_track *track = tkl_builder_track(builder, id);
    track->type = type_name;
    track->name = name;
    return id;
}

static int64_t recall(const struct tkl_builder *builder, int64_t role, int64_t key)
{
    return (int64_t)tkl_map_get(&builder->ids, (uint64_t)role, (uint64_t)key) - 1;
}

static int64_t remember(struct tkl_builder *builder, int64_t role, int64_t key, int64_t id)
{
    tkl_builder_allocated(
        builder, tkl_map_set(&builder->ids, (uint64_t)role, (uint64_t)key, (uint64_t)id + 1));
    return id;
}

int64_t tkl_builder_add_thread_track(struct tkl_builder *builder, int64_t utid)
{
    int64_t id = tkl_builder_add_track(builder, "thread_execution", 0);
    tkl_builder_track(builder, id)->utid = utid;
    return id;
}

int64_t tkl_builder_thread_track(struct tkl_builder *builder, int64_t utid)
{
    int64_t id = recall(builder, THREAD_TRACK, utid);
    if (id != TKL_NONE)
        return id;
    return remember(builder, THREAD_TRACK, utid, tkl_builder_add_thread_track(builder, utid));
}

int64_t tkl_builder_counter_track(struct tkl_builder *builder, int64_t upid, tkl_name_id name)
{
    int64_t id = recall(builder, COUNTER_TRACK + 1 + upid, name);
    if (id != TKL_NONE)
        return id;
    id = tkl_builder_add_track(builder, "counter", name);
    tkl_builder_track(builder, id)->is_counter = true;
    tkl_builder_track(builder, id)->upid = upid;
    return remember(builder, COUNTER_TRACK + 1 + upid, name, id);
}

static void *named_row(struct tkl_builder *builder, enum role role, enum tkl_kind kind,
                       tkl_name_id name)
{
    int64_t id = recall(builder, role, name);
    if (id == TKL_NONE)
        id = remember(builder, role, name, tkl_builder_add(builder, kind));
    return tkl_builder_row(builder, kind, id);
}

void tkl_builder_set_metadata(struct tkl_builder *builder, const char *name, struct tkl_str value)
{
    tkl_name_id key = tkl_builder_intern_text(builder, name);
    struct tkl_metadata row = {key, tkl_builder_intern(builder, value)};
    *(struct tkl_metadata *)named_row(builder, METADATA_ROW, TKL_KIND_METADATA, key) = row;
}

void tkl_builder_count_records(struct tkl_builder *builder, tkl_name_id name, int64_t count)
{
    struct tkl_event_type *row = named_row(builder, EVENT_TYPE_ROW, TKL_KIND_EVENT_TYPE, name);
    row->name = name;
    row->count += count;
}
