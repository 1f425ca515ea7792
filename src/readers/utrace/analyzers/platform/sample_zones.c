#include "readers/utrace/analyzers/platform/sample_zones.h"

#include "model/stacks.h"
#include "model/zones.h"

struct tkl_sampled_thread {
    struct tkl_zone_writer *writer;
    int64_t callsite_id; // of its latest sample, whose zones are open
    int64_t ts, end_ts;  // that sample's time, and where it ends if none follows closely
};

// Gives the root, TKL_NONE, a depth too.
static struct tkl_callsite callsite_at(struct tkl_builder *builder, int64_t id)
{
    const struct tkl_callsite *row = tkl_builder_row(builder, TKL_KIND_CALLSITE, id);
    return id == TKL_NONE ? (struct tkl_callsite){.depth = -1} : *row;
}

// Ends the open zones that the new stack does not share, and begins those that it adds.
static void change_stack(struct tkl_sample_zones *zones, struct tkl_sampled_thread *thread,
                         int64_t callsite_id, int64_t end_ts, int64_t begin_ts)
{
    struct tkl_builder *builder = zones->builder;
    int64_t from_id = thread->callsite_id, to_id = callsite_id;
    struct tkl_callsite from = callsite_at(builder, from_id), to = callsite_at(builder, to_id);
    size_t room = (size_t)(from.depth + 1 + to.depth + 1);
    if (!tkl_builder_allocated(builder, tkl_array_reserve(&zones->times, room) &&
                                            tkl_array_reserve(&zones->names, room)))
        return;
    // Both walks go outwards, so the begins fill the room from its end.
    size_t ends = 0, first_begin = room;
    while (from_id != to_id) {
        if (from.depth >= to.depth) {
            zones->times.items[ends] = end_ts;
            zones->names.items[ends++] = TKL_ZONE_END;
            from = callsite_at(builder, from_id = from.parent_id);
        } else {
            const struct tkl_stack_frame *frame =
                tkl_builder_row(builder, TKL_KIND_STACK_FRAME, to.frame_id);
            zones->times.items[--first_begin] = begin_ts;
            zones->names.items[first_begin] = (tkl_name_id)frame->name;
            to = callsite_at(builder, to_id = to.parent_id);
        }
    }
    if (ends)
        tkl_zones_append(thread->writer, zones->times.items, zones->names.items, ends);
    if (first_begin < room)
        tkl_zones_append(thread->writer, zones->times.items + first_begin,
                         zones->names.items + first_begin, room - first_begin);
    thread->callsite_id = callsite_id;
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
            tkl_builder_zones(builder, tkl_builder_add_samples_track(builder, utid)), TKL_NONE,
            INT64_MIN, INT64_MIN};
    return thread->writer ? thread : NULL;
}

void tkl_sample_zones_add(struct tkl_sample_zones *zones, const struct tkl_sample *sample,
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
        change_stack(zones, thread, TKL_NONE, end_ts, end_ts);
    change_stack(zones, thread, sample->callsite_id, end_ts, begin_ts);
    thread->ts = ts;
    thread->end_ts = tkl_add_clamped(ts, half_ns);
}

void tkl_sample_zones_finish(struct tkl_sample_zones *zones)
{
    for (size_t i = 0; i < zones->threads.count; i++) {
        struct tkl_sampled_thread *thread = &zones->threads.items[i];
        if (thread->writer)
            change_stack(zones, thread, TKL_NONE, thread->end_ts, thread->end_ts);
    }
    free(zones->threads.items);
    free(zones->times.items);
    free(zones->names.items);
}
