#include "readers/utrace/analyzers/platform/sample_zones.h"

#include "model/stacks.h"
#include "model/zones.h"

#define PREFETCHED_CALLS 12 // those further out are mostly shared, and so at hand

struct tkl_sampled_thread {
    struct tkl_zone_writer *writer;
    int64_t ts, end_ts; // its latest sample's time, and where that ends if none follows closely
    TKL_ARRAY(int64_t) open; // that sample's callsites, by depth
};

// What a walk up a stack needs, packed so that more of it stays in the cache.
struct tkl_sampled_call {
    int32_t parent_id;
    uint32_t depth;
    tkl_name_id name;
};

// Catches up with the builder's callsites.
static bool list_calls(struct tkl_sample_zones *zones, int64_t callsite_id)
{
    while ((int64_t)zones->calls.count <= callsite_id) {
        const struct tkl_callsite *callsite =
            tkl_builder_row(zones->builder, TKL_KIND_CALLSITE, (int64_t)zones->calls.count);
        const struct tkl_stack_frame *frame =
            tkl_builder_row(zones->builder, TKL_KIND_STACK_FRAME, callsite->frame_id);
        struct tkl_sampled_call call = {(int32_t)callsite->parent_id, (uint32_t)callsite->depth,
                                        (tkl_name_id)frame->name};
        if (callsite_id > INT32_MAX || !tkl_array_push(&zones->calls, call))
            return false;
    }
    return true;
}

// Ends the open zones from `depth` inwards.
static void end_zones(struct tkl_sample_zones *zones, struct tkl_sampled_thread *thread,
                      size_t depth, int64_t ts)
{
    size_t count = thread->open.count - depth;
    for (size_t i = 0; i < count; i++) {
        zones->times.items[i] = ts;
        zones->ends.items[i] = TKL_ZONE_END;
    }
    if (count)
        tkl_zones_append(thread->writer, zones->times.items, zones->ends.items, count);
    thread->open.count = depth;
}

// Ends the open zones that the new stack does not share, and begins those that it adds.
static void change_stack(struct tkl_sample_zones *zones, struct tkl_sampled_thread *thread,
                         int64_t callsite_id, int64_t end_ts, int64_t begin_ts)
{
    struct tkl_builder *builder = zones->builder;
    const struct tkl_sampled_call *calls = zones->calls.items;
    size_t count = callsite_id == TKL_NONE ? 0 : (size_t)calls[callsite_id].depth + 1;
    if (!tkl_builder_allocated(builder, tkl_array_reserve(&thread->open, count) &&
                                            tkl_array_reserve(&zones->times, count) &&
                                            tkl_array_reserve(&zones->ends, count) &&
                                            tkl_array_reserve(&zones->names, count)))
        return;
    size_t shared = count;
    for (int64_t id = callsite_id;
         shared && (shared > thread->open.count || thread->open.items[shared - 1] != id);
         id = calls[id].parent_id) {
        thread->open.items[--shared] = id;
        zones->names.items[shared] = calls[id].name;
    }
    end_zones(zones, thread, shared, end_ts);
    for (size_t i = shared; i < count; i++)
        zones->times.items[i] = begin_ts;
    if (shared < count)
        tkl_zones_append(thread->writer, zones->times.items + shared, zones->names.items + shared,
                         count - shared);
    thread->open.count = count;
}

// NULL once the builder has failed.
static struct tkl_sampled_thread *thread_of(struct tkl_sample_zones *zones, int64_t utid)
{
    struct tkl_builder *builder = zones->builder;
    if (utid == TKL_NONE ||
        !tkl_builder_allocated(builder, tkl_array_extend(&zones->threads, (size_t)utid + 1)))
        return NULL;
    struct tkl_sampled_thread *thread = &zones->threads.items[utid];
    if (!thread->writer)
        *thread = (struct tkl_sampled_thread){
            tkl_builder_zones(builder, tkl_builder_add_samples_track(builder, utid)), INT64_MIN,
            INT64_MIN};
    return thread->writer ? thread : NULL;
}

static void draw(struct tkl_sample_zones *zones, const struct tkl_sample *sample,
                 int64_t interval_ns)
{
    struct tkl_sampled_thread *thread = thread_of(zones, sample->utid);
    if (!thread)
        return;
    int64_t ts = TKL_MAX(sample->ts, thread->ts), gap_ns = tkl_sub_clamped(ts, thread->ts);
    int64_t half_ns = interval_ns / 2, midpoint = thread->ts + gap_ns / 2;
    int64_t end_ts = TKL_MIN(thread->end_ts, midpoint);
    int64_t begin_ts = TKL_MAX(tkl_sub_clamped(ts, half_ns), midpoint);
    if (gap_ns > 3 * half_ns)
        end_zones(zones, thread, 0, end_ts);
    change_stack(zones, thread, sample->callsite_id, end_ts, begin_ts);
    thread->ts = ts;
    thread->end_ts = tkl_add_clamped(ts, half_ns);
}

// A walk up one stack waits for each cache miss in turn. Walked in step, many wait together.
static TKL_INLINE void prefetch_stacks(const struct tkl_sample_zones *zones)
{
    const struct tkl_sampled_call *calls = zones->calls.items;
    int64_t ids[TKL_COUNT_OF(zones->waiting)];
    for (size_t i = 0; i < zones->waiting_count; i++)
        ids[i] = TKL_MAX(zones->waiting[i].sample.callsite_id, 0);
    for (int step = 0; calls && step < PREFETCHED_CALLS; step++) {
        for (size_t i = 0; i < zones->waiting_count; i++) {
            ids[i] = TKL_MAX(calls[ids[i]].parent_id, 0);
            TKL_PREFETCH(&calls[ids[i]]);
        }
    }
}

static void draw_waiting(struct tkl_sample_zones *zones)
{
    prefetch_stacks(zones);
    for (size_t i = 0; i < zones->waiting_count; i++)
        draw(zones, &zones->waiting[i].sample, zones->waiting[i].interval_ns);
    zones->waiting_count = 0;
}

void tkl_sample_zones_add(struct tkl_sample_zones *zones, const struct tkl_sample *sample,
                          int64_t interval_ns)
{
    if (!tkl_builder_allocated(zones->builder, list_calls(zones, sample->callsite_id)))
        return;
    zones->waiting[zones->waiting_count++] = (struct tkl_waiting_sample){*sample, interval_ns};
    if (zones->waiting_count == TKL_COUNT_OF(zones->waiting))
        draw_waiting(zones);
}

void tkl_sample_zones_finish(struct tkl_sample_zones *zones)
{
    draw_waiting(zones);
    for (size_t i = 0; i < zones->threads.count; i++) {
        struct tkl_sampled_thread *thread = &zones->threads.items[i];
        end_zones(zones, thread, 0, thread->end_ts);
        free(thread->open.items);
    }
    free(zones->threads.items);
    free(zones->calls.items);
    free(zones->times.items);
    free(zones->ends.items);
    free(zones->names.items);
}
