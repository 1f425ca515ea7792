// An event as `dump` shows it.
#pragma once

#include "readers/dump.h"

// `text` is an event's line, padded.
void tkl_ftrace_dump_line(struct tkl_record_sink *sink, struct tkl_str text, int64_t offset);
