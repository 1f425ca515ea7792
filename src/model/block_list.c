#include "model/block_list.h"

#include "model/row_block.h"

void tkl_block_list_deinit(struct tkl_block_list *list)
{
    if (list->blocks.count && list->store->shares)
        tkl_block_list_drop_first(list, list->blocks.count);
    free(list->blocks.items);
    free(list->outcomes.items);
    memset(&list->blocks, 0, sizeof list->blocks);
    memset(&list->outcomes, 0, sizeof list->outcomes);
}

void tkl_block_list_drop_first(struct tkl_block_list *list, size_t count)
{
    struct tkl_listed_block *blocks = list->blocks.items;
    size_t outcomes = 0;
    for (size_t i = 0; i < count; i++) {
        tkl_store_discard(list->store, &blocks[i].block);
        outcomes += blocks[i].open_count;
    }
    list->dropped += count;
    list->blocks.count -= count;
    for (size_t i = 0; count && i < list->blocks.count; i++) {
        blocks[i] = blocks[i + count];
        blocks[i].first_outcome -= outcomes;
    }
    list->outcomes.count -= outcomes;
    if (outcomes)
        memmove(list->outcomes.items, list->outcomes.items + outcomes,
                list->outcomes.count * sizeof *list->outcomes.items);
}

bool tkl_block_list_add(struct tkl_block_list *list, const struct tkl_block *block,
                        size_t open_count)
{
    struct tkl_listed_block listed = {*block, list->outcomes.count, open_count, block->max_key};
    if (!tkl_array_reserve(&list->outcomes, list->outcomes.count + open_count) ||
        !tkl_array_push(&list->blocks, listed))
        return false;
    while (open_count--)
        list->outcomes.items[list->outcomes.count++] =
            (struct tkl_outcome){INT64_MAX, TKL_UNFINISHED};
    list->row_count = TKL_MAX(list->row_count, block->first + block->count);
    return true;
}

void tkl_block_list_settle(struct tkl_block_list *list, size_t since_block, size_t depth,
                           struct tkl_outcome outcome)
{
    for (size_t i = since_block - TKL_MIN(since_block, list->dropped); i < list->blocks.count; i++)
        list->outcomes.items[list->blocks.items[i].first_outcome + depth] = outcome;
}

void tkl_block_list_close(struct tkl_block_list *list)
{
    size_t count = list->blocks.count;
    if (count && list->blocks.items[count - 1].open_count)
        list->blocks.items[count - 1].block.max_key = INT64_MAX;
}

struct tkl_str tkl_block_list_outcomes(const struct tkl_block_list *list, size_t index)
{
    const struct tkl_listed_block *listed = &list->blocks.items[index];
    if (!listed->open_count)
        return TKL_STR("");
    return (struct tkl_str){(const char *)&list->outcomes.items[listed->first_outcome],
                            listed->open_count * sizeof(struct tkl_outcome)};
}

bool tkl_block_list_put_rows(struct tkl_block_list *list, struct tkl_rows *rows,
                             struct tkl_error *err)
{
    struct tkl_block block;
    bool ok =
        !rows->count || (tkl_rows_put(rows, list->kind, list->owner, list->store, &block, err) &&
                         (tkl_block_list_add(list, &block, 0) || tkl_fail_memory(err)));
    if (ok && rows->count && block.max_key == INT64_MAX)
        list->blocks.items[list->blocks.count - 1].end_ts =
            tkl_rows_bounds(rows, list->kind).end_ts;
    tkl_rows_reset(rows, list->kind, rows->first + (int64_t)rows->count);
    return ok;
}

bool tkl_block_list_add_row(struct tkl_block_list *list, struct tkl_rows *rows, const void *row,
                            struct tkl_str bytes, struct tkl_error *err)
{
    if (!tkl_rows_push(rows, row, bytes))
        return tkl_fail_memory(err);
    return !tkl_rows_full(rows) || tkl_block_list_put_rows(list, rows, err);
}
