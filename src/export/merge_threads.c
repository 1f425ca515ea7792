#include "export/merge_threads.h"

#include "model/translation.h"

#define MOST_CANDIDATES 1024 // rows of one id that are tried, latest first

struct tkl_life {
    struct tkl_bounds span;   // where a start or an end is not known, its trace's
    int64_t earlier;          // the row before with the same id, or TKL_NONE
    bool is_named_by_program; // which the kernel's short names do not replace
};

// One trace.
struct arrival {
    struct tkl_census *census;
    struct tkl_translation ids;
    tkl_name_id machine;
    struct tkl_str own_machine; // what its rows call that, if it is itself a merged trace
    struct tkl_bounds bounds;
    const struct tkl_thread *threads;
    const struct tkl_process *processes;
    size_t thread_count, process_count;
    int64_t *utids, *upids;
};

void tkl_census_deinit(struct tkl_census *census)
{
    free(census->threads.lives.items);
    free(census->processes.lives.items);
    tkl_map_deinit(&census->threads.latest);
    tkl_map_deinit(&census->processes.latest);
}

static int64_t moved(const struct arrival *arrival, int64_t ts)
{
    return ts == TKL_NONE ? ts : tkl_add_clamped(ts, arrival->ids.shift_ns);
}

static struct tkl_bounds span_of(const struct arrival *arrival, int64_t start_ts, int64_t end_ts)
{
    int64_t shift_ns = arrival->ids.shift_ns;
    return (struct tkl_bounds){
        tkl_add_clamped(start_ts == TKL_NONE ? arrival->bounds.start_ts : start_ts, shift_ns),
        tkl_add_clamped(end_ts == TKL_NONE ? arrival->bounds.end_ts : end_ts, shift_ns)};
}

static tkl_name_id machine_of(struct arrival *arrival, int64_t name)
{
    struct tkl_str text = tkl_name_text(tkl_trace_name(arrival->ids.trace, name));
    return !text.size || tkl_str_equal(text, arrival->own_machine)
               ? arrival->machine
               : tkl_translate_name(&arrival->ids, name);
}

static int64_t own_pid(const struct arrival *arrival, int64_t upid)
{
    return (uint64_t)upid < arrival->process_count ? arrival->processes[upid].pid : TKL_NONE;
}

static int64_t pid_of_thread(struct tkl_builder *builder, int64_t utid)
{
    return tkl_builder_process(builder, tkl_builder_thread(builder, utid)->upid)->pid;
}

// The row of that id whose life overlaps most, or TKL_NONE. A `pid` is that of a thread's process.
static int64_t find(const struct arrival *arrival, const struct tkl_roster *roster, int64_t id,
                    int64_t pid, struct tkl_bounds span)
{
    int64_t best = TKL_NONE, best_ns = -1;
    int64_t row = (int64_t)tkl_map_get(&roster->latest, arrival->machine, (uint64_t)id) - 1;
    for (int tried = 0; row != TKL_NONE && tried < MOST_CANDIDATES; tried++) {
        const struct tkl_life *life = &roster->lives.items[row];
        int64_t overlap_ns = tkl_sub_clamped(TKL_MIN(span.end_ts, life->span.end_ts),
                                             TKL_MAX(span.start_ts, life->span.start_ts));
        int64_t other_pid = pid == TKL_NONE ? pid : pid_of_thread(arrival->census->builder, row);
        if (overlap_ns > best_ns && (other_pid == pid || other_pid == TKL_NONE)) {
            best = row;
            best_ns = overlap_ns;
        }
        row = life->earlier;
    }
    return best;
}

// All are matched before any is added, so that no trace's rows are joined among themselves.
static void match(struct arrival *arrival)
{
    struct tkl_census *census = arrival->census;
    for (size_t i = TKL_IDLE + 1; i < arrival->process_count; i++) {
        const struct tkl_process *process = &arrival->processes[i];
        arrival->upids[i] = machine_of(arrival, process->machine) != arrival->machine
                                ? TKL_NONE
                                : find(arrival, &census->processes, process->pid, TKL_NONE,
                                       span_of(arrival, process->start_ts, process->end_ts));
    }
    for (size_t i = TKL_IDLE + 1; i < arrival->thread_count; i++) {
        const struct tkl_thread *thread = &arrival->threads[i];
        arrival->utids[i] =
            machine_of(arrival, thread->machine) != arrival->machine
                ? TKL_NONE
                : find(arrival, &census->threads, thread->tid, own_pid(arrival, thread->upid),
                       span_of(arrival, thread->start_ts, thread->end_ts));
        // A process with no pid, such as Unreal's, is known by its threads.
        if ((uint64_t)thread->upid < arrival->process_count &&
            arrival->upids[thread->upid] == TKL_NONE)
            arrival->upids[thread->upid] =
                tkl_builder_thread(census->builder, arrival->utids[i])->upid;
    }
}

// The life of `*row`, which is added if it is TKL_NONE, with that span. NULL on failure.
static struct tkl_life *enrol(struct tkl_builder *builder, struct tkl_roster *roster,
                              enum tkl_kind kind, int64_t *row, struct tkl_bounds span)
{
    if (*row == TKL_NONE) {
        *row = tkl_builder_add(builder, kind);
        if (*row == TKL_NONE || !tkl_array_extend(&roster->lives, (size_t)*row + 1))
            return NULL;
        roster->lives.items[*row] = (struct tkl_life){span, TKL_NONE};
    }
    return &roster->lives.items[*row];
}

// Gives a row its id, unless it has one, so that later traces find it.
static bool list(struct tkl_roster *roster, int64_t row, tkl_name_id machine, int64_t *cell,
                 int64_t id)
{
    if (*cell != TKL_NONE || id == TKL_NONE)
        return true;
    *cell = id;
    roster->lives.items[row].earlier =
        (int64_t)tkl_map_get(&roster->latest, machine, (uint64_t)id) - 1;
    return tkl_map_set(&roster->latest, machine, (uint64_t)id, (uint64_t)row + 1);
}

// Of two starts or ends that are known, the outer: a probe sees only part of a life.
static void widen(struct tkl_life *life, struct tkl_bounds span, int64_t *start_ts, int64_t *end_ts,
                  struct tkl_bounds told)
{
    if (told.start_ts != TKL_NONE && (*start_ts == TKL_NONE || told.start_ts < *start_ts))
        *start_ts = told.start_ts;
    if (told.end_ts != TKL_NONE && (*end_ts == TKL_NONE || told.end_ts > *end_ts))
        *end_ts = told.end_ts;
    life->span.start_ts = TKL_MIN(life->span.start_ts, span.start_ts);
    life->span.end_ts = TKL_MAX(life->span.end_ts, span.end_ts);
}

static void fill_name(struct arrival *arrival, int64_t *cell, int64_t name, bool replace)
{
    if (name && (replace || !*cell))
        *cell = tkl_translate_name(&arrival->ids, name);
}

static bool add_process(struct arrival *arrival, size_t index)
{
    struct tkl_census *census = arrival->census;
    const struct tkl_process *own = &arrival->processes[index];
    int64_t *upid = &arrival->upids[index];
    struct tkl_bounds span = span_of(arrival, own->start_ts, own->end_ts);
    struct tkl_life *life =
        enrol(census->builder, &census->processes, TKL_KIND_PROCESS, upid, span);
    if (!life)
        return false;
    struct tkl_process *row = tkl_builder_process(census->builder, *upid);
    widen(life, span, &row->start_ts, &row->end_ts,
          (struct tkl_bounds){moved(arrival, own->start_ts), moved(arrival, own->end_ts)});
    fill_name(arrival, &row->name, own->name, own->cmdline && !row->cmdline);
    fill_name(arrival, &row->cmdline, own->cmdline, false);
    row->uid = row->uid == TKL_NONE ? own->uid : row->uid;
    row->machine = machine_of(arrival, own->machine);
    return list(&census->processes, *upid, (tkl_name_id)row->machine, &row->pid, own->pid);
}

static int64_t new_upid(const struct arrival *arrival, int64_t upid)
{
    return (uint64_t)upid < arrival->process_count ? arrival->upids[upid] : TKL_NONE;
}

static bool add_thread(struct arrival *arrival, size_t index, bool has_zones)
{
    struct tkl_census *census = arrival->census;
    const struct tkl_thread *own = &arrival->threads[index];
    int64_t *utid = &arrival->utids[index];
    struct tkl_bounds span = span_of(arrival, own->start_ts, own->end_ts);
    struct tkl_life *life = enrol(census->builder, &census->threads, TKL_KIND_THREAD, utid, span);
    if (!life)
        return false;
    struct tkl_thread *row = tkl_builder_thread(census->builder, *utid);
    widen(life, span, &row->start_ts, &row->end_ts,
          (struct tkl_bounds){moved(arrival, own->start_ts), moved(arrival, own->end_ts)});
    fill_name(arrival, &row->name, own->name, has_zones && !life->is_named_by_program);
    life->is_named_by_program |= has_zones && own->name;
    fill_name(arrival, &row->group_name, own->group_name, false);
    row->sort_hint = row->sort_hint ? row->sort_hint : own->sort_hint;
    row->upid = row->upid == TKL_NONE ? new_upid(arrival, own->upid) : row->upid;
    row->machine = machine_of(arrival, own->machine);
    return list(&census->threads, *utid, (tkl_name_id)row->machine, &row->tid, own->tid);
}

static bool add_all(struct arrival *arrival)
{
    struct tkl_trace *trace = arrival->ids.trace;
    TKL_ARRAY(bool) has_zones = {0};
    bool ok = tkl_array_extend(&has_zones, arrival->thread_count);
    size_t stream_count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &stream_count);
    for (size_t i = 0; ok && i < stream_count; i++) {
        const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, streams[i].owner);
        if (track && (uint64_t)track->utid < has_zones.count)
            has_zones.items[track->utid] = true;
    }
    for (size_t i = TKL_IDLE + 1; ok && i < arrival->process_count; i++)
        ok = add_process(arrival, i);
    for (size_t i = TKL_IDLE + 1; ok && i < arrival->process_count; i++) {
        struct tkl_process *row = tkl_builder_process(arrival->census->builder, arrival->upids[i]);
        int64_t parent = new_upid(arrival, arrival->processes[i].parent_upid);
        if (row->parent_upid == TKL_NONE && parent != arrival->upids[i])
            row->parent_upid = parent;
    }
    for (size_t i = TKL_IDLE + 1; ok && i < arrival->thread_count; i++)
        ok = add_thread(arrival, i, has_zones.items[i]);
    free(has_zones.items);
    return ok;
}

bool tkl_census_add(struct tkl_census *census, struct tkl_trace *trace, int64_t shift_ns,
                    tkl_name_id machine, tkl_new_ids *utids, tkl_new_ids *upids)
{
    struct arrival arrival = {census, .machine = machine,
                              .own_machine = tkl_str_of(tkl_trace_metadata(trace, "machine")),
                              .bounds = tkl_trace_bounds(trace)};
    arrival.threads = tkl_trace_table(trace, TKL_KIND_THREAD, &arrival.thread_count);
    arrival.processes = tkl_trace_table(trace, TKL_KIND_PROCESS, &arrival.process_count);
    bool ok = tkl_translation_init(&arrival.ids, census->builder, trace) &&
              tkl_array_extend(&census->processes.lives, TKL_IDLE + 1) &&
              tkl_array_extend(utids, arrival.thread_count) &&
              tkl_array_extend(upids, arrival.process_count);
    if (ok) {
        arrival.ids.shift_ns = shift_ns;
        arrival.utids = utids->items;
        arrival.upids = upids->items;
        match(&arrival);
        ok = add_all(&arrival);
    }
    tkl_translation_deinit(&arrival.ids);
    return tkl_builder_allocated(census->builder, ok);
}
