#include "readers/json/import.h"

#include "base/decimal.h"
#include "model/identity.h"
#include "model/origin.h"
#include "readers/json/pipeline.h"

struct import {
    struct tkl_json_consumer consumer;
    struct tkl_builder *builder;
    struct tkl_phases phases;
    // An id + 1, by pid and tid or by pid and TKL_JSON_ABSENT. A word is its name's complement.
    struct tkl_map owners;
    struct tkl_buffer args;
    int64_t counts['~' + 1]; // by phase
};

static int64_t recall(const struct import *import, int64_t pid, int64_t tid)
{
    return (int64_t)tkl_map_get(&import->owners, (uint64_t)pid, (uint64_t)tid) - 1;
}

static int64_t remember(struct import *import, int64_t pid, int64_t tid, int64_t id)
{
    tkl_builder_allocated(import->builder, tkl_map_set(&import->owners, (uint64_t)pid,
                                                       (uint64_t)tid, (uint64_t)id + 1));
    return id;
}

// A process or thread that goes by a word has it as its name, and no number.
static int64_t process_of(struct import *import, int64_t pid)
{
    if (pid >= 0)
        return tkl_identify_process(import->builder, pid);
    int64_t upid = recall(import, pid, TKL_JSON_ABSENT);
    if (upid != TKL_NONE)
        return upid;
    upid = tkl_builder_add_process(import->builder, TKL_NONE);
    tkl_builder_process(import->builder, upid)->name = ~pid;
    return remember(import, pid, TKL_JSON_ABSENT, upid);
}

static TKL_COLD int64_t add_thread(struct import *import, int64_t pid, int64_t tid)
{
    if (pid >= 0 && tid >= 0)
        return tkl_identify_thread(import->builder, pid, tid);
    int64_t utid =
        tkl_builder_add_thread(import->builder, process_of(import, pid), TKL_MAX(tid, TKL_NONE));
    tkl_builder_thread(import->builder, utid)->name = tid < 0 ? ~tid : 0;
    return utid;
}

static int64_t resolve_owner(struct import *import, struct tkl_local_names *names, int64_t owner,
                             int64_t if_absent)
{
    if (TKL_LIKELY(owner >= 0))
        return owner;
    return owner == TKL_JSON_ABSENT
               ? if_absent
               : ~(int64_t)tkl_local_names_id(names, (tkl_local_name)~owner, import->builder);
}

static int64_t thread_of(struct import *import, struct tkl_local_names *names,
                         const struct tkl_json_event *event)
{
    int64_t pid = resolve_owner(import, names, event->pid, 0);
    int64_t tid = resolve_owner(import, names, event->tid, pid);
    int64_t utid = recall(import, pid, tid);
    return utid != TKL_NONE ? utid : remember(import, pid, tid, add_thread(import, pid, tid));
}

// The same arguments with the builder's names as keys, until the next call.
static struct tkl_str resolve_arguments(struct import *import, struct tkl_json_piece *piece,
                                        const struct tkl_json_event *event)
{
    struct tkl_cursor packed = tkl_cursor_of((struct tkl_str){
        (const char *)piece->arguments.packed.data + event->args_start, event->args_size});
    import->args.size = 0;
    for (struct tkl_arg arg = {0}; tkl_cursor_left(&packed) && tkl_args_next(&packed, &arg);) {
        arg.key = tkl_local_names_id(&piece->names, arg.key, import->builder);
        tkl_args_put(&import->args, arg);
    }
    return tkl_buffer_str(&import->args);
}

static void import_event(struct import *import, struct tkl_json_piece *piece,
                         const struct tkl_json_event *from)
{
    struct tkl_local_names *names = &piece->names;
    struct tkl_phase_event event = {.phase = from->phase,
                                    .binds_to_enclosing = from->binds_to_enclosing,
                                    .flow_in = from->flow_in,
                                    .flow_out = from->flow_out,
                                    .instant_scope = from->instant_scope,
                                    .id_scope = from->id_scope,
                                    .ts = from->ts,
                                    .dur = from->dur,
                                    .id = from->id,
                                    .bind_id = from->bind_id};
    event.utid = thread_of(import, names, from);
    event.name = tkl_local_names_id(names, from->name, import->builder);
    event.category = tkl_local_names_id(names, from->category, import->builder);
    event.id_space = tkl_local_names_id(names, from->id_space, import->builder);
    event.id_text = tkl_local_names_id(names, from->id_text, import->builder);
    if (from->args_size)
        event.args = resolve_arguments(import, piece, from);
    import->counts[(uint8_t)from->phase]++;
    tkl_phases_add(&import->phases, &event);
}

static bool import_events(struct tkl_json_consumer *consumer, struct tkl_json_piece *piece,
                          int64_t offset)
{
    (void)offset;
    struct import *import = (struct import *)consumer;
    for (size_t i = 0; i < piece->events.count; i++)
        import_event(import, piece, &piece->events.items[i]);
    return tkl_builder_allocated(import->builder, !import->args.failed);
}

static void put_value(struct tkl_buffer *out, const struct tkl_arg *arg)
{
    if (arg->type == TKL_ARG_TYPE_TEXT)
        tkl_buffer_put_str(out, arg->text);
    else if (arg->type == TKL_ARG_TYPE_INT)
        tkl_decimal_put_int(out, arg->integer);
    else if (arg->type == TKL_ARG_TYPE_UINT)
        tkl_decimal_put_uint(out, (uint64_t)arg->integer);
    else if (arg->type == TKL_ARG_TYPE_REAL)
        tkl_decimal_put_real(out, arg->real, false);
    else if (arg->type == TKL_ARG_TYPE_BOOL)
        tkl_buffer_put_str(out, arg->integer ? TKL_STR("true") : TKL_STR("false"));
}

// The prefix keeps a file from replacing the rows that tickline itself sets.
static void import_member(struct tkl_json_consumer *consumer, struct tkl_str key,
                          struct tkl_json_scanner *value, int64_t offset)
{
    (void)offset;
    struct tkl_builder *builder = ((struct import *)consumer)->builder;
    struct tkl_local_names names = {0};
    struct tkl_json_arguments arguments = {0};
    struct tkl_buffer row = {0}; // the name, a terminator and the value
    tkl_json_arguments_add(&arguments, &names, key, value);
    struct tkl_cursor packed = tkl_cursor_of(tkl_buffer_str(&arguments.packed));
    for (struct tkl_arg arg = {0}; tkl_args_next(&packed, &arg); row.size = 0) {
        tkl_buffer_printf(&row, "json.%.*s%c", TKL_STR_ARGS(tkl_local_names_text(&names, arg.key)),
                          0);
        size_t name_size = row.size;
        put_value(&row, &arg);
        if (row.failed)
            continue;
        struct tkl_str text = tkl_str_skip(tkl_buffer_str(&row), name_size);
        tkl_builder_set_metadata(builder, (const char *)row.data, text);
        if (strcmp((const char *)row.data, "json.metadata.clock-domain") == 0) // Chrome's
            tkl_origin_set_clock(builder, tkl_str_is(text, "LINUX_CLOCK_MONOTONIC")
                                              ? TKL_ON_MONOTONIC
                                          : tkl_str_is(text, "WIN_QPC") ? TKL_ON_QPC
                                                                        : TKL_ON_UNKNOWN);
    }
    if (arguments.dropped)
        tkl_builder_count(builder, &tkl_json_stat_dropped_arguments, arguments.dropped);
    tkl_builder_allocated(builder, !row.failed && !names.failed && !arguments.packed.failed);
    tkl_buffer_deinit(&row);
    tkl_json_arguments_deinit(&arguments);
    tkl_local_names_deinit(&names);
}

bool tkl_json_import(struct tkl_input *input, size_t piece_bytes, struct tkl_builder *builder,
                     struct tkl_error *err)
{
    struct import import = {{import_events, import_member}, builder, {builder}};
    bool ok = tkl_json_read(input, piece_bytes, &import.consumer, builder, err);
    for (size_t phase = 0; phase < TKL_COUNT_OF(import.counts); phase++) {
        if (import.counts[phase])
            tkl_builder_count_records(builder, tkl_builder_intern_printf(builder, "%c", (int)phase),
                                      import.counts[phase]);
    }
    tkl_phases_deinit(&import.phases);
    tkl_map_deinit(&import.owners);
    tkl_buffer_deinit(&import.args);
    return ok;
}
