// Turns each track's sorted spans into zones.
#include "base/heap.h"
#include "model/span_state.h"
#include "model/zones.h"
#include "os/pool.h"

static const struct tkl_stat overlaps = {
    "overlapping_slices", TKL_INFO,
    "zones put on a further track for overlapping another without nesting"};
static const struct tkl_stat no_zone = {"flow_no_enclosing_slice", TKL_INFO,
                                        "flow marks with no zone to attach to"};

struct open_whole {
    int64_t end_ts; // if it is unfinished, its parent's
    bool finished;
};

struct nesting {
    struct tkl_builder *builder;
    int64_t track_id;
    struct tkl_zone_writer *zones;
    TKL_ARRAY(struct open_whole) open;
    struct tkl_buffer waiting_marks; // for the next zone
    bool latest_overlaps; // the zone that began last is for a further track, and so are its marks
    int64_t latest_end_ts;
};

static void mark(struct nesting *nesting, int64_t ts, struct tkl_str marks, int64_t ordinal)
{
    struct tkl_flow_mark one;
    for (; marks.size >= sizeof one; marks = tkl_str_skip(marks, sizeof one)) {
        memcpy(&one, marks.data, sizeof one);
        if (ordinal == TKL_NONE)
            tkl_builder_count(nesting->builder, &no_zone, 1);
        tkl_builder_mark_flow(nesting->builder, ts, one, nesting->track_id, ordinal);
    }
}

static void decorate(struct nesting *nesting, const struct tkl_stored_span *span)
{
    if (span->args.size)
        tkl_zones_add_args(nesting->zones, span->args);
    if (span->marks.size)
        mark(nesting, span->ts, span->marks, tkl_zones_ordinal(nesting->zones));
}

static void begin_zone(struct nesting *nesting, const struct tkl_stored_span *span)
{
    tkl_zones_begin(nesting->zones, span->ts, span->name);
    if (nesting->waiting_marks.size)
        mark(nesting, span->ts, tkl_buffer_str(&nesting->waiting_marks),
             tkl_zones_ordinal(nesting->zones));
    nesting->waiting_marks.size = 0;
    decorate(nesting, span);
}

static void take_edge(struct nesting *nesting, const struct tkl_stored_span *span)
{
    if (span->type == TKL_SPAN_BEGIN || span->type == TKL_SPAN_INSTANT)
        begin_zone(nesting, span);
    else if (span->type == TKL_SPAN_MARK_NEXT)
        tkl_buffer_put_str(&nesting->waiting_marks, span->marks);
    else
        decorate(nesting, span);
    if (span->type == TKL_SPAN_END || span->type == TKL_SPAN_INSTANT)
        tkl_zones_end(nesting->zones, span->ts);
    for (size_t left = span->type == TKL_SPAN_GAP ? tkl_zones_depth(nesting->zones) : 0; left;
         left--)
        tkl_zones_abandon(nesting->zones, span->ts);
}

static void take_edges(struct nesting *nesting, struct tkl_sorter *edges)
{
    int64_t times[512];
    tkl_name_id names[TKL_COUNT_OF(times)];
    for (struct tkl_stored_span span; tkl_span_next(edges, &span);) {
        take_edge(nesting, &span);
        if (!nesting->waiting_marks.size)
            tkl_zones_append(nesting->zones, times, names,
                             tkl_span_next_bare(edges, times, names, TKL_COUNT_OF(times)));
    }
}

static void close_innermost(struct nesting *nesting, int64_t ts)
{
    bool finished = nesting->open.items[--nesting->open.count].finished;
    (finished ? tkl_zones_end : tkl_zones_abandon)(nesting->zones, ts);
}

static int64_t innermost_end(const struct nesting *nesting)
{
    return nesting->open.count ? nesting->open.items[nesting->open.count - 1].end_ts : INT64_MAX;
}

static void close_through(struct nesting *nesting, int64_t ts)
{
    for (int64_t end_ts; (end_ts = innermost_end(nesting)) <= ts && end_ts < INT64_MAX;)
        close_innermost(nesting, end_ts);
}

static void set_aside(struct nesting *nesting, const struct tkl_stored_span *span,
                      struct tkl_sorter *overlapping)
{
    struct tkl_stored_span waiting = {TKL_SPAN_MARK_NEXT, span->ts,
                                      .marks = tkl_buffer_str(&nesting->waiting_marks)};
    if (waiting.marks.size)
        tkl_span_store(overlapping, &waiting, 0);
    nesting->waiting_marks.size = 0;
    tkl_span_store(overlapping, span, 0);
}

static void take_whole(struct nesting *nesting, const struct tkl_stored_span *span,
                       struct tkl_sorter *overlapping)
{
    // A mark at a zone's last instant still belongs to it.
    close_through(nesting, span->type == TKL_SPAN_WHOLE ? span->ts : tkl_sub_clamped(span->ts, 1));
    if (span->type == TKL_SPAN_GAP) {
        while (nesting->open.count && !nesting->open.items[nesting->open.count - 1].finished)
            close_innermost(nesting, span->ts);
        return;
    }
    if (span->type == TKL_SPAN_MARK && nesting->latest_overlaps &&
        span->ts <= nesting->latest_end_ts) {
        tkl_span_store(overlapping, span, 1);
        return;
    }
    if (span->type != TKL_SPAN_WHOLE) {
        take_edge(nesting, span);
        return;
    }
    struct open_whole whole = {innermost_end(nesting), span->dur >= 0};
    int64_t end_ts = TKL_MIN(tkl_add_clamped(span->ts, span->dur), INT64_MAX - 1);
    nesting->latest_overlaps = end_ts > whole.end_ts;
    if (nesting->latest_overlaps) {
        nesting->latest_end_ts = end_ts;
        set_aside(nesting, span, overlapping);
        return;
    }
    if (whole.finished)
        whole.end_ts = end_ts;
    if (tkl_builder_allocated(nesting->builder, tkl_array_push(&nesting->open, whole)))
        begin_zone(nesting, span);
}

static void nest(struct tkl_span_writer *spans)
{
    struct nesting nesting = {spans->base.builder, spans->base.owner};
    nesting.zones = tkl_builder_zones(nesting.builder, nesting.track_id);
    if (!nesting.zones)
        return;
    if (spans->wholes.count || spans->ends_outer_zone ||
        (spans->has_named_end && spans->is_out_of_order))
        tkl_spans_pair(spans);
    take_edges(&nesting, &spans->edges);
    for (struct tkl_stored_span span; tkl_span_next(&spans->wholes, &span);)
        take_whole(&nesting, &span, &spans->overlaps);
    close_through(&nesting, INT64_MAX);
    mark(&nesting, 0, tkl_buffer_str(&nesting.waiting_marks), TKL_NONE);
    tkl_builder_allocated(nesting.builder, !nesting.waiting_marks.failed);
    tkl_zones_flush(nesting.zones);
    tkl_buffer_deinit(&nesting.waiting_marks);
    free(nesting.open.items);
    tkl_sorter_deinit(&spans->edges);
    tkl_sorter_deinit(&spans->wholes);
}

// Each overlapping zone goes to the further track that has been free the longest, or to a new one.
static void spread_overlaps(struct tkl_span_writer *spans)
{
    struct tkl_builder *builder = spans->base.builder;
    struct nesting lane = {builder};
    int64_t ordinal = TKL_NONE; // of the latest zone
    struct tkl_heap lanes = {0};
    for (struct tkl_stored_span span; tkl_span_next(&spans->overlaps, &span);) {
        if (span.type == TKL_SPAN_MARK)
            mark(&lane, span.ts, span.marks, ordinal);
        else if (span.type == TKL_SPAN_MARK_NEXT)
            tkl_buffer_put_str(&lane.waiting_marks, span.marks);
        if (span.type != TKL_SPAN_WHOLE)
            continue;
        tkl_builder_count(builder, &overlaps, 1);
        if (!lanes.count || lanes.items[0].key > span.ts) {
            struct tkl_track like = *tkl_builder_track(builder, spans->base.owner);
            int64_t id = tkl_builder_add(builder, TKL_KIND_TRACK);
            *tkl_builder_track(builder, id) = like;
            if (!tkl_builder_allocated(builder, tkl_heap_push(&lanes, INT64_MIN, (size_t)id)))
                break;
        }
        lane.track_id = (int64_t)lanes.items[0].source;
        lane.zones = tkl_builder_zones(builder, lane.track_id);
        if (!lane.zones)
            break;
        int64_t end_ts = tkl_add_clamped(span.ts, span.dur);
        begin_zone(&lane, &span);
        ordinal = tkl_zones_ordinal(lane.zones);
        tkl_zones_end(lane.zones, end_ts);
        tkl_heap_update(&lanes, end_ts);
    }
    tkl_builder_allocated(builder, !lane.waiting_marks.failed);
    tkl_buffer_deinit(&lane.waiting_marks);
    free(lanes.items);
    tkl_sorter_deinit(&spans->overlaps);
}

static bool nest_one(void *context, unsigned worker, size_t index, struct tkl_error *err)
{
    (void)worker;
    struct tkl_span_writer *spans = ((struct tkl_span_writer **)context)[index];
    nest(spans);
    return tkl_builder_check(spans->base.builder, err);
}

static int compare_sizes(const void *first, const void *second)
{
    const struct tkl_span_writer *a = *(struct tkl_span_writer *const *)first;
    const struct tkl_span_writer *b = *(struct tkl_span_writer *const *)second;
    size_t a_size = a->edges.count + a->wholes.count, b_size = b->edges.count + b->wholes.count;
    return a_size != b_size ? TKL_ORDER(b_size, a_size) : TKL_ORDER(a->base.owner, b->base.owner);
}

void tkl_builder_nest_spans(struct tkl_builder *builder)
{
    enum {
        WORTH_A_THREAD = 20000
    };
    TKL_ARRAY(struct tkl_span_writer *) all = {0};
    size_t total = 0;
    for (size_t i = 0; i < builder->writers.count; i++) {
        struct tkl_span_writer *spans = (struct tkl_span_writer *)builder->writers.items[i];
        if (!spans->base.list && tkl_builder_allocated(builder, tkl_array_push(&all, spans)))
            total += spans->edges.count + spans->wholes.count;
    }
    tkl_array_sort(&all, compare_sizes); // the longest first, so that the cores finish together
    struct tkl_error err;
    if (total >= WORTH_A_THREAD && tkl_builder_allows_workers(builder)) {
        tkl_parallel_for(all.count, nest_one, all.items, &err);
    } else {
        for (size_t i = 0; i < all.count; i++)
            nest(all.items[i]);
    }
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i]->overlaps.count)
            spread_overlaps(all.items[i]);
    }
    free(all.items);
}
