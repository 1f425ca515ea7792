// Gives function names to the frames of a finished trace that have only addresses.
#pragma once

#include "model/builder.h"
#include "model/symbol_files.h"

// Zones that stand for those frames are renamed too. No other thread may be reading the trace.
bool tkl_trace_symbolize(struct tkl_trace *trace, const struct tkl_symbol_files *files,
                         struct tkl_error *err);

// The name of the function that has this ELF symbol, which is not empty.
tkl_name_id tkl_builder_intern_symbol(struct tkl_builder *builder, const char *symbol);

// The file for a mapping, or NULL. Mappings that get the same pointer share one reading of it.
typedef const struct tkl_symbol_file *tkl_find_symbols_fn(void *context, struct tkl_trace *trace,
                                                          int64_t mapping_id);

// The same for a reader that can find files by itself, once it has added all its stacks.
bool tkl_builder_symbolize(struct tkl_builder *builder, tkl_find_symbols_fn *find, void *context,
                           struct tkl_error *err);
