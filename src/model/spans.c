#include "model/span_state.h"

#include "model/row_writer.h"
#include "model/zones.h"

enum {
    RANK_BITS = 10,
    HAS_MARKS = 8,
};

static void destroy(struct tkl_writer *base)
{
    struct tkl_span_writer *spans = (struct tkl_span_writer *)base;
    tkl_sorter_deinit(&spans->edges);
    tkl_sorter_deinit(&spans->wholes);
    tkl_sorter_deinit(&spans->overlaps);
}

static void init(struct tkl_writer *base)
{
    struct tkl_span_writer *spans = (struct tkl_span_writer *)base;
    base->destroy = destroy;
    spans->edges.builder = spans->wholes.builder = spans->overlaps.builder = base->builder;
    spans->latest_edge_ts = spans->latest_whole.key = INT64_MIN;
}

struct tkl_span_writer *tkl_builder_spans(struct tkl_builder *builder, int64_t track_id)
{
    return (struct tkl_span_writer *)tkl_builder_writer(builder, TKL_SPANS_KIND, track_id,
                                                        sizeof(struct tkl_span_writer), init);
}

// Edges have order 0. Among wholes, marks for the next zone come first and for the enclosing last.
static uint64_t order_of(const struct tkl_stored_span *span, size_t rank)
{
    if (span->type != TKL_SPAN_WHOLE)
        return span->type == TKL_SPAN_MARK && rank ? UINT64_MAX : 0;
    uint64_t dur = TKL_MIN((uint64_t)span->dur, (UINT64_MAX >> RANK_BITS) - 2);
    return (~(dur + 1) << RANK_BITS) | TKL_MIN(rank, (1 << RANK_BITS) - 1);
}

static void store(struct tkl_sorter *sorter, const struct tkl_stored_span *span,
                  struct tkl_str tail, uint64_t order)
{
    uint8_t head[3 * TKL_VARINT_MAX];
    uint8_t *at = tkl_store_varint(head, (uint64_t)span->name << 4 |
                                             (span->marks.size ? HAS_MARKS : 0) | span->type);
    if (span->type == TKL_SPAN_WHOLE)
        at = tkl_store_varint(at, (uint64_t)span->dur + 1);
    if (span->marks.size)
        at = tkl_store_varint(at, span->marks.size);
    tkl_sorter_add(sorter, (struct tkl_sort_key){span->ts, order},
                   (struct tkl_str){(const char *)head, (size_t)(at - head)}, tail);
}

void tkl_span_store(struct tkl_sorter *sorter, const struct tkl_stored_span *span, size_t rank)
{
    // One byte past the limit, so that the zone's writer still counts the cut.
    struct tkl_str args = {span->args.data, TKL_MIN(span->args.size, TKL_MAX_ROW_BYTES + 1)};
    if (!span->marks.size || !args.size) {
        store(sorter, span, args.size ? args : span->marks, order_of(span, rank));
        return;
    }
    struct tkl_buffer both = {0};
    tkl_buffer_put_str(&both, span->marks);
    tkl_buffer_put_str(&both, args);
    if (tkl_builder_allocated(sorter->builder, !both.failed))
        store(sorter, span, tkl_buffer_str(&both), order_of(span, rank));
    tkl_buffer_deinit(&both);
}

bool tkl_span_next(struct tkl_sorter *sorter, struct tkl_stored_span *span)
{
    struct tkl_sort_key key;
    struct tkl_str record;
    if (!tkl_sorter_next(sorter, &key, &record))
        return false;
    struct tkl_cursor in = tkl_cursor_of(record);
    uint64_t head = tkl_cursor_varint(&in);
    span->type = (enum tkl_span_type)(head & 7);
    span->ts = key.key;
    span->name = (tkl_name_id)(head >> 4);
    span->dur = span->type == TKL_SPAN_WHOLE ? (int64_t)tkl_cursor_varint(&in) - 1 : 0;
    span->marks = tkl_cursor_str(&in, head & HAS_MARKS ? tkl_cursor_varint(&in) : 0);
    span->args = tkl_cursor_rest(&in);
    return true;
}

size_t tkl_span_next_bare(struct tkl_sorter *sorter, int64_t *times, tkl_name_id *names,
                          size_t most)
{
    _Static_assert(TKL_SPAN_BEGIN == 0 && TKL_SPAN_END == 1, "the lowest bit tells them apart");
    size_t count = tkl_sorter_next_varints(sorter, 15 & ~TKL_SPAN_END, times, names, most);
    for (size_t i = 0; i < count; i++)
        names[i] = names[i] & TKL_SPAN_END ? TKL_ZONE_END : names[i] >> 4;
    return count;
}

static void check_named_end(struct tkl_span_writer *spans, tkl_name_id name)
{
    spans->has_named_end = true;
    if (!spans->depth)
        return;
    struct tkl_trace *trace = spans->base.builder->trace;
    tkl_name_id innermost = spans->depth <= TKL_FOLLOWED_DEPTH ? spans->open[spans->depth - 1] : 0;
    spans->ends_outer_zone |= innermost != name && tkl_trace_name(trace, innermost)->plain !=
                                                       tkl_trace_name(trace, name)->plain;
}

// Begins and ends alternate at random, so this does not branch on which it has.
static TKL_INLINE void follow_edge(struct tkl_span_writer *spans, const struct tkl_span *span)
{
    bool is_end = span->type == TKL_SPAN_END;
    if (is_end & (span->name != 0))
        check_named_end(spans, span->name);
    spans->is_out_of_order |= span->ts < spans->latest_edge_ts;
    spans->latest_edge_ts = span->ts;
    spans->open[TKL_MIN(spans->depth, TKL_FOLLOWED_DEPTH)] = span->name;
    spans->depth += (span->type == TKL_SPAN_BEGIN) - (is_end & (spans->depth > 0));
}

static void add_whole(struct tkl_span_writer *spans, const struct tkl_stored_span *span)
{
    struct tkl_sort_key key = {span->ts, order_of(span, 0)};
    if (key.key != spans->latest_whole.key || key.order > spans->latest_whole.order)
        spans->latest_whole = key;
    tkl_span_store(&spans->wholes, span, 0);
}

void tkl_spans_add(struct tkl_span_writer *spans, const struct tkl_span *span)
{
    if (span->type <= TKL_SPAN_END || span->type == TKL_SPAN_GAP)
        follow_edge(spans, span);
    if (span->type <= TKL_SPAN_END && !span->args.size && !span->mark_count) {
        tkl_sorter_add_varint(&spans->edges, span->ts, span->name << 4 | span->type);
        return;
    }
    if (span->type == TKL_SPAN_GAP)
        spans->depth = 0;
    struct tkl_stored_span stored = {
        span->type,
        span->ts,
        TKL_MAX(span->dur, TKL_UNFINISHED),
        span->name,
        span->args,
        {(const char *)span->marks, span->mark_count * sizeof *span->marks}};
    if (span->type == TKL_SPAN_WHOLE)
        add_whole(spans, &stored);
    else if (span->type == TKL_SPAN_MARK && span->ts == spans->latest_whole.key &&
             span->ts != spans->latest_edge_ts)
        store(&spans->wholes, &stored, stored.marks, spans->latest_whole.order); // right after it
    else
        tkl_span_store(&spans->edges, &stored, 0);
}

void tkl_builder_span(struct tkl_builder *builder, int64_t track_id, const struct tkl_span *span)
{
    struct tkl_span_writer *spans = tkl_builder_spans(builder, track_id);
    if (spans)
        tkl_spans_add(spans, span);
}

void tkl_spans_forget(struct tkl_span_writer *spans, int64_t ts)
{
    tkl_sorter_forget(&spans->edges, ts);
    tkl_sorter_forget(&spans->wholes, ts);
}

bool tkl_spans_share(struct tkl_builder *builder, struct tkl_span_writer *spans)
{
    if (!spans->edges.count && !spans->wholes.count)
        return true;
    struct tkl_span_writer *copy = tkl_builder_spans(builder, spans->base.owner);
    if (!copy)
        return false;
    copy->has_named_end = spans->has_named_end;
    copy->is_out_of_order = spans->is_out_of_order;
    copy->ends_outer_zone = spans->ends_outer_zone;
    return tkl_sorter_share(&copy->edges, &spans->edges) &&
           tkl_sorter_share(&copy->wholes, &spans->wholes);
}
