// Writes the parts of a .tkl that are not streams: its header, names, catalog and index.
#pragma once

#include "model/trace_state.h"

#define TKL_TRAILER_MAGIC "tklindex"
#define TKL_TRAILER_BYTES 16
#define TKL_ROOT_OWNER 1 // tells the root of the index from its pages

struct tkl_file_writer {
    struct tkl_trace *trace;
    struct tkl_store *store;
    struct tkl_block_list lists[TKL_KIND_COUNT]; // of the names and of each catalog table
    TKL_ARRAY(int64_t) written[TKL_KIND_COUNT];  // each table as the file has it
    struct tkl_rows rows;
};

// Writes the header to the empty `store`.
bool tkl_file_writer_init(struct tkl_file_writer *writer, struct tkl_trace *trace,
                          struct tkl_store *store, struct tkl_error *err);
void tkl_file_writer_deinit(struct tkl_file_writer *writer);

// Writes the new names and the catalog rows that are new or, if `changes_too`, changed.
bool tkl_file_writer_update(struct tkl_file_writer *writer, bool changes_too,
                            struct tkl_error *err);

// Writes the catalog whole, then an index of it and of these lists, which are in order.
bool tkl_file_writer_finish(struct tkl_file_writer *writer, struct tkl_block_list *const *lists,
                            size_t count, struct tkl_error *err);
