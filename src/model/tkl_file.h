// The .tkl file as a whole: a header, blocks, and an index. docs/tkl-format.md specifies it.
#pragma once

#include "model/trace.h"
#include "os/file.h"

#define TKL_FILE_MAGIC "\x89TKL\r\n\x1a\n"
#define TKL_FILE_VERSION 1
#define TKL_FILE_HEADER_BYTES 16

// Takes over `file`, which must be one that can be read at offsets, even on failure. Uses the
// index in place, or rebuilds it if it is missing or damaged.
struct tkl_trace *tkl_trace_load(struct tkl_file *file, size_t memory_bytes, struct tkl_error *err);

// Writes the trace to an empty file, in order of time, so that a copy cut short holds its start.
bool tkl_trace_save(struct tkl_trace *trace, struct tkl_file *file, struct tkl_error *err);
