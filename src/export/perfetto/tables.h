// The writers of the model's timed tables.
#pragma once

#include "export/export.h"
#include "export/perfetto/piece.h"

// Each of these makes a whole piece from blocks `first` to `end` - 1 of a stream, on any thread.
typedef void tkl_pf_blocks_fn(struct tkl_pf_piece *piece, const struct tkl_stream *stream,
                              size_t first, size_t end);
tkl_pf_blocks_fn tkl_pf_write_zones, tkl_pf_write_counters, tkl_pf_write_logs, tkl_pf_write_samples;

// These need their tables whole, and send their output as they go.
bool tkl_pf_write_frames(struct tkl_pf_piece *piece, struct tkl_export *export,
                         struct tkl_error *err);
bool tkl_pf_write_scheduling(struct tkl_pf_piece *piece, struct tkl_export *export,
                             struct tkl_error *err);
