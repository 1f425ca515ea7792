// Makes outlines, and keeps them.
#include "model/outlines.h"

#include "model/row_block.h"
#include "model/trace_state.h"

enum {
    CELLS_SHIFT = 10, // an outline starts with 1,024 to 2,048 cells, and is coarsened to fit:
    MOST_RUNS = 768,
    RUNS_A_LANE = 48, // if that is more: a deep track's outlines would be too coarse ever to serve
    ROWS_A_RUN = 32,
};

struct pile {
    struct tkl_block_list list; // an outline that is not made yet has no `kind`
    size_t claimed_blocks;
};

struct tkl_outlines {
    struct tkl_store *store;
    struct tkl_mutex mutex;
    struct tkl_map pile_of; // by kind and owner
    TKL_ARRAY(struct pile *) piles;
};

struct tkl_outlines *tkl_outlines_create(struct tkl_store *store)
{
    struct tkl_outlines *outlines = calloc(1, sizeof *outlines);
    if (outlines)
        outlines->store = store;
    return outlines;
}

void tkl_outlines_destroy(struct tkl_outlines *outlines)
{
    if (!outlines)
        return;
    for (size_t i = 0; i < outlines->piles.count; i++) {
        tkl_block_list_deinit(&outlines->piles.items[i]->list);
        free(outlines->piles.items[i]);
    }
    free(outlines->piles.items);
    tkl_map_deinit(&outlines->pile_of);
    free(outlines);
}

void tkl_outline_work_deinit(struct tkl_outline_work *work)
{
    tkl_sketch_deinit(&work->sketch);
    tkl_sketch_work_deinit(&work->blocks);
    tkl_rows_deinit(&work->runs);
    free(work->pending.items);
}

static size_t outlines_of(size_t block_count)
{
    size_t count = 0;
    while (block_count /= 4)
        count += block_count;
    return count;
}

size_t tkl_outline_place(unsigned level, size_t first_block)
{
    return outlines_of(first_block + tkl_outline_blocks(level) - 1) + level - 1;
}

unsigned tkl_outline_least_shift(struct tkl_bounds keys)
{
    return tkl_highest_bit((uint64_t)(keys.end_ts - keys.start_ts) >> CELLS_SHIFT | 1);
}

struct tkl_bounds tkl_stream_keys(struct tkl_trace *trace, const struct tkl_stream *stream,
                                  size_t first_block, size_t count)
{
    struct tkl_bounds keys = TKL_NO_BOUNDS;
    size_t step = stream->kind == TKL_KIND_ZONES && count > 1 ? count - 1 : 1; // those are in order
    for (size_t i = 0; i < count; i += step) {
        const struct tkl_block *block = tkl_stream_block(trace, stream, first_block + i);
        int64_t end_ts = block->max_key < INT64_MAX
                             ? block->max_key
                             : TKL_MAX(block->min_key, tkl_trace_bounds(trace).end_ts);
        tkl_bounds_widen(&keys, (struct tkl_bounds){block->min_key, end_ts});
    }
    return keys;
}

static struct pile *find_pile(const struct tkl_outlines *outlines, const struct tkl_stream *stream)
{
    size_t number = tkl_map_get(&outlines->pile_of, stream->kind, (uint64_t)stream->owner);
    return number ? outlines->piles.items[number - 1] : NULL;
}

void tkl_outlines_hand_over(struct tkl_outlines *outlines, struct tkl_trace *trace)
{
    for (size_t i = 0; i < outlines->piles.count; i++) {
        struct tkl_block_list *ours = &outlines->piles.items[i]->list;
        struct tkl_block_list *theirs =
            tkl_trace_add_list(trace, ours->store, ours->kind, ours->owner);
        if (theirs) {
            *theirs = *ours;
            *ours = (struct tkl_block_list){0};
        }
    }
}

static const struct tkl_stream *stored_outlines(struct tkl_trace *trace,
                                                const struct tkl_stream *stream)
{
    const struct tkl_stream *stored =
        tkl_trace_stream(trace, TKL_KIND_RUN, tkl_outline_owner(stream));
    return stored && stored->block_count <= outlines_of(stream->block_count) ? stored : NULL;
}

bool tkl_outlines_find(struct tkl_outlines *outlines, struct tkl_trace *trace,
                       const struct tkl_stream *stream, size_t place, struct tkl_block *block,
                       struct tkl_store **store)
{
    const struct tkl_stream *stored = stored_outlines(trace, stream);
    if (stored && place < stored->block_count) {
        *store = tkl_stream_store(trace, stored);
        *block = *tkl_stream_block(trace, stored, place);
        return block->kind;
    }
    *store = outlines->store;
    tkl_mutex_lock(&outlines->mutex);
    const struct pile *pile = find_pile(outlines, stream);
    *block = pile && place < pile->list.blocks.count ? pile->list.blocks.items[place].block
                                                     : (struct tkl_block){0};
    tkl_mutex_unlock(&outlines->mutex);
    return block->kind;
}

bool tkl_outline_load(struct tkl_rows *runs, struct tkl_trace *trace, struct tkl_store *store,
                      const struct tkl_block *block)
{
    struct tkl_error err;
    if (!tkl_rows_get(runs, store, block, &err)) {
        tkl_trace_lose_block(trace, block, &err);
        return false;
    }
    const struct tkl_run *first = tkl_rows_at(runs, 0);
    return (uint64_t)first->shift <= TKL_MOST_SHIFT;
}

// The first row of an outline is no run. It has the shift, which an outline with no runs needs
// too, and as `count` how many rows are below it.
static bool store_sketch(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                         int64_t owner, int64_t row_count, struct tkl_block *block,
                         struct tkl_error *err)
{
    const struct tkl_sketch *sketch = &work->sketch;
    struct tkl_run head = sketch->runs.count ? sketch->runs.items[0] : (struct tkl_run){0};
    head.shift = sketch->shift;
    head.count = row_count;
    tkl_rows_reset(&work->runs, TKL_KIND_RUN, 0);
    bool ok = !sketch->failed && tkl_rows_push(&work->runs, &head, TKL_STR(""));
    for (size_t i = 0; ok && i < sketch->runs.count; i++)
        ok = tkl_rows_push(&work->runs, &sketch->runs.items[i], TKL_STR(""));
    return ok ? tkl_rows_put(&work->runs, TKL_KIND_RUN, owner, outlines->store, block, err)
              : tkl_fail_memory(err);
}

static bool keep(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                 struct tkl_trace *trace, const struct tkl_stream *stream, size_t place,
                 struct tkl_bounds keys, int64_t row_count)
{
    struct tkl_sketch *sketch = &work->sketch;
    tkl_sketch_finish(sketch);
    size_t room = TKL_MAX((size_t)sketch->depth * RUNS_A_LANE, MOST_RUNS);
    size_t most_runs = TKL_MIN((size_t)row_count / ROWS_A_RUN, room);
    unsigned one_cell_shift = tkl_outline_least_shift(keys) + CELLS_SHIFT;
    while (sketch->runs.count > (sketch->shift < one_cell_shift ? most_runs : room) &&
           sketch->shift < TKL_MOST_SHIFT)
        tkl_sketch_coarsen(sketch);
    struct tkl_block block;
    struct tkl_error err;
    if (!store_sketch(outlines, work, tkl_outline_owner(stream), row_count, &block, &err)) {
        tkl_trace_fail(trace, &err);
        return false;
    }
    block.min_key = keys.start_ts;
    block.max_key = keys.end_ts;
    tkl_mutex_lock(&outlines->mutex);
    struct tkl_block_list *list = &find_pile(outlines, stream)->list;
    bool ok = tkl_array_extend(&list->blocks, place + 1);
    if (ok)
        list->blocks.items[place].block = block;
    list->row_count = TKL_MAX(list->row_count, block.count);
    tkl_mutex_unlock(&outlines->mutex);
    return tkl_trace_allocated(trace, ok);
}

static bool outline_blocks(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                           struct tkl_trace *trace, const struct tkl_stream *stream, size_t first)
{
    struct tkl_bounds keys = tkl_stream_keys(trace, stream, first, 4);
    tkl_sketch_begin(&work->sketch, stream->kind, tkl_outline_least_shift(keys), INT64_MIN,
                     INT64_MAX);
    int64_t row_count = 0;
    for (size_t i = first; i < first + 4; i++) {
        tkl_sketch_add_block(&work->sketch, &work->blocks, trace, stream, i);
        row_count += tkl_stream_block(trace, stream, i)->count;
    }
    return keep(outlines, work, trace, stream, tkl_outline_place(1, first), keys, row_count);
}

// False unless all four below it are made. Two threads may both make it, which does no harm.
static bool outline_outlines(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                             struct tkl_trace *trace, const struct tkl_stream *stream,
                             unsigned level, size_t first)
{
    struct tkl_block parts[4];
    struct tkl_store *stores[4];
    struct tkl_bounds keys = TKL_NO_BOUNDS;
    for (size_t i = 4; i--;) {
        size_t place = tkl_outline_place(level - 1, first + i * tkl_outline_blocks(level - 1));
        if (!tkl_outlines_find(outlines, trace, stream, place, &parts[i], &stores[i]))
            return false;
        tkl_bounds_widen(&keys, (struct tkl_bounds){parts[i].min_key, parts[i].max_key});
    }
    struct tkl_sketch *sketch = &work->sketch;
    tkl_sketch_begin(sketch, stream->kind, tkl_outline_least_shift(keys), INT64_MIN, INT64_MAX);
    int64_t row_count = 0;
    for (size_t i = 0; i < 4; i++) {
        if (!tkl_outline_load(&work->runs, trace, stores[i], &parts[i]))
            return false;
        const struct tkl_run *head = tkl_rows_at(&work->runs, 0);
        while (sketch->shift < head->shift)
            tkl_sketch_coarsen(sketch);
        tkl_sketch_add_runs(sketch, head + 1, work->runs.count - 1);
        row_count += head->count;
    }
    return keep(outlines, work, trace, stream, tkl_outline_place(level, first), keys, row_count);
}

// The caller holds the mutex.
static struct pile *add_pile(struct tkl_outlines *outlines, struct tkl_trace *trace,
                             const struct tkl_stream *stream)
{
    struct pile *pile = malloc(sizeof *pile);
    if (!pile || !tkl_array_push(&outlines->piles, pile)) {
        free(pile);
        return NULL;
    }
    const struct tkl_stream *stored = stored_outlines(trace, stream);
    TKL_BISECT(fours, stream->block_count / 4,
               !stored || outlines_of(4 * (at + 1)) > stored->block_count)
    *pile = (struct pile){{TKL_KIND_RUN, tkl_outline_owner(stream), outlines->store}, 4 * fours};
    return tkl_map_set(&outlines->pile_of, stream->kind, (uint64_t)stream->owner,
                       outlines->piles.count)
               ? pile
               : NULL;
}

bool tkl_outlines_advance(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                          struct tkl_trace *trace, const struct tkl_stream *stream)
{
    if (!tkl_can_outline(stream) || trace->failed)
        return false;
    tkl_mutex_lock(&outlines->mutex);
    struct pile *pile = find_pile(outlines, stream);
    pile = pile ? pile : add_pile(outlines, trace, stream);
    size_t first = pile ? pile->claimed_blocks : 0;
    bool claimed = pile && first + 4 <= stream->block_count;
    if (claimed)
        pile->claimed_blocks += 4;
    tkl_mutex_unlock(&outlines->mutex);
    if (!tkl_trace_allocated(trace, pile != NULL) || !claimed ||
        !outline_blocks(outlines, work, trace, stream, first))
        return false;
    for (unsigned level = 2; outline_outlines(outlines, work, trace, stream, level,
                                              first - first % tkl_outline_blocks(level));)
        level++;
    return !trace->failed;
}
