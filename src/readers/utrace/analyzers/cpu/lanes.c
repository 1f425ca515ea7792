#include "readers/utrace/analyzers/cpu/lanes.h"

#include "base/varint.h"
#include "model/losses.h"

#define CHUNK_BYTES ((size_t)60 << 10)
#define LEAST_CHUNK_BYTES ((size_t)1 << 10)
#define SETTLE_BYTES ((size_t)16 << 20)

static const struct tkl_stat bad_batches = {"utrace_bad_cpu_batches", TKL_DATA_LOSS,
                                            "batches of CPU scopes that are damaged part-way"};
static const struct tkl_stat after_end = {"utrace_cpu_events_after_end", TKL_INFO,
                                          "CPU batches and scopes sent after their thread's end"};

// The kinds before SCOPED are the forms of batch.
enum {
    SCOPED = TKL_UTRACE_BATCH_V3 + 1,
    END_THREAD,
    GAP
};

// A chunk is a run of these, each followed by `size` bytes.
struct entry {
    uint64_t number; // a cycle; for a batch, its offset in the input; for a gap, a count
    uint32_t size;
    uint32_t kind; // for SCOPED, plus 8 times the name, with 0 for a leave; for GAP, the
                   // same with the kind of warning
};

struct chunk {
    struct tkl_task task;
    struct tkl_utrace_lane *lane;
    struct chunk *next;
    struct tkl_buffer bytes;
    size_t done, done_of_batch;
    bool is_crowded; // lanes are too many for each to keep its buffers
};

struct tkl_utrace_lane {
    // The reading thread's.
    struct tkl_buffer gathered;
    bool ended;
    int64_t track_id, utid;
    struct tkl_strand strand;
    char apart[64]; // so that the two sides share no cache line
    // The strand's.
    struct tkl_utrace_batch_decoder decoder;
    struct chunk *parked, *last_parked;
    int64_t bad_batches, first_bad_offset;
};

// Decoding.

static void release_decoder(struct tkl_utrace_batch_decoder *decoder)
{
    tkl_utrace_timeline_release(&decoder->timeline);
    free(decoder->sites.items);
    *decoder = (struct tkl_utrace_batch_decoder){.timeline = decoder->timeline};
}

// What was lost came after the thread's latest scope. A `count` of 0 leaves no mark.
static void break_off(struct tkl_utrace_lane *lane, const struct tkl_stat *cause, int64_t count)
{
    struct tkl_utrace_timeline *timeline = &lane->decoder.timeline;
    tkl_utrace_timeline_abandon(timeline);
    if (!count || timeline->latest == INT64_MIN)
        return;
    int64_t ts = tkl_utrace_clock_span_ns(&timeline->clock, timeline->latest);
    tkl_builder_mark_loss(timeline->builder, cause, count, tkl_gap_of_thread(lane->utid, ts, ts));
}

static bool decode_batch(struct chunk *chunk, struct entry entry, struct tkl_str records)
{
    struct tkl_utrace_lane *lane = chunk->lane;
    struct tkl_cursor in = tkl_cursor_of(records);
    tkl_cursor_bytes(&in, chunk->done_of_batch);
    bool done = tkl_utrace_decode_batch(&lane->decoder, entry.kind, &in);
    chunk->done_of_batch = done ? 0 : (size_t)tkl_cursor_offset(&in);
    if (in.failed) {
        break_off(lane, &bad_batches, 1);
        if (!lane->bad_batches++)
            lane->first_bad_offset = (int64_t)entry.number;
    }
    return done;
}

// False if it stops part-way, at an unknown timer.
static bool decode_chunk(struct chunk *chunk)
{
    struct tkl_utrace_timeline *timeline = &chunk->lane->decoder.timeline;
    while (chunk->done < chunk->bytes.size) {
        struct entry entry;
        memcpy(&entry, chunk->bytes.data + chunk->done, sizeof entry);
        struct tkl_str bytes = {(char *)chunk->bytes.data + chunk->done + sizeof entry, entry.size};
        int64_t time = (int64_t)(entry.number - timeline->clock.start_cycle);
        if (entry.kind < SCOPED) {
            if (!decode_batch(chunk, entry, bytes))
                return false;
        } else if (entry.kind == END_THREAD) {
            tkl_utrace_timeline_close(timeline, entry.number ? time : INT64_MIN);
            release_decoder(&chunk->lane->decoder);
        } else if (entry.kind % 8 == GAP) {
            break_off(chunk->lane, tkl_utrace_warning_stats[entry.kind / 8], (int64_t)entry.number);
        } else {
            tkl_name_id name = entry.kind / 8;
            tkl_utrace_timeline_add_scoped(timeline, time, name ? name : TKL_ZONE_END, bytes);
        }
        chunk->done += sizeof entry + entry.size;
    }
    if (chunk->is_crowded && timeline->zones) // which the thread's end takes away
        tkl_utrace_timeline_rest(timeline);
    return true;
}

static void destroy_chunk(struct chunk *chunk)
{
    tkl_buffer_deinit(&chunk->bytes);
    free(chunk);
}

static void run_chunk(struct tkl_task *task)
{
    struct chunk *chunk = (struct chunk *)task;
    struct tkl_utrace_lane *lane = chunk->lane;
    if (!lane->parked && decode_chunk(chunk)) {
        destroy_chunk(chunk);
        return;
    }
    *(lane->parked ? &lane->last_parked->next : &lane->parked) = chunk;
    lane->last_parked = chunk;
}

static void settle(struct tkl_utrace_lanes *lanes)
{
    tkl_pool_wait(lanes->pool, NULL);
    lanes->unsettled_bytes = 0;
    for (size_t i = 0; i < lanes->all.count; i++) {
        struct tkl_utrace_lane *lane = lanes->all.items[i];
        lane->decoder.may_reserve = true;
        for (struct chunk *chunk; (chunk = lane->parked);) {
            lane->parked = chunk->next;
            decode_chunk(chunk); // which now stops only if the builder has failed
            destroy_chunk(chunk);
        }
        lane->decoder.may_reserve = false;
    }
}

// Gathering.

static bool submit(struct tkl_utrace_lanes *lanes, struct tkl_utrace_lane *lane)
{
    struct tkl_builder *builder = lanes->import->builder;
    struct chunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return tkl_builder_allocated(builder, false);
    *chunk = (struct chunk){
        {run_chunk}, lane, .bytes = lane->gathered, .is_crowded = lanes->chunk_bytes < CHUNK_BYTES};
    lane->gathered = (struct tkl_buffer){0};
    lanes->unsettled_bytes += chunk->bytes.size;
    tkl_pool_submit(lanes->pool, &lane->strand, &chunk->task);
    if (lanes->unsettled_bytes > SETTLE_BYTES)
        settle(lanes);
    struct tkl_error ignored;
    return tkl_builder_check(builder, &ignored);
}

static int64_t track_for(struct tkl_utrace_import *import, uint64_t thread)
{
    int64_t utid = tkl_utrace_utid(import, (uint32_t)thread);
    bool is_estimated = thread & TKL_UTRACE_ESTIMATED;
    if (utid != TKL_NONE && !is_estimated)
        return tkl_builder_thread_track(import->builder, utid);
    tkl_name_id name = tkl_utrace_intern(import, is_estimated ? "Cpu (estimated times)" : "Cpu");
    int64_t track_id = tkl_builder_add_track(import->builder, "thread_execution", name);
    tkl_builder_track(import->builder, track_id)->utid = utid;
    return track_id;
}

static TKL_COLD struct tkl_utrace_lane *create_lane(struct tkl_utrace_lanes *lanes, uint64_t thread)
{
    struct tkl_utrace_import *import = lanes->import;
    struct tkl_utrace_lane *lane = calloc(1, sizeof *lane);
    if (!lanes->pool)
        lanes->pool = tkl_pool_create();
    if (!lane || !lanes->pool || !tkl_array_push(&lanes->all, lane)) {
        free(lane);
        return NULL;
    }
    size_t share_bytes = tkl_builder_buffer_budget(import->builder) / 8 / lanes->all.count;
    lanes->chunk_bytes = TKL_MAX(TKL_MIN(share_bytes, CHUNK_BYTES), LEAST_CHUNK_BYTES);
    lane->track_id = track_for(import, thread);
    lane->utid = tkl_builder_track(import->builder, lane->track_id)->utid;
    struct tkl_utrace_info info = tkl_utrace_get_info(import->reader);
    lane->decoder.timers = &lanes->timers;
    tkl_utrace_timeline_init(&lane->decoder.timeline, import->builder, lane->track_id,
                             tkl_utrace_clock_of(info.start_cycle, info.cycle_frequency));
    lane->ended = !lane->decoder.timeline.zones;
    return tkl_map_set(&lanes->places, thread, 0, lanes->all.count) ? lane : NULL;
}

static TKL_INLINE bool add(struct tkl_utrace_lanes *lanes, uint64_t thread, struct entry entry,
                           struct tkl_str bytes)
{
    struct tkl_builder *builder = lanes->import->builder;
    uint64_t place = tkl_map_get(&lanes->places, thread, 0);
    struct tkl_utrace_lane *lane = place ? lanes->all.items[place - 1] : create_lane(lanes, thread);
    if (!lane)
        return tkl_builder_allocated(builder, false);
    if (TKL_UNLIKELY(lane->ended)) {
        tkl_builder_count(builder, &after_end, entry.kind != END_THREAD && entry.kind % 8 != GAP);
        return true;
    }
    size_t size = sizeof entry + bytes.size;
    if (lane->gathered.size + size > lanes->chunk_bytes && lane->gathered.size) {
        if (!submit(lanes, lane))
            return false;
        tkl_buffer_reserve(&lane->gathered,
                           lanes->chunk_bytes + TKL_VARINT_PADDING); // it is a busy lane
    }
    uint8_t *room = tkl_buffer_reserve(&lane->gathered, size + TKL_VARINT_PADDING);
    if (!room)
        return tkl_builder_allocated(builder, false);
    entry.size = (uint32_t)bytes.size;
    memcpy(room, &entry, sizeof entry);
    if (bytes.size)
        memcpy(room + sizeof entry, bytes.data, bytes.size);
    lane->gathered.size += size;
    lane->ended = entry.kind == END_THREAD;
    return !lane->ended || submit(lanes, lane);
}

bool tkl_utrace_lanes_add_batch(struct tkl_utrace_lanes *lanes, uint64_t thread,
                                enum tkl_utrace_batch_form form, struct tkl_str records,
                                int64_t offset)
{
    return add(lanes, thread, (struct entry){(uint64_t)offset, .kind = form}, records);
}

bool tkl_utrace_lanes_add_scoped(struct tkl_utrace_lanes *lanes, uint64_t thread, uint64_t cycle,
                                 tkl_name_id name, struct tkl_str args)
{
    uint32_t kind = SCOPED + (name == TKL_ZONE_END ? 0 : 8 * name);
    return add(lanes, thread, (struct entry){cycle, .kind = kind}, args);
}

bool tkl_utrace_lanes_end_thread(struct tkl_utrace_lanes *lanes, uint64_t thread, uint64_t cycle)
{
    return !tkl_map_get(&lanes->places, thread, 0) ||
           add(lanes, thread, (struct entry){cycle, .kind = END_THREAD}, TKL_STR(""));
}

void tkl_utrace_lanes_add_gap(struct tkl_utrace_lanes *lanes, uint64_t thread,
                              const struct tkl_utrace_warning *cause)
{
    struct entry entry = {cause ? cause->count : 0, .kind = GAP + (cause ? 8 * cause->kind : 0)};
    if (tkl_map_get(&lanes->places, thread, 0))
        add(lanes, thread, entry, TKL_STR(""));
}

// The end.

static void write_metadata(struct tkl_utrace_lanes *lanes, const struct tkl_utrace_lane *lane)
{
    struct tkl_builder *builder = lanes->import->builder;
    const struct tkl_utrace_timeline *timeline = &lane->decoder.timeline;
    struct tkl_buffer set = {0};
    for (size_t i = 0; i < timeline->notes.count; i++) {
        struct tkl_utrace_note note = timeline->notes.items[i];
        set.size = 0;
        tkl_utrace_timers_put_arguments(&lanes->timers, note.key, &set);
        if (tkl_builder_allocated(builder, !set.failed) && set.size && note.ordinal != TKL_NONE)
            tkl_builder_append(builder, TKL_KIND_ZONE_ARGS, lane->track_id,
                               &(struct tkl_zone_args){note.ordinal}, tkl_buffer_str(&set));
    }
    tkl_buffer_deinit(&set);
}

void tkl_utrace_lanes_finish(struct tkl_utrace_lanes *lanes)
{
    for (size_t i = 0; i < lanes->all.count; i++)
        if (lanes->all.items[i]->gathered.size)
            submit(lanes, lanes->all.items[i]);
    if (lanes->pool)
        settle(lanes);
    tkl_pool_destroy(lanes->pool);
    tkl_utrace_timers_finish(&lanes->timers);

    for (size_t i = 0; i < lanes->all.count; i++) {
        struct tkl_utrace_lane *lane = lanes->all.items[i];
        if (!lane->ended)
            tkl_utrace_timeline_flush(&lane->decoder.timeline);
        write_metadata(lanes, lane);
        if (!lane->ended)
            tkl_zones_flush(lane->decoder.timeline.zones); // other tables may need the budget
        if (lane->bad_batches)
            tkl_builder_report(lanes->import->builder, &bad_batches, lane->bad_batches,
                               lane->first_bad_offset,
                               "a batch of CPU scopes has a record that is cut short or absurd");
        release_decoder(&lane->decoder);
        free(lane->decoder.timeline.notes.items);
        tkl_buffer_deinit(&lane->gathered);
        free(lane);
    }
    free(lanes->all.items);
    tkl_map_deinit(&lanes->places);
    tkl_utrace_timers_deinit(&lanes->timers);
}
