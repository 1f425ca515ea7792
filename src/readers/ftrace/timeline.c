#include "readers/ftrace/timeline.h"

#include "model/identity.h"
#include "readers/ftrace/fields.h"
#include "readers/ftrace/record.h"

// A record starts with one of these, or with TAG_EVENT plus the index of its kind.
enum tag {
    TAG_GAP,        // then a CPU and a count
    TAG_UNREADABLE, // then a count of lines
    TAG_TASK,       // then a tid, its tgid + 1, its name, and whether it had another before
    TAG_EVENT,
};

// Events of one name.
struct tkl_ftrace_kind {
    tkl_name_id name;
    const struct tkl_tracepoint *point;
    const struct tkl_ftrace_layout *layouts;
    int state_field; // among the point's, or -1
    int64_t count;
};

struct replay {
    struct tkl_ftrace_timeline *timeline;
    struct tkl_local_names keys;
    struct tkl_buffer body, args;
    bool has_old_letters;
    struct tkl_bracket unreadable;
};

void tkl_ftrace_timeline_deinit(struct tkl_ftrace_timeline *timeline)
{
    tkl_sorter_deinit(&timeline->events);
    free(timeline->kinds.items);
    tkl_map_deinit(&timeline->kind_of);
    tkl_map_deinit(&timeline->tasks);
}

static TKL_INLINE void store(struct tkl_ftrace_timeline *timeline, int64_t ts,
                             const uint64_t *numbers, size_t count, struct tkl_str tail)
{
    uint8_t head[5 * TKL_VARINT_MAX], *end = head;
    for (size_t i = 0; i < count; i++)
        end = tkl_store_varint(end, numbers[i]);
    tkl_sorter_add(&timeline->events, (struct tkl_sort_key){ts},
                   (struct tkl_str){(const char *)head, (size_t)(end - head)}, tail);
}

// The index + 1, or 0 on failure.
static TKL_COLD size_t find_kind(struct tkl_ftrace_timeline *timeline, tkl_name_id name,
                                 const struct tkl_ftrace_type *type)
{
    size_t number = tkl_map_get(&timeline->kind_of, name, 0);
    if (number)
        return number;
    struct tkl_ftrace_kind kind = {name, type->point, type->layouts, -1};
    for (int i = 0; kind.point && kind.point->fields[i].name; i++) {
        if (strcmp(kind.point->fields[i].name, "prev_state") == 0)
            kind.state_field = i;
    }
    bool ok = tkl_array_push(&timeline->kinds, kind) &&
              tkl_map_set(&timeline->kind_of, name, 0, timeline->kinds.count);
    return tkl_builder_allocated(timeline->events.builder, ok) ? timeline->kinds.count : 0;
}

// Every line repeats its task's name and process, so only changes are kept.
static void note_task(struct tkl_ftrace_timeline *timeline, const struct tkl_ftrace_entry *entry,
                      tkl_name_id comm)
{
    uint64_t tid = (uint64_t)entry->tid, tgid = (uint64_t)entry->tgid + 1;
    uint64_t said = tgid << 32 | comm, before = tkl_map_get(&timeline->tasks, tid, 0);
    if (TKL_LIKELY(said == before) || !said || !tid)
        return;
    tkl_builder_allocated(timeline->events.builder, tkl_map_set(&timeline->tasks, tid, 0, said));
    bool was_renamed = (uint32_t)before && (uint32_t)before != comm;
    store(timeline, entry->ts, (const uint64_t[]){TAG_TASK, tid, tgid, comm, was_renamed}, 5,
          TKL_STR(""));
}

void tkl_ftrace_timeline_add(struct tkl_ftrace_timeline *timeline, struct tkl_ftrace_piece *piece,
                             const struct tkl_ftrace_entry *entry)
{
    struct tkl_builder *builder = timeline->events.builder;
    struct tkl_ftrace_type *type = &piece->types.items[entry->name];
    if (TKL_UNLIKELY(!type->number))
        type->number =
            find_kind(timeline, tkl_local_names_id(&piece->names, entry->name, builder), type);
    if (!type->number)
        return;
    timeline->kinds.items[type->number - 1].count++;
    note_task(timeline, entry, tkl_local_names_id(&piece->names, entry->comm, builder));
    size_t start = entry > piece->entries.items ? entry[-1].record_end : 0;
    store(timeline, entry->ts, (const uint64_t[]){TAG_EVENT + type->number - 1}, 1,
          (struct tkl_str){(const char *)piece->records.data + start, entry->record_end - start});
}

void tkl_ftrace_timeline_add_gap(struct tkl_ftrace_timeline *timeline, int64_t ts,
                                 struct tkl_ftrace_gap gap)
{
    store(timeline, ts, (const uint64_t[]){TAG_GAP, gap.cpu, (uint64_t)gap.count}, 3, TKL_STR(""));
}

void tkl_ftrace_timeline_add_unreadable(struct tkl_ftrace_timeline *timeline, int64_t ts,
                                        int64_t count)
{
    store(timeline, ts,
          (const uint64_t[]){TAG_UNREADABLE, (uint64_t)(count - timeline->unreadable)}, 2,
          TKL_STR(""));
    timeline->unreadable = count;
}

// A line's name is looked up when it is printed and may be cut, so one from a body is better.
static void apply_task(struct tkl_tracepoints *points, struct tkl_cursor *in)
{
    int64_t tid = (int64_t)tkl_cursor_varint(in);
    int64_t tgid = (int64_t)tkl_cursor_varint(in) - 1;
    tkl_name_id comm = (tkl_name_id)tkl_cursor_varint(in);
    int64_t utid = tkl_identify_thread(points->builder, tgid > 0 ? tgid : TKL_NONE, tid);
    if (tkl_cursor_varint(in) || !tkl_builder_thread(points->builder, utid)->name)
        tkl_linux_thread(points->kernel, tid, comm);
}

// trace-cmd prints a state as a number when asked for raw fields. Before libtraceevent 1.8 its
// letters are those of old kernels: W for I, by which they are known, and X and Z swapped.
static void mend_state(struct replay *replay, struct tkl_tracepoint_value *state)
{
    char letter = state->text.size ? state->text.data[0] : 'R';
    if (TKL_UNLIKELY(tkl_is_digit(letter)))
        *state = tkl_tracepoint_parse(&(struct tkl_tracepoint_field){0}, state->text);
    if (TKL_LIKELY(letter < 'W') || state->text.size != 1)
        return;
    replay->has_old_letters |= letter == 'W';
    if (replay->has_old_letters && letter <= 'Z')
        state->text = (struct tkl_str){&"IZYX"[letter - 'W'], 1};
}

static void keep_as_row(struct replay *replay, const struct tkl_linux_origin *origin,
                        const struct tkl_ftrace_kind *kind, struct tkl_str body)
{
    struct tkl_tracepoints *points = replay->timeline->points;
    replay->body.size = replay->args.size = 0;
    tkl_buffer_put_str(&replay->body, body);
    if (!tkl_builder_allocated(points->builder, tkl_ftrace_pad(&replay->body)))
        return;
    struct tkl_ftrace_fields fields;
    tkl_ftrace_fields(kind->layouts, tkl_buffer_str(&replay->body), &fields);
    for (size_t i = 0; i < fields.count; i++) {
        struct tkl_arg arg = tkl_ftrace_value(fields.items[i]);
        tkl_local_name key = tkl_local_names_add(&replay->keys, fields.items[i].key);
        arg.key = tkl_local_names_id(&replay->keys, key, points->builder);
        tkl_args_put(&replay->args, arg);
    }
    if (tkl_builder_allocated(points->builder, !replay->args.failed && !replay->keys.failed))
        tkl_linux_event(points->kernel, origin, kind->name, tkl_buffer_str(&replay->args));
    tkl_local_names_trim(&replay->keys);
}

static void apply_record(struct replay *replay, int64_t ts, struct tkl_str record)
{
    struct tkl_tracepoints *points = replay->timeline->points;
    struct tkl_cursor in = tkl_cursor_of(record);
    struct tkl_linux_origin origin = {ts, .tid = TKL_NONE};
    uint64_t tag = tkl_cursor_varint(&in);
    if (tag == TAG_GAP) {
        origin.cpu = (uint32_t)tkl_cursor_varint(&in);
        tkl_tracepoints_lost(points, &origin);
        tkl_linux_mark_loss(points->builder, (int64_t)tkl_cursor_varint(&in),
                            tkl_gap_of_cpu(origin.cpu, ts, ts));
    } else if (tag == TAG_UNREADABLE) {
        tkl_bracket_add(&replay->unreadable, &tkl_ftrace_stat_unreadable,
                        (int64_t)tkl_cursor_varint(&in));
    } else if (tag == TAG_TASK) {
        apply_task(points, &in);
    } else {
        const struct tkl_ftrace_kind *kind = &replay->timeline->kinds.items[tag - TAG_EVENT];
        tkl_bracket_pass(&replay->unreadable, ts);
        struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS];
        tkl_ftrace_record_load(&in, &origin, kind->point, values);
        if (kind->state_field >= 0)
            mend_state(replay, &values[kind->state_field]);
        if (!kind->point || !tkl_tracepoints_add(points, kind->point, &origin, values))
            keep_as_row(replay, &origin, kind, tkl_cursor_rest(&in));
    }
}

void tkl_ftrace_timeline_apply(struct tkl_ftrace_timeline *timeline, int64_t shift_ns,
                               int64_t unreadable)
{
    struct tkl_builder *builder = timeline->events.builder;
    for (size_t i = 0; i < timeline->kinds.count; i++)
        tkl_builder_count_records(builder, timeline->kinds.items[i].name,
                                  timeline->kinds.items[i].count);
    tkl_identity_rewind(builder); // lists of processes and embedded traces have added threads
    struct replay replay = {timeline, .unreadable = {builder}};
    int64_t first_ts = INT64_MAX, ts = INT64_MIN;
    struct tkl_sort_key key;
    for (struct tkl_str record; tkl_sorter_next(&timeline->events, &key, &record);) {
        ts = tkl_add_clamped(key.key, shift_ns);
        first_ts = TKL_MIN(first_ts, ts);
        apply_record(&replay, ts, record);
    }
    if (unreadable > timeline->unreadable)
        tkl_bracket_add(&replay.unreadable, &tkl_ftrace_stat_unreadable,
                        unreadable - timeline->unreadable);
    tkl_bracket_finish(&replay.unreadable);
    if (first_ts <= ts)
        tkl_builder_cover(builder, first_ts, ts);
    tkl_local_names_deinit(&replay.keys);
    tkl_buffer_deinit(&replay.body);
    tkl_buffer_deinit(&replay.args);
}
