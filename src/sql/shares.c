#include "sql/shares.h"

#define MIN_SHARE_BLOCKS 4

bool tkl_shares_init(struct tkl_shares *shares, const struct tkl_search *search, uint32_t columns)
{
    *shares = (struct tkl_shares){search};
    struct tkl_walk walk;
    tkl_walk_begin(&walk, search);
    for (struct tkl_visit visit; tkl_walk_next(&walk, search, &visit);)
        if (!tkl_array_push(&shares->visits, visit))
            return false;
    shares->count = TKL_MIN(tkl_worker_count(), shares->visits.count / MIN_SHARE_BLOCKS + 1);
    for (size_t i = 0; i < shares->count; i++)
        shares->items[i].page.columns = columns | tkl_search_columns(search);
    tkl_shares_rewind(shares);
    return true;
}

void tkl_shares_deinit(struct tkl_shares *shares)
{
    for (size_t i = 0; i < shares->count; i++) {
        tkl_decoder_deinit(&shares->items[i].decoder);
        tkl_page_deinit(&shares->items[i].page);
        tkl_selection_deinit(&shares->items[i].selection);
    }
    free(shares->visits.items);
}

void tkl_shares_rewind(struct tkl_shares *shares)
{
    for (size_t i = 0; i < shares->count; i++) {
        shares->items[i].next = shares->visits.count * i / shares->count;
        shares->items[i].end = shares->visits.count * (i + 1) / shares->count;
    }
}

bool tkl_share_advance(const struct tkl_shares *shares, struct tkl_share *share,
                       struct tkl_error *err)
{
    return tkl_search_visit(shares->search, shares->visits.items[share->next++], &share->decoder,
                            &share->page, &share->selection, err);
}
