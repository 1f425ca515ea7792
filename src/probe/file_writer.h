// The slow way into a ring file. To the fast path a chunk is a ring like any other.
#pragma once

#include "probe/writer.h"

// Never waits. Drops the event, and counts it, only if other threads are writing every chunk.
void tkl_file_writer_put(struct tkl_writer *writer, struct tkl_probe_event event);
