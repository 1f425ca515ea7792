// The Common Trace Format, versions 1.8 and 2, as LTTng, perf and barectf write it.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_ctf_reader;
