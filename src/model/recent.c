#include "model/recent.h"

#include "model/span_state.h"
#include "model/zone_block.h"

#define STREAM_BYTES 640 // a writer and a list with nothing in them, as the allocator has them
#define MOST_OLD_ARG_BLOCKS 16 // of one track

static const struct tkl_stat args_forgotten = {
    "old_args_forgotten", TKL_DATA_LOSS,
    "blocks of arguments that were given, before the time kept, to zones still open in it"};

// The last block stays while it has zones open, since it is the only one that tells of them.
static void forget_zones(struct tkl_block_list *list, int64_t ts)
{
    const struct tkl_listed_block *blocks = list->blocks.items;
    size_t count = list->blocks.count, old = 0;
    while (old < count && blocks[old].end_ts < ts && (old + 1 < count || !blocks[old].open_count))
        old++;
    tkl_block_list_drop_first(list, old);
}

// A counter keeps the value that it had at `ts`.
static void forget_rows(struct tkl_block_list *list, int64_t ts)
{
    struct tkl_listed_block *blocks = list->blocks.items;
    size_t kept = 0, count = list->blocks.count;
    for (size_t i = 0; i < count; i++) {
        bool superseded = i + 1 < count && blocks[i + 1].block.min_key < ts;
        if (blocks[i].end_ts < ts && (superseded || list->kind != TKL_KIND_COUNTER))
            tkl_store_discard(list->store, &blocks[i].block);
        else
            blocks[kept++] = blocks[i];
    }
    list->blocks.count = kept;
}

static bool may_hold_inherited(const struct tkl_block *args, const struct tkl_slices *slices)
{
    TKL_BISECT(row, slices->own, at && slices->inherited_ordinals[at] >= args->min_key)
    return row < slices->own && slices->inherited_ordinals[row] <= args->max_key;
}

// Arguments go when their zones do.
static void forget_args(struct tkl_builder *builder, struct tkl_block_list *list,
                        struct tkl_slices *slices)
{
    size_t found = tkl_map_get(&builder->writer_of, TKL_KIND_ZONES, (uint64_t)list->owner);
    const struct tkl_block_list *zones = found ? builder->writers.items[found - 1]->list : NULL;
    const struct tkl_block *oldest =
        zones && zones->blocks.count ? &zones->blocks.items[0].block : NULL;
    struct tkl_listed_block *blocks = list->blocks.items;
    struct tkl_error err;
    size_t kept = 0, spared = 0;
    slices->own = 0;
    for (size_t i = 0; i < list->blocks.count; i++) {
        const struct tkl_block *block = &blocks[i].block;
        bool stays = oldest && block->max_key >= oldest->first;
        if (!stays && oldest && !slices->own &&
            !tkl_zone_block_get(slices, zones->store, oldest, 0, &err))
            tkl_builder_fail(builder, &err);
        if (!stays && may_hold_inherited(block, slices) &&
            !(stays = spared++ < MOST_OLD_ARG_BLOCKS))
            tkl_builder_count(builder, &args_forgotten, 1);
        if (stays)
            blocks[kept++] = blocks[i];
        else
            tkl_store_discard(list->store, block);
    }
    list->blocks.count = kept;
}

static size_t lasting_bytes(const struct tkl_builder *builder)
{
    const struct tkl_trace *trace = builder->trace;
    size_t bytes = trace->names.count * sizeof(struct tkl_name) + trace->names.text_bytes +
                   trace->names.slot_count * sizeof *trace->names.slots +
                   builder->writers.count * STREAM_BYTES;
    for (size_t kind = 0; kind < TKL_KIND_COUNT; kind++)
        bytes += trace->tables[kind].cells.capacity * sizeof(int64_t);
    const struct tkl_map *maps[] = {
        &builder->writer_of, &builder->sites,      &builder->ids,         &builder->mappings,
        &builder->callsites, &builder->system_ids, &builder->stack_frames};
    for (size_t i = 0; i < TKL_COUNT_OF(maps); i++)
        bytes += maps[i]->capacity * sizeof(struct tkl_map_slot);
    return bytes;
}

static void forget_before(struct tkl_builder *builder, int64_t ts)
{
    struct tkl_slices slices = {0};
    builder->recent.whole_from_ts = ts;
    tkl_sorter_forget(&builder->async_spans, ts);
    tkl_sorter_forget(&builder->flow_marks, ts);
    // A track's zone writer was made before that of its arguments, so it has forgotten by then.
    for (size_t i = 0; i < builder->writers.count; i++) {
        struct tkl_writer *writer = builder->writers.items[i];
        struct tkl_block_list *list = writer->list;
        if (!list)
            tkl_spans_forget((struct tkl_span_writer *)writer, ts);
        if (!list || !list->blocks.count)
            continue;
        if (list->kind == TKL_KIND_ZONES)
            forget_zones(list, ts);
        else if (list->kind == TKL_KIND_ZONE_ARGS)
            forget_args(builder, list, &slices);
        else
            forget_rows(list, ts);
        if (!list->blocks.count) { // as for a thread that has ended
            writer->rest(writer);
            tkl_block_list_deinit(list);
        }
    }
    tkl_slices_deinit(&slices);
}

size_t tkl_builder_held_bytes(const struct tkl_builder *builder)
{
    return builder->store->shared_bytes + builder->lasting_bytes;
}

struct tkl_recent tkl_builder_forget(struct tkl_builder *builder, int64_t ts, int64_t spared_ts,
                                     size_t memory_bytes)
{
    struct tkl_recent *recent = &builder->recent;
    if (!tkl_builder_checkpoint(builder, &(struct tkl_error){0}))
        return *recent;
    builder->lasting_bytes = lasting_bytes(builder);
    recent->crowded |= builder->lasting_bytes > memory_bytes / 4;
    forget_before(builder, TKL_MAX(ts, recent->whole_from_ts));
    // With some to spare, or this would be called again at once.
    size_t target_bytes = memory_bytes - memory_bytes / 16;
    struct tkl_bounds bounds = builder->bounds;
    int64_t from_ts = TKL_MAX(recent->whole_from_ts, bounds.start_ts);
    int64_t step_ns = from_ts <= bounds.end_ts ? (bounds.end_ts - from_ts) / 32 + 1 : 0;
    while (tkl_builder_held_bytes(builder) > target_bytes && from_ts <= bounds.end_ts &&
           from_ts < spared_ts) {
        from_ts = TKL_MIN(from_ts + step_ns, spared_ts);
        forget_before(builder, from_ts);
    }
    bool fits = tkl_builder_held_bytes(builder) <= target_bytes;
    recent->overfull = !fits && from_ts >= spared_ts;
    recent->exhausted =
        builder->lasting_bytes > memory_bytes / 4 * 3 || (!fits && !recent->overfull);
    return *recent;
}

struct tkl_frame tkl_builder_take_longest_frame(struct tkl_builder *builder)
{
    struct tkl_frame frame = builder->longest_frame;
    builder->longest_frame.dur = 0;
    return frame;
}

static bool copy_catalog(struct tkl_trace *copy, struct tkl_trace *trace)
{
    for (enum tkl_kind kind = TKL_KIND_NAME_ROW; kind < TKL_KIND_COUNT; kind++) {
        const struct tkl_schema *schema = tkl_schema_of(kind);
        struct tkl_catalog_table *table = &copy->tables[kind];
        if (schema->shape != TKL_SHAPE_CATALOG)
            continue;
        const int64_t *cells = tkl_trace_table(trace, kind, &table->count);
        size_t cell_count = table->count * schema->column_count;
        if (!tkl_array_reserve(&table->cells, cell_count))
            return false;
        if (cell_count)
            memcpy(table->cells.items, cells, cell_count * sizeof *cells);
    }
    // Last, as reading `stats` may add some. Their text is borrowed.
    for (size_t id = 1; id < tkl_trace_name_count(trace); id++)
        if (!tkl_name_table_add(&copy->names, *tkl_trace_name(trace, (int64_t)id)))
            return false;
    return true;
}

static bool share_list(struct tkl_trace *copy, const struct tkl_block_list *list)
{
    struct tkl_block_list *shared =
        tkl_trace_add_list(copy, &copy->stored, list->kind, list->owner);
    if (!shared || !tkl_array_extend(&shared->outcomes, list->outcomes.count) ||
        !tkl_array_reserve(&shared->blocks, list->blocks.count))
        return false;
    if (list->outcomes.count)
        memcpy(shared->outcomes.items, list->outcomes.items,
               list->outcomes.count * sizeof *list->outcomes.items);
    shared->row_count = list->row_count;
    for (size_t i = 0; i < list->blocks.count; i++) {
        shared->blocks.items[shared->blocks.count++] = list->blocks.items[i];
        tkl_store_share(&copy->stored, &list->blocks.items[i].block);
    }
    return true;
}

struct tkl_builder *tkl_builder_fork(struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_builder_options options = {2 * builder->trace->memory_bytes, .forgets = true};
    struct tkl_builder *copy =
        tkl_builder_checkpoint(builder, err) ? tkl_builder_create(&options, err) : NULL;
    if (!copy)
        return NULL;
    bool ok = copy_catalog(copy->trace, builder->trace) &&
              tkl_sorter_share(&copy->async_spans, &builder->async_spans) &&
              tkl_sorter_share(&copy->flow_marks, &builder->flow_marks);
    for (size_t i = 0; ok && i < builder->writers.count; i++) {
        struct tkl_writer *writer = builder->writers.items[i];
        ok = writer->list ? !writer->list->blocks.count || share_list(copy->trace, writer->list)
                          : tkl_spans_share(copy, (struct tkl_span_writer *)writer);
    }
    if (ok)
        return copy;
    tkl_builder_destroy(copy);
    tkl_fail_memory(err);
    return NULL;
}
