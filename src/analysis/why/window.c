#include "analysis/why/window.h"

#include "model/filter.h"

#define AFTERMATH_NS 1000000 // what happens just after a wait tells who ended it
#define SAMPLED_BLOCKS 4
#define SAMPLE_EFFORT 4

// Keys of `track_of`, which gives streams, counting from 1. A thread of a merged trace has a track
// for each piece.
enum {
    LARGEST,       // by utid
    LAST_PIECE,    // by utid
    EARLIER_PIECE, // by stream
};

struct tkl_open_zone {
    int64_t end_ts;
    uint32_t path;
};

struct lane_slot {
    struct tkl_lane *lane; // it must not move while others are added
};

static void keep(struct tkl_window *window, bool allocated)
{
    window->failed |= !allocated;
}

void tkl_window_move(struct tkl_window *window, int64_t from_ts, int64_t to_ts)
{
    size_t at = 0;
    for (struct lane_slot *slot; (slot = tkl_slots_next(&window->lanes, &at));) {
        if (!slot->lane)
            continue;
        free(slot->lane->stretches.items);
        free(slot->lane->states.items);
        free(slot->lane->waits.items);
        free(slot->lane->arrivals.items);
        free(slot->lane->samples.items);
        free(slot->lane);
    }
    at = 0;
    for (tkl_stays *stays; (stays = tkl_slots_next(&window->cpus, &at));)
        free(stays->items);
    tkl_slots_deinit(&window->lanes);
    tkl_slots_deinit(&window->cpus);
    window->shared_rows_loaded = false;
    window->from_ts = from_ts;
    window->to_ts = to_ts;
}

void tkl_window_deinit(struct tkl_window *window)
{
    tkl_window_move(window, 0, 0);
    free(window->paths.items);
    free(window->open.items);
    free(window->gpu_tracks.items);
    tkl_map_deinit(&window->path_of);
    tkl_map_deinit(&window->track_of);
    tkl_map_deinit(&window->wakings);
    for (size_t i = 0; i < TKL_COUNT_OF(window->blocks); i++) {
        tkl_slices_deinit(&window->blocks[i].slices);
        tkl_rows_deinit(&window->blocks[i].rows);
    }
}

static const struct tkl_stream *survey_tracks(struct tkl_window *window)
{
    struct tkl_trace *trace = window->trace;
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    for (size_t i = 0; i < count && !window->tracks_surveyed; i++) {
        const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, streams[i].owner);
        if (track && tkl_str_is(tkl_name_text(tkl_trace_name(trace, track->type)), "gpu"))
            keep(window, tkl_array_push(&window->gpu_tracks, streams[i].owner));
        if (!track || track->utid == TKL_NONE || tkl_track_place(trace, streams[i].owner))
            continue;
        struct tkl_map *track_of = &window->track_of;
        size_t rival = tkl_map_get(track_of, track->utid, LARGEST);
        if (!rival || streams[rival - 1].row_count < streams[i].row_count)
            keep(window, tkl_map_set(track_of, track->utid, LARGEST, i + 1));
        if (tkl_track_has_range(track))
            keep(window, tkl_map_set(track_of, i + 1, EARLIER_PIECE,
                                     tkl_map_get(track_of, track->utid, LAST_PIECE)) &&
                             tkl_map_set(track_of, track->utid, LAST_PIECE, i + 1));
    }
    window->tracks_surveyed = true;
    return streams;
}

// How much of the window the track has in full, or -1 if none.
static int64_t time_held(const struct tkl_window *window, const struct tkl_stream *stream)
{
    struct tkl_filter times = {.from_ts = window->from_ts, .to_ts = window->to_ts};
    return tkl_filter_narrow_to_track(&times, window->trace, stream->owner)
               ? tkl_sub_clamped(times.to_ts, times.from_ts)
               : -1;
}

int64_t tkl_window_track(struct tkl_window *window, int64_t utid)
{
    const struct tkl_stream *streams = survey_tracks(window);
    size_t found = tkl_map_get(&window->track_of, utid, LARGEST);
    for (size_t piece = tkl_map_get(&window->track_of, utid, LAST_PIECE); piece;
         piece = tkl_map_get(&window->track_of, piece, EARLIER_PIECE)) {
        if (time_held(window, &streams[piece - 1]) > time_held(window, &streams[found - 1]))
            found = piece;
    }
    return found ? streams[found - 1].owner : TKL_NONE;
}

tkl_track_ids tkl_window_gpu_tracks(struct tkl_window *window)
{
    survey_tracks(window);
    return window->gpu_tracks;
}

static uint32_t path_into(struct tkl_window *window, uint32_t parent, tkl_name_id site)
{
    size_t path = tkl_map_get(&window->path_of, parent, site);
    if (TKL_LIKELY(path))
        return (uint32_t)path;
    const struct tkl_name *name = tkl_trace_name(window->trace, site);
    bool is_wait = tkl_str_is(tkl_name_text(tkl_trace_name(window->trace, name->category)), "wait");
    path = window->paths.count;
    keep(window,
         tkl_array_push(&window->paths, (struct tkl_zone_path){parent, name->plain, is_wait}) &&
             tkl_map_set(&window->path_of, parent, site, path));
    return window->failed ? 0 : (uint32_t)path;
}

static void add_stretch(struct tkl_window *window, struct tkl_lane *lane, int64_t ts, bool begins)
{
    uint32_t path = window->open.count ? window->open.items[window->open.count - 1].path : 0;
    ts = TKL_MAX(ts, lane->stretches.items[lane->stretches.count - 1].ts);
    keep(window, tkl_array_push(&lane->stretches, (struct tkl_stretch){ts, path, begins}));
}

static void close_zones(struct tkl_window *window, struct tkl_lane *lane, size_t depth)
{
    while (window->open.count > depth)
        add_stretch(window, lane, window->open.items[--window->open.count].end_ts, false);
}

// Neighbouring frames share blocks, as do the zones that flows come from, so a few are kept.
static struct tkl_loaded_block *place_for(struct tkl_window *window,
                                          const struct tkl_stream *stream, size_t index)
{
    return &window->blocks[((size_t)stream->kind * 5 + (size_t)stream->owner * 3 + index) %
                           TKL_COUNT_OF(window->blocks)];
}

// Or NULL.
static const struct tkl_slices *load_block(struct tkl_window *window,
                                           const struct tkl_stream *stream, size_t index)
{
    struct tkl_loaded_block *block = place_for(window, stream, index);
    if (block->stream != stream || block->index != index)
        block->stream =
            tkl_slices_load(&block->slices, window->trace, stream, index) ? stream : NULL;
    block->index = index;
    return block->stream ? &block->slices : NULL;
}

static void load_zones(struct tkl_window *window, struct tkl_lane *lane, int64_t until_ts)
{
    struct tkl_trace *trace = window->trace;
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, lane->track_id);
    bool first = true;
    for (size_t i = 0; stream && (i = tkl_stream_seek(trace, stream, i, window->from_ts,
                                                      until_ts)) < stream->block_count;
         i++) {
        const struct tkl_slices *slices = load_block(window, stream, i);
        if (!slices)
            continue;
        for (size_t row = first ? 1 : slices->own;
             row < slices->count && slices->ts[row] <= until_ts && !window->failed; row++) {
            if (slices->end_ts[row] < window->from_ts)
                continue;
            close_zones(window, lane, slices->depth[row]);
            size_t depth = window->open.count;
            uint32_t path = path_into(window, depth ? window->open.items[depth - 1].path : 0,
                                      slices->name[row]);
            keep(window,
                 tkl_array_push(&window->open, (struct tkl_open_zone){slices->end_ts[row], path}));
            add_stretch(window, lane, slices->ts[row], true);
            window->effort++;
        }
        first = false;
    }
    close_zones(window, lane, 0);
}

// Empty if the block cannot be read.
static const struct tkl_rows *load_rows(struct tkl_window *window, const struct tkl_stream *stream,
                                        size_t index)
{
    struct tkl_loaded_block *block = place_for(window, stream, index);
    if (block->stream != stream || block->index != index)
        tkl_rows_load(&block->rows, window->trace, stream, index);
    block->stream = stream;
    block->index = index;
    return &block->rows;
}

typedef void row_fn(struct tkl_window *window, void *context, const void *row);

// Visits the rows of a stream that touch these times. Every row starts with its `ts`.
static void visit_rows(struct tkl_window *window, enum tkl_kind kind, int64_t owner,
                       int64_t from_ts, int64_t to_ts, row_fn *visit, void *context)
{
    const struct tkl_stream *stream = tkl_trace_stream(window->trace, kind, owner);
    bool has_dur = tkl_schema_of(kind)->shape == TKL_SHAPE_SPANS;
    for (size_t block = 0; stream && (block = tkl_stream_seek(window->trace, stream, block, from_ts,
                                                              to_ts)) < stream->block_count;
         block++) {
        const struct tkl_rows *rows = load_rows(window, stream, block);
        for (size_t i = 0; i < rows->count; i++) {
            const int64_t *row = tkl_rows_at(rows, i), dur = has_dur ? row[1] : 0;
            if (row[0] > to_ts)
                break;
            if (dur >= 0 && tkl_add_clamped(row[0], dur) < from_ts)
                continue;
            visit(window, context, row);
            window->effort += kind == TKL_KIND_SAMPLE ? SAMPLE_EFFORT : 1;
        }
    }
}

static int64_t until(const struct tkl_window *window)
{
    return tkl_add_clamped(window->to_ts, AFTERMATH_NS);
}

static int compare_times(const void *left, const void *right)
{
    return TKL_ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static struct tkl_lane *find_lane(struct tkl_window *window, int64_t utid, int64_t track_id)
{
    track_id = track_id == TKL_NONE ? tkl_window_track(window, utid) : track_id;
    struct lane_slot *slot = tkl_slots_get(&window->lanes, utid, track_id, sizeof *slot);
    if (slot && !slot->lane && (slot->lane = calloc(1, sizeof *slot->lane)))
        *slot->lane = (struct tkl_lane){utid, track_id};
    keep(window, slot && slot->lane);
    return slot ? slot->lane : NULL;
}

static int64_t thread_of(const struct tkl_window *window, int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(window->trace, TKL_KIND_TRACK, track_id);
    return track ? track->utid : TKL_NONE;
}

static void add_wait(struct tkl_window *window, void *wait_ends, const void *row)
{
    const struct tkl_wait *wait = row;
    struct tkl_lane *lane = find_lane(window, wait->utid, TKL_NONE);
    keep(window, lane && tkl_array_push(&lane->waits, *wait) &&
                     tkl_map_set(wait_ends, wait->ts + wait->dur, wait->object, 1));
}

static void add_arrival(struct tkl_window *window, void *wait_ends, const void *row)
{
    const struct tkl_flow *flow = row;
    if (tkl_map_get(wait_ends, flow->ts, flow->trace_id))
        return;
    struct tkl_lane *lane = find_lane(window, thread_of(window, flow->in_track), flow->in_track);
    keep(window, lane && tkl_array_push(&lane->arrivals, *flow));
}

static void add_sample(struct tkl_window *window, void *unused, const void *row)
{
    (void)unused;
    const struct tkl_sample *sample = row;
    struct tkl_lane *lane = find_lane(window, sample->utid, TKL_NONE);
    keep(window,
         lane && (sample->callsite_id == TKL_NONE || tkl_array_push(&lane->samples, *sample)));
}

// These tables have one stream for all threads, so they are dealt out together.
static void load_shared_rows(struct tkl_window *window)
{
    window->shared_rows_loaded = true;
    struct tkl_map wait_ends = {0};
    visit_rows(window, TKL_KIND_WAIT, 0, window->from_ts, until(window), add_wait, &wait_ends);
    visit_rows(window, TKL_KIND_FLOW, 0, window->from_ts, until(window), add_arrival, &wait_ends);
    visit_rows(window, TKL_KIND_SAMPLE, 0, window->from_ts, window->to_ts, add_sample, NULL);
    tkl_map_deinit(&wait_ends);
}

static void add_state(struct tkl_window *window, void *context, const void *row)
{
    struct tkl_lane *lane = context;
    const struct tkl_thread_state *state = row;
    if (!lane->states.count || state->ts >= lane->states.items[lane->states.count - 1].ts)
        keep(window, tkl_array_push(&lane->states, *state));
}

// With those on either side, which tell on what CPU the thread was queueing and who woke it.
static void load_states(struct tkl_window *window, struct tkl_lane *lane)
{
    visit_rows(window, TKL_KIND_THREAD_STATE, lane->utid, window->from_ts, window->to_ts, add_state,
               lane);
    if (!lane->states.count)
        return;
    const struct tkl_thread_state *first = lane->states.items,
                                  *last = first + lane->states.count - 1;
    int64_t from_ts = first->ts, to_ts = tkl_add_clamped(last->ts, TKL_MAX(last->dur, 0));
    lane->states.count = 0;
    visit_rows(window, TKL_KIND_THREAD_STATE, lane->utid, from_ts, to_ts, add_state, lane);
}

static void add_stay(struct tkl_window *window, void *stays, const void *row)
{
    const struct tkl_sched *stay = row;
    keep(window, stay->dur <= 0 || tkl_array_push((tkl_stays *)stays, *stay));
}

const struct tkl_lane *tkl_window_lane(struct tkl_window *window, int64_t utid, int64_t track_id)
{
    if (!window->shared_rows_loaded)
        load_shared_rows(window);
    struct tkl_lane *lane = find_lane(window, utid, track_id);
    if (lane && !lane->loaded && tkl_array_extend(&window->paths, 1) &&
        tkl_array_push(&lane->stretches, (struct tkl_stretch){INT64_MIN})) {
        load_zones(window, lane, until(window));
        load_states(window, lane);
        tkl_array_sort(&lane->waits, compare_times);
        tkl_array_sort(&lane->arrivals, compare_times);
        tkl_array_sort(&lane->samples, compare_times);
        lane->loaded = true;
    }
    keep(window, lane && lane->loaded);
    return window->failed ? NULL : lane;
}

tkl_stays tkl_window_stays(struct tkl_window *window, int64_t cpu)
{
    tkl_stays *stays = tkl_slots_find(&window->cpus, cpu, 0);
    if (!stays && (stays = tkl_slots_get(&window->cpus, cpu, 0, sizeof *stays))) {
        visit_rows(window, TKL_KIND_SCHED, cpu, window->from_ts, window->to_ts, add_stay, stays);
        tkl_array_sort(stays, compare_times);
    }
    keep(window, stays);
    return stays ? *stays : (tkl_stays){0};
}

uint64_t tkl_window_wakings(struct tkl_window *window, int64_t utid, int64_t waker_utid)
{
    const struct tkl_stream *stream = tkl_trace_stream(window->trace, TKL_KIND_THREAD_STATE, utid);
    struct tkl_map *wakings = &window->wakings;
    // Rows with no waker are counted too, which shows that the thread has been.
    bool counted = !stream || tkl_map_get(wakings, utid, TKL_NONE);
    for (size_t block = 0; !counted && block < stream->block_count;
         block += stream->block_count / SAMPLED_BLOCKS + 1) {
        const struct tkl_rows *rows = load_rows(window, stream, block);
        for (size_t i = 0; i < rows->count; i++) {
            int64_t waker = ((const struct tkl_thread_state *)tkl_rows_at(rows, i))->waker_utid;
            keep(window, tkl_map_set(wakings, utid, waker, tkl_map_get(wakings, utid, waker) + 1));
        }
    }
    return tkl_map_get(wakings, utid, waker_utid);
}

bool tkl_window_zone(struct tkl_window *window, int64_t track_id, int64_t ordinal,
                     struct tkl_zone_facts *zone)
{
    size_t index;
    const struct tkl_stream *stream = tkl_zone_find_block(window->trace, track_id, ordinal, &index);
    const struct tkl_slices *slices = stream ? load_block(window, stream, index) : NULL;
    size_t row = slices ? tkl_slices_row(slices, ordinal) : 0;
    if (!row)
        return false;
    *zone = (struct tkl_zone_facts){track_id,
                                    thread_of(window, track_id),
                                    slices->ts[row],
                                    slices->end_ts[row],
                                    tkl_trace_name(window->trace, slices->name[row])->plain,
                                    slices->self_dur[row] >= 0};
    return true;
}
