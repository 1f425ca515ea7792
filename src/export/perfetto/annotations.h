// Writes arguments as the debug annotations of an open TrackEvent.
#pragma once

#include "export/perfetto/piece.h"
#include "model/args.h"

// `value->key` is not used.
void tkl_pf_annotate(struct tkl_pf_piece *piece, struct tkl_str key, const struct tkl_arg *value);
void tkl_pf_annotate_all(struct tkl_pf_piece *piece, struct tkl_str set);
