// The ids of a search's rows in order of one numeric column, for ORDER BY with a LIMIT. One pass
// finds the first few; if more are wanted after all, another pass finds many more.
#pragma once

#include "base/heap.h"
#include "sql/search.h"

// A zeroed one is at its start.
struct tkl_ranking {
    struct tkl_heap best; // of this pass; afterwards sorted, the best first
    size_t wanted, taken;
    struct tkl_heap_item last; // of the pass before
};

void tkl_ranking_deinit(struct tkl_ranking *ranking);

// `*id` is TKL_NONE at the end. Rows with equal values come in order of id.
bool tkl_ranking_next(struct tkl_ranking *ranking, const struct tkl_search *search,
                      struct tkl_sort_key key, struct tkl_decoder *decoder, int64_t *id,
                      struct tkl_error *err);
