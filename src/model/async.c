#include "model/async.h"

#include "model/span_state.h"
#include "model/zones.h"

void tkl_builder_async(struct tkl_builder *builder, const struct tkl_async_key *key,
                       const struct tkl_span *span)
{
    struct tkl_buffer *head = &builder->async_head;
    const uint64_t numbers[] = {key->id,
                                key->scope,
                                (uint64_t)key->upid + 1,
                                key->track_name,
                                span->type,
                                span->name,
                                span->mark_count * sizeof *span->marks};
    tkl_mutex_lock(&builder->sorting);
    head->size = 0;
    for (size_t i = 0; i < TKL_COUNT_OF(numbers); i++)
        tkl_buffer_put_varint(head, numbers[i]);
    tkl_buffer_put(head, span->marks, span->mark_count * sizeof *span->marks);
    if (tkl_builder_allocated(builder, !head->failed))
        tkl_sorter_add(&builder->async_spans, (struct tkl_sort_key){span->ts}, tkl_buffer_str(head),
                       span->args);
    tkl_mutex_unlock(&builder->sorting);
}

static bool next_span(struct tkl_sorter *sorter, struct tkl_async_key *key,
                      struct tkl_stored_span *span)
{
    struct tkl_sort_key time;
    struct tkl_str record;
    if (!tkl_sorter_next(sorter, &time, &record))
        return false;
    struct tkl_cursor in = tkl_cursor_of(record);
    key->id = tkl_cursor_varint(&in);
    key->scope = tkl_cursor_varint(&in);
    key->upid = (int64_t)tkl_cursor_varint(&in) - 1;
    key->track_name = (tkl_name_id)tkl_cursor_varint(&in);
    *span = (struct tkl_stored_span){(enum tkl_span_type)tkl_cursor_varint(&in), time.key};
    span->name = (tkl_name_id)tkl_cursor_varint(&in);
    span->marks = tkl_cursor_str(&in, tkl_cursor_varint(&in));
    span->args = tkl_cursor_rest(&in);
    return true;
}

struct lane {
    struct tkl_span_writer *spans;
    int64_t upid;
    tkl_name_id name;
    size_t next_free;
    TKL_ARRAY(tkl_name_id) open; // plain names
};

// Lanes are known by their index + 1.
struct lanes {
    struct tkl_builder *builder;
    TKL_ARRAY(struct lane) all;
    struct tkl_map busy; // by id and scope
    struct tkl_map free; // the first of a list, by upid and name
    int64_t unmatched;
};

static tkl_name_id plain(const struct lanes *lanes, tkl_name_id name)
{
    return tkl_trace_name(lanes->builder->trace, name)->plain;
}

// 0 on failure.
static size_t take_lane(struct lanes *lanes, const struct tkl_async_key *key, tkl_name_id zone_name)
{
    struct lane lane = {.upid = key->upid,
                        .name = key->track_name ? key->track_name : plain(lanes, zone_name)};
    size_t number = tkl_map_get(&lanes->free, (uint64_t)lane.upid, lane.name);
    if (number) {
        tkl_map_set(&lanes->free, (uint64_t)lane.upid, lane.name,
                    lanes->all.items[number - 1].next_free);
    } else {
        int64_t track = tkl_builder_add_track(lanes->builder, "async", lane.name);
        tkl_builder_track(lanes->builder, track)->upid = lane.upid;
        lane.spans = tkl_builder_spans(lanes->builder, track);
        number = lane.spans && tkl_array_push(&lanes->all, lane) ? lanes->all.count : 0;
    }
    return tkl_map_set(&lanes->busy, key->id, key->scope, number) ? number : 0;
}

static bool free_lane(struct lanes *lanes, const struct tkl_async_key *key, size_t number)
{
    struct lane *lane = &lanes->all.items[number - 1];
    lane->next_free = tkl_map_get(&lanes->free, (uint64_t)lane->upid, lane->name);
    return tkl_map_set(&lanes->busy, key->id, key->scope, 0) &&
           tkl_map_set(&lanes->free, (uint64_t)lane->upid, lane->name, number);
}

// False if the end matches nothing. One for the innermost zone loses its name, which spares its
// track the slower pairing by name.
static bool match_end(struct lanes *lanes, struct lane *lane, struct tkl_stored_span *end)
{
    tkl_name_id wanted = plain(lanes, end->name), *open = lane->open.items;
    for (size_t above = 0; above < TKL_MIN(lane->open.count, TKL_DEEPEST_SEARCH); above++) {
        size_t depth = lane->open.count - 1 - above;
        if (wanted && open[depth] != wanted)
            continue;
        memmove(open + depth, open + depth + 1, above * sizeof *open);
        lane->open.count--;
        end->name = above ? wanted : 0;
        lane->spans->ends_outer_zone |= above > 0;
        return true;
    }
    return false;
}

static bool place(struct lanes *lanes, const struct tkl_async_key *key,
                  struct tkl_stored_span *span)
{
    size_t number = tkl_map_get(&lanes->busy, key->id, key->scope);
    if (span->type == TKL_SPAN_END &&
        !(number && match_end(lanes, &lanes->all.items[number - 1], span))) {
        lanes->unmatched++;
        return true;
    }
    if (!number)
        number = take_lane(lanes, key, span->name);
    if (!number)
        return false;
    struct lane *lane = &lanes->all.items[number - 1];
    if (span->type == TKL_SPAN_BEGIN && !tkl_array_push(&lane->open, plain(lanes, span->name)))
        return false;
    tkl_span_store(&lane->spans->edges, span, 0);
    return lane->open.count || free_lane(lanes, key, number);
}

void tkl_builder_place_async(struct tkl_builder *builder)
{
    struct lanes lanes = {builder};
    struct tkl_async_key key;
    struct tkl_stored_span span;
    while (next_span(&builder->async_spans, &key, &span) &&
           tkl_builder_allocated(builder, place(&lanes, &key, &span)))
        ;
    if (lanes.unmatched)
        tkl_builder_count(builder, &tkl_stat_unmatched_ends, lanes.unmatched);
    for (size_t i = 0; i < lanes.all.count; i++)
        free(lanes.all.items[i].open.items);
    free(lanes.all.items);
    tkl_map_deinit(&lanes.busy);
    tkl_map_deinit(&lanes.free);
    tkl_sorter_deinit(&builder->async_spans);
}
