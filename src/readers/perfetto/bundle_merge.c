#include "readers/perfetto/bundle_merge.h"

#include "base/heap.h"
#include "base/radix.h"
#include "os/pool.h"
#include "os/thread.h"

enum {
    WINDOW_EVENTS = 12 << 10 // at least; few enough to be sorted in the core's own cache
};

struct tkl_bundle_queue {
    struct tkl_sorter bundles;
    struct tkl_bundle next;
    uint64_t loss_count; // the merge's, as at this CPU's latest bundle
    bool lost;           // since then, as an empty bundle told
};

struct window_task {
    struct tkl_task task;
    struct run *run;
    struct tkl_event_window window;
    struct window_task *next_spare;
};

struct run {
    struct tkl_bundle_merge *merge;
    struct tkl_bundle_reader *reader;
    struct tkl_heap queues;          // by the time at which their next bundles start
    struct tkl_event_window pending; // decoded, and in no order
    TKL_ARRAY(struct tkl_radix_item) ranks;
    struct tkl_pool *pool;
    struct tkl_strand strand;
    struct tkl_mutex mutex; // for the spares
    struct window_task *spares;
};

bool tkl_event_window_add(struct tkl_event_window *window, struct tkl_bundled_event event,
                          struct tkl_str message)
{
    if (window->bytes.size + message.size > UINT32_MAX)
        return false;
    event.at = (uint32_t)window->bytes.size;
    event.size = (uint32_t)message.size;
    tkl_buffer_put_str(&window->bytes, message);
    return !window->bytes.failed && tkl_array_push(&window->events, event);
}

static void free_window(struct tkl_event_window *window)
{
    free(window->events.items);
    tkl_buffer_deinit(&window->bytes);
}

void tkl_bundle_merge_deinit(struct tkl_bundle_merge *merge)
{
    for (size_t i = 0; i < merge->queues.count; i++)
        tkl_sorter_deinit(&merge->queues.items[i].bundles);
    free(merge->queues.items);
    tkl_buffer_deinit(&merge->head);
}

int64_t tkl_bundle_time(struct tkl_perfetto_system *system, const struct tkl_bundle *bundle,
                        int64_t ts)
{
    ts += bundle->shift_ns;
    if (bundle->clock)
        tkl_perfetto_convert(system, bundle->clock, &ts);
    return ts;
}

// By the clocks as they are known so far, and without settling which is the trace's.
static void place_damage(struct tkl_perfetto_system *system, const struct tkl_bundle *bundle)
{
    int64_t ts = bundle->first_ts + bundle->shift_ns;
    if (bundle->clock)
        tkl_clocks_convert(&system->clocks, &system->cache, bundle->clock, system->trace_clock,
                           &ts);
    tkl_bracket_pass(&system->damage, ts);
}

void tkl_bundle_merge_add(struct tkl_bundle_merge *merge, const struct tkl_bundle *bundle)
{
    struct tkl_builder *builder = merge->system->builder;
    if (!tkl_builder_allocated(builder, tkl_array_extend(&merge->queues, bundle->cpu + (size_t)1)))
        return;
    struct tkl_bundle_queue *queue = &merge->queues.items[bundle->cpu];
    queue->lost |=
        bundle->follows_loss || (queue->bundles.count && queue->loss_count != merge->loss_count);
    if (bundle->first_ts == INT64_MAX)
        return;
    place_damage(merge->system, bundle);
    struct tkl_bundle kept = *bundle;
    kept.follows_loss = queue->lost;
    queue->lost = false;
    queue->loss_count = merge->loss_count;
    queue->bundles.builder = builder;
    merge->head.size = 0;
    tkl_buffer_put(&merge->head, &kept, sizeof kept);
    tkl_buffer_put_str(&merge->head, bundle->notes);
    if (tkl_builder_allocated(builder, !merge->head.failed))
        tkl_sorter_add(&queue->bundles, (struct tkl_sort_key){bundle->first_ts + bundle->shift_ns},
                       tkl_buffer_str(&merge->head), bundle->bytes);
}

static bool advance(struct tkl_bundle_queue *queue)
{
    struct tkl_sort_key key;
    struct tkl_str record;
    if (!tkl_sorter_next(&queue->bundles, &key, &record))
        return false;
    memcpy(&queue->next, record.data, sizeof queue->next);
    queue->next.notes.data = record.data + sizeof queue->next;
    queue->next.bytes.data = queue->next.notes.data + queue->next.notes.size;
    return true;
}

static bool add_gap(struct run *run, const struct tkl_bundle *bundle, int64_t ts,
                    enum tkl_bundled_kind kind)
{
    struct tkl_bundled_event event = {tkl_bundle_time(run->merge->system, bundle, ts),
                                      .cpu = (uint16_t)bundle->cpu, .kind = (uint16_t)kind};
    return tkl_array_push(&run->pending.events, event);
}

// False when memory runs out.
static bool decode_earliest(struct run *run)
{
    struct tkl_bundle_merge *merge = run->merge;
    struct tkl_bundle_queue *queue = &merge->queues.items[run->queues.items[0].source];
    const struct tkl_bundle bundle = queue->next;
    if (bundle.follows_loss && !add_gap(run, &bundle, bundle.first_ts, TKL_BUNDLED_GAP_ENDS))
        return false;
    size_t first = run->pending.events.count;
    if (!run->reader->decode(run->reader, &bundle, &run->pending))
        return false;
    bool converts = bundle.shift_ns || (bundle.clock && bundle.clock != merge->system->trace_clock);
    int64_t last_ts = bundle.first_ts;
    for (size_t i = first; i < run->pending.events.count; i++) {
        int64_t *ts = &run->pending.events.items[i].ts;
        last_ts = TKL_MAX(last_ts, *ts);
        if (converts)
            *ts = tkl_bundle_time(run->merge->system, &bundle, *ts);
    }
    if (!advance(queue)) {
        tkl_heap_pop(&run->queues);
        return true;
    }
    struct tkl_bundle *next = &queue->next;
    tkl_heap_update(&run->queues, tkl_bundle_time(run->merge->system, next, next->first_ts));
    next->follows_loss |= next->previous_end_ts > last_ts;
    return !next->follows_loss || add_gap(run, &bundle, last_ts, TKL_BUNDLED_GAP_BEGINS);
}

// Moves the pending events up to `last_ts` to the window, in order. False when memory runs out.
static bool fill_window(struct run *run, int64_t last_ts, struct tkl_event_window *window)
{
    struct tkl_event_window *pending = &run->pending;
    struct tkl_bundled_event *events = pending->events.items;
    size_t total = pending->events.count, count = 0;
    if (!tkl_array_reserve(&run->ranks, 2 * total) || !tkl_array_reserve(&window->events, total))
        return false;
    for (size_t i = 0; i < total; i++) {
        run->ranks.items[count] = (struct tkl_radix_item){events[i].ts, i};
        count += events[i].ts <= last_ts;
    }
    const struct tkl_radix_item *ranks =
        tkl_radix_sort(run->ranks.items, run->ranks.items + total, count);
    for (size_t i = 0; i < count; i++)
        window->events.items[i] = events[ranks[i].index];
    window->events.count = count;

    struct tkl_buffer emptied = window->bytes;
    window->bytes = pending->bytes;
    pending->bytes = emptied;
    pending->bytes.size = pending->events.count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < total; i++) {
        if (events[i].ts <= last_ts)
            continue;
        if (events[i].kind != TKL_BUNDLED_MESSAGE) {
            events[pending->events.count++] = events[i];
            continue;
        }
        struct tkl_cursor message = tkl_event_window_message(window, &events[i]);
        ok = tkl_event_window_add(pending, events[i], tkl_cursor_rest(&message));
    }
    return ok;
}

static void apply_window(struct tkl_task *base)
{
    struct window_task *task = (struct window_task *)base;
    struct run *run = task->run;
    run->reader->apply(run->reader, &task->window);
    tkl_mutex_lock(&run->mutex);
    task->next_spare = run->spares;
    run->spares = task;
    tkl_mutex_unlock(&run->mutex);
}

// NULL when memory runs out.
static struct window_task *take_task(struct run *run)
{
    tkl_mutex_lock(&run->mutex);
    struct window_task *task = run->spares;
    if (task)
        run->spares = task->next_spare;
    tkl_mutex_unlock(&run->mutex);
    if (!task && (task = malloc(sizeof *task)))
        *task = (struct window_task){{apply_window}, run};
    return task;
}

// False when memory runs out.
static bool submit_window(struct run *run)
{
    // Twice what was carried over, so that carrying it stays a constant share of the work.
    size_t wanted = 2 * run->pending.events.count + WINDOW_EVENTS;
    bool ok = true;
    while (ok && run->queues.count && run->pending.events.count < wanted)
        ok = decode_earliest(run);
    struct window_task *task = ok ? take_task(run) : NULL;
    if (!task)
        return false;
    task->window.events.count = 0;
    ok = fill_window(run, run->queues.count ? run->queues.items[0].key : INT64_MAX, &task->window);
    tkl_pool_submit(run->pool, &run->strand, &task->task);
    return ok;
}

// Where a ring was overwritten, one CPU's events start after another's. What was open until then
// may have ended on it.
static bool add_first_gaps(struct run *run)
{
    for (size_t i = 0; i < run->queues.count; i++) {
        const struct tkl_bundle *first =
            &run->merge->queues.items[run->queues.items[i].source].next;
        int64_t whole_ts = TKL_MIN(first->whole_from_ts, first->first_ts);
        if (whole_ts > 0 && !first->follows_loss &&
            tkl_bundle_time(run->merge->system, first, whole_ts) > run->queues.items[0].key &&
            !add_gap(run, first, whole_ts, TKL_BUNDLED_GAP_ENDS))
            return false;
    }
    return true;
}

void tkl_bundle_merge_run(struct tkl_bundle_merge *merge, struct tkl_bundle_reader *reader)
{
    struct tkl_builder *builder = merge->system->builder;
    struct run run = {merge, reader, .pool = tkl_pool_create()};
    bool ok = run.pool != NULL;
    for (size_t cpu = 0; ok && cpu < merge->queues.count; cpu++) {
        struct tkl_bundle_queue *queue = &merge->queues.items[cpu];
        if (advance(queue))
            ok = tkl_heap_push(&run.queues,
                               tkl_bundle_time(merge->system, &queue->next, queue->next.first_ts),
                               cpu);
    }
    ok = ok && add_first_gaps(&run);
    for (struct tkl_error err; ok && run.queues.count && tkl_builder_check(builder, &err);)
        ok = submit_window(&run);
    tkl_builder_allocated(builder, ok);
    tkl_pool_destroy(run.pool);
    for (struct window_task *task = run.spares, *next; task; task = next) {
        next = task->next_spare;
        free_window(&task->window);
        free(task);
    }
    free_window(&run.pending);
    free(run.ranks.items);
    free(run.queues.items);
}
