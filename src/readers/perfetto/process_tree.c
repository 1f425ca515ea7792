// ProcessTree: the names of processes and threads, and which belongs to which.
#include "model/identity.h"
#include "readers/perfetto/system.h"

enum {
    TREE_PROCESS = 1,
    TREE_THREAD = 2,
    PROCESS_PID = 1,
    PROCESS_PARENT = 2,
    PROCESS_CMDLINE = 3,
    PROCESS_UID = 5,
    PROCESS_START_FROM_BOOT = 7,
    PROCESS_CMDLINE_IS_COMM = 9,
    THREAD_TID = 1,
    THREAD_NAME = 2,
    THREAD_PID = 3,
};

void tkl_perfetto_read_cmdline(struct tkl_builder *builder, struct tkl_process *process,
                               struct tkl_cursor in, uint32_t number)
{
    struct tkl_buffer cmdline = {0};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number != number || !tkl_cursor_left(&field.bytes))
            continue;
        if (cmdline.size)
            tkl_buffer_put_u8(&cmdline, ' ');
        else
            process->name = tkl_builder_intern(builder, tkl_field_text(&field));
        tkl_buffer_put_str(&cmdline, tkl_field_text(&field));
    }
    if (tkl_builder_allocated(builder, !cmdline.failed) && cmdline.size)
        process->cmdline = tkl_builder_intern(builder, tkl_buffer_str(&cmdline));
    tkl_buffer_deinit(&cmdline);
}

static void read_process(struct tkl_perfetto_system *system, struct tkl_cursor in)
{
    struct tkl_builder *builder = system->builder;
    int64_t pid = (uint32_t)tkl_message_number(in, PROCESS_PID);
    if (!pid)
        return;
    struct tkl_field parent = tkl_message_field(in, PROCESS_PARENT);
    struct tkl_field uid = tkl_message_field(in, PROCESS_UID);
    int64_t parent_upid =
        parent.number ? tkl_identify_process(builder, (uint32_t)parent.value) : TKL_NONE;
    int64_t utid = tkl_identify_thread(builder, pid, pid);
    struct tkl_process *process = tkl_builder_process(builder, tkl_identify_process(builder, pid));
    if (process->parent_upid == TKL_NONE) // an orphan is given a new one
        process->parent_upid = parent_upid;
    if (uid.number)
        process->uid = (uint32_t)uid.value;
    tkl_perfetto_read_cmdline(builder, process, in, PROCESS_CMDLINE);
    struct tkl_field start = tkl_message_field(in, PROCESS_START_FROM_BOOT);
    if (start.number && process->start_ts == TKL_NONE && system->trace_clock == TKL_CLOCK_BOOT)
        process->start_ts = (int64_t)start.value;
    struct tkl_thread *main_thread = tkl_builder_thread(builder, utid);
    if (!main_thread->name && tkl_message_number(in, PROCESS_CMDLINE_IS_COMM))
        main_thread->name = process->name;
}

static void read_thread(struct tkl_builder *builder, struct tkl_cursor in)
{
    int64_t tid = 0, pid = TKL_NONE;
    struct tkl_str name = {0};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == THREAD_TID)
            tid = (uint32_t)field.value;
        else if (field.number == THREAD_PID && field.value)
            pid = (uint32_t)field.value;
        else if (field.number == THREAD_NAME)
            name = tkl_field_text(&field);
    }
    int64_t utid = tid ? tkl_thread_listed(builder, pid, tid) : TKL_NONE;
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    // The kernel keeps 15 bytes of a name, of which a track's descriptor may have given more.
    if (name.size && !tkl_str_starts(tkl_builder_text(builder, (tkl_name_id)thread->name), name))
        thread->name = tkl_builder_intern(builder, name);
}

void tkl_perfetto_add_tree(struct tkl_perfetto_system *system, int64_t ts, struct tkl_str tree)
{
    tkl_sorter_add(&system->trees, (struct tkl_sort_key){ts}, tree, TKL_STR(""));
}

void tkl_perfetto_apply_due_trees(struct tkl_perfetto_system *system, int64_t ts)
{
    for (struct tkl_sort_key key; system->next_tree_ts <= ts; system->next_tree_ts = key.key) {
        struct tkl_cursor in = tkl_cursor_of(system->next_tree);
        for (struct tkl_field field; tkl_field_next(&in, &field);) {
            if (field.number == TREE_PROCESS)
                read_process(system, field.bytes);
            else if (field.number == TREE_THREAD)
                read_thread(system->builder, field.bytes);
        }
        if (!tkl_sorter_next(&system->trees, &key, &system->next_tree)) {
            system->next_tree = TKL_STR("");
            system->next_tree_ts = INT64_MAX;
            return;
        }
    }
}
