// Keeps the best rows so far in a heap with the worst of them on top.
#include "sql/ranking.h"

#include <math.h>

#define FIRST_PASS_ROWS 128
#define GROWTH 32
#define MAX_PASS_ROWS ((size_t)1 << 17)

void tkl_ranking_deinit(struct tkl_ranking *ranking)
{
    free(ranking->best.items);
}

// Greater for a row that comes earlier. NULL is less than any number.
static int64_t merit(enum tkl_cell_type type, bool descending, int64_t cell)
{
    if (type == TKL_CELL_REAL)
        cell = isnan(tkl_real_from_bits(cell)) ? INT64_MIN : tkl_flip_real_bits(cell);
    else if (type == TKL_CELL_OPTIONAL && cell == TKL_NONE)
        cell = INT64_MIN;
    return descending ? cell : ~cell;
}

static void consider(struct tkl_ranking *ranking, struct tkl_heap_item row)
{
    struct tkl_heap *best = &ranking->best;
    bool is_full = best->count == ranking->wanted;
    if ((is_full && !tkl_heap_before(best->items[0], row)) ||
        (ranking->wanted > FIRST_PASS_ROWS && !tkl_heap_before(row, ranking->last)))
        return;
    if (is_full) {
        best->items[0].source = row.source;
        tkl_heap_update(best, row.key);
    } else {
        tkl_heap_push(best, row.key, row.source); // its room is reserved
    }
}

static bool run_pass(struct tkl_ranking *ranking, const struct tkl_search *search,
                     struct tkl_sort_key key, struct tkl_decoder *decoder, struct tkl_error *err)
{
    const struct tkl_sql_table *table = search->table;
    enum tkl_cell_type type = table->columns[key.column].type;
    struct tkl_page page = {.columns = tkl_search_columns(search) | TKL_COLUMN_BIT(key.column)};
    struct tkl_selection selection = {0};
    struct tkl_walk walk;
    tkl_walk_begin(&walk, search);
    bool ok = tkl_array_reserve(&ranking->best, ranking->wanted) || tkl_fail_memory(err);
    for (struct tkl_visit visit; ok && tkl_walk_next(&walk, search, &visit);) {
        ok = tkl_search_visit(search, visit, decoder, &page, &selection, err);
        for (size_t i = 0; ok && i < selection.rows.count; i++) {
            uint32_t row = selection.rows.items[i];
            consider(ranking, (struct tkl_heap_item){
                                  merit(type, key.descending, page.cells[key.column][row]),
                                  ~(size_t)page.cells[TKL_ID_COLUMN][row]});
        }
    }
    tkl_selection_deinit(&selection);
    tkl_page_deinit(&page);
    return ok;
}

static void sort_best_first(struct tkl_heap *heap)
{
    size_t count = heap->count;
    while (heap->count > 1) {
        struct tkl_heap_item worst = heap->items[0];
        tkl_heap_pop(heap);
        heap->items[heap->count] = worst;
    }
    heap->count = count;
}

bool tkl_ranking_next(struct tkl_ranking *ranking, const struct tkl_search *search,
                      struct tkl_sort_key key, struct tkl_decoder *decoder, int64_t *id,
                      struct tkl_error *err)
{
    struct tkl_heap *best = &ranking->best;
    if (ranking->taken == ranking->wanted) {
        if (ranking->taken > 0)
            ranking->last = best->items[ranking->taken - 1];
        ranking->wanted =
            TKL_MIN(TKL_MAX(ranking->wanted * GROWTH, FIRST_PASS_ROWS), MAX_PASS_ROWS);
        ranking->taken = best->count = 0;
        if (!run_pass(ranking, search, key, decoder, err))
            return false;
        sort_best_first(best);
    }
    *id = ranking->taken < best->count ? (int64_t)~best->items[ranking->taken++].source : TKL_NONE;
    return true;
}
