// The ring file that a probe keeps when TICKLINE_RING asks it to.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_ring_file_reader;
