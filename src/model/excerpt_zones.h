// Copies the zones of one track, for excerpt.c.
#pragma once

#include "model/filter.h"
#include "model/translation.h"

// Where a track's zones went: runs of them, in order.
struct tkl_ordinal_run {
    int64_t old_first, new_first, count;
};
typedef TKL_ARRAY(struct tkl_ordinal_run) tkl_ordinal_runs;

// An unfinished zone that reaches `end_ts`, a time of the old trace, stays open. Any other is given
// up where it was, or where the old trace ends.
void tkl_copy_zones(struct tkl_translation *translation, const struct tkl_stream *stream,
                    const struct tkl_filter *filter, int64_t end_ts, tkl_ordinal_runs *runs);

// TKL_NONE for a zone that was left out.
int64_t tkl_translate_ordinal(const tkl_ordinal_runs *runs, int64_t ordinal);
