// A ring file's records, for `dump`: one writer after another.
#pragma once

#include "readers/dump.h"
#include "readers/ring/file_clock.h"

void tkl_ring_dump(struct tkl_record_sink *sink, struct tkl_process_reader *process,
                   const struct tkl_ring_snapshot *file, struct tkl_file_clock *clock);
