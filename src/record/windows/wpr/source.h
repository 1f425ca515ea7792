// The system's view on Windows: wpr records beside the probe, and its file is read in at the end.
#pragma once

#include "record/source.h"

struct tkl_source *tkl_wpr_source_open(struct tkl_sources *sources);
