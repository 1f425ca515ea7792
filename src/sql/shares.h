// The blocks of a search, split into consecutive shares for the cores to work through.
#pragma once

#include "os/pool.h"
#include "sql/search.h"

struct tkl_share {
    size_t next, end; // visits
    struct tkl_decoder decoder;
    struct tkl_page page;
    struct tkl_selection selection;
};

struct tkl_shares {
    const struct tkl_search *search; // must stay as it is
    TKL_ARRAY(struct tkl_visit) visits;
    struct tkl_share items[TKL_MAX_WORKERS];
    size_t count;
};

// Their pages will have these columns. False when memory runs out; deinit even then.
bool tkl_shares_init(struct tkl_shares *shares, const struct tkl_search *search, uint32_t columns);
void tkl_shares_deinit(struct tkl_shares *shares);
void tkl_shares_rewind(struct tkl_shares *shares);

// Loads the share's next page, of which there must be one, and selects its rows.
bool tkl_share_advance(const struct tkl_shares *shares, struct tkl_share *share,
                       struct tkl_error *err);
