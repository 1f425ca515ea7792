// Aggregates over `slice` without a step of SQLite's for every zone.
//
// SQLite cannot hand an aggregate to a virtual table, so this takes two parts. rewrite.h restates
// count(*) as sum(_rows), max(dur) as max(_max_dur) and so on, which by itself changes no answer.
// But now a scan is free to merge zones that agree in every other column that the statement reads
// into one row of their totals, and does so on all cores.
#pragma once

#include "sql/search.h"

// Whether a scan that must deliver these columns can merge.
bool tkl_totals_can_deliver(const struct tkl_sql_table *table, uint32_t columns);

// The search must stay as it is until this is destroyed. NULL when memory runs out.
struct tkl_totals *tkl_totals_create(const struct tkl_search *search, uint32_t columns);
void tkl_totals_destroy(struct tkl_totals *totals);

// The batch is empty at the end.
bool tkl_totals_next(struct tkl_totals *totals, struct tkl_batch *batch, struct tkl_error *err);
