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
    THREAD_TID = 1,
    THREAD_NAME = 2,
    THREAD_PID = 3,
};

static void read_process(struct tkl_builder *builder, struct tkl_cursor in)
{
    int64_t pid = TKL_NONE, parent = TKL_NONE, uid = TKL_NONE;
    struct tkl_str name = {0};
    struct tkl_buffer cmdline = {0};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == PROCESS_PID) {
            pid = (uint32_t)field.value;
        } else if (field.number == PROCESS_PARENT) {
            parent = (uint32_t)field.value;
        } else if (field.number == PROCESS_UID) {
            uid = (uint32_t)field.value;
        } else if (field.number == PROCESS_CMDLINE) {
            if (name.data)
                tkl_buffer_put_u8(&cmdline, ' ');
            else
                name = tkl_field_text(&field);
            tkl_buffer_put_str(&cmdline, tkl_field_text(&field));
        }
    }
    if (pid > 0 && tkl_builder_allocated(builder, !cmdline.failed)) {
        int64_t parent_upid = tkl_identify_process(builder, parent);
        tkl_identify_thread(builder, pid, pid);
        struct tkl_process *process =
            tkl_builder_process(builder, tkl_identify_process(builder, pid));
        if (parent != TKL_NONE)
            process->parent_upid = parent_upid;
        if (uid != TKL_NONE)
            process->uid = uid;
        if (name.size) {
            process->name = tkl_builder_intern(builder, name);
            process->cmdline = tkl_builder_intern(builder, tkl_buffer_str(&cmdline));
        }
    }
    tkl_buffer_deinit(&cmdline);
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
    int64_t utid = tid ? tkl_identify_thread(builder, pid, tid) : TKL_NONE;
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
                read_process(system->builder, field.bytes);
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
