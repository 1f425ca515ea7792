// The ring reader's fast path, for the records that busy threads write most.
#pragma once

#include "readers/ring/ring_reader.h"

// False if the next record is one that needs more care.
bool tkl_ring_read_batch(struct tkl_ring_reader *ring);
