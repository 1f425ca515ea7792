// Copies the zones of one track, for excerpt.c.
#pragma once

#include "model/filter.h"
#include "model/translation.h"

// Where a track's zones went: runs of them, in order.
struct tkl_ordinal_run {
    int64_t old_first, new_first, count;
};
typedef TKL_ARRAY(struct tkl_ordinal_run) tkl_ordinal_runs;

void tkl_copy_zones(struct tkl_translation *translation, const struct tkl_stream *stream,
                    const struct tkl_filter *filter, tkl_ordinal_runs *runs);

// TKL_NONE for a zone that was left out.
int64_t tkl_translate_ordinal(const tkl_ordinal_runs *runs, int64_t ordinal);
